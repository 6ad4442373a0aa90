"""Colouring some of a diff's lines with Pygments. The result is lengths and kinds, and never markup."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Keyword, Literal, Name, Operator, String, _TokenType

from adeproj.chat.transcript import highlighting  # it also gives each of Pygments' rules a timeout
from adeproj.projects.git.patches import Line

KINDS = ("plain", "keyword", "string", "number", "function", "type", "comment")
LONGEST_LINE = 1000
READ_FROM_THE_TOP = 200
LONGEST_LEAD_IN = 1500
LOOK_AHEAD = 100
"""Some lexers recognize a string or a comment only if its end is in sight."""
# One that is indented further may be an example within a docstring.
_DEFINITION = re.compile(r"(?: {0,4}|\t)(?:async|class|def|export|fn|func|function|impl|private|pub|public) .*[({:]")
_KIND_OF_TOKEN = {
    Keyword: "keyword",
    Keyword.Type: "type",
    Operator.Word: "keyword",
    Name.Tag: "keyword",
    String: "string",
    Literal.Number: "number",
    Name.Constant: "number",
    Name.Attribute: "number",
    Name.Function: "function",
    Name.Decorator: "function",
    Name.Class: "type",
    Name.Builtin: "type",
    Name.Exception: "type",
    Comment: "comment",
}

Spans = list[int]
"""For each stretch of a line: its length in code points, and then the index of its kind in `KINDS`."""


class Colourer:
    """Colours the lines of one request. Those for which its time does not reach stay plain."""

    def __init__(self) -> None:
        self._deadline = time.thread_time() + highlighting.SECONDS_PER_TEXT

    def colour(self, path: str, lines: Sequence[Line], start: int, end: int) -> list[Spans]:
        """Return the spans of `lines[start:end]`. The old and the new file are lexed apart."""
        wanted = range(len(lines))[start:end]
        lexer = _lexer_for(PurePosixPath(path).name)
        spans: dict[int, Spans] = {}
        if lexer and wanted:
            sides = ("added", "removed") if any(lines[at].kind == "removed" for at in wanted) else ("added",)
            for side in sides:
                around = range(_resting_place(lines, start, side), min(end + LOOK_AHEAD, len(lines)))
                texts = {at: lines[at].text for at in around if lines[at].kind in (side, "same")}
                spans = self._lex(lexer, texts, until=wanted.stop) | spans
        return [spans.get(at, []) for at in wanted]

    def _lex(self, lexer: Lexer, texts: dict[int, str], until: int) -> dict[int, Spans]:
        code = "".join(f"{text if len(text) <= LONGEST_LINE else ''}\n" for text in texts.values())
        numbers = [at for at in texts if at < until]
        rows: list[Spans] = [[]]
        with suppress(TimeoutError, RecursionError):
            # `get_tokens` would drop carriage returns and byte order marks, and so shift the lengths.
            for _, token, value in lexer.get_tokens_unprocessed(code):
                if len(rows) > len(numbers) or time.thread_time() > self._deadline:
                    break
                first, *others = value.split("\n")
                _extend(rows[-1], len(first), _kind_of(token))
                rows += ([len(piece), _kind_of(token)] if piece else [] for piece in others)
        return dict(zip(numbers, rows, strict=False))


def _resting_place(lines: Sequence[Line], start: int, side: str) -> int:
    """Return a line above `start` that lies within no string: the first, or in a long file that of a definition."""
    if start <= READ_FROM_THE_TOP:
        return 0
    earliest = max(start - LONGEST_LEAD_IN, 0)
    above = (at for at in range(start, earliest, -1) if lines[at].kind in (side, "same"))
    return next((at for at in above if _DEFINITION.match(lines[at].text)), earliest)


def _extend(spans: Spans, length: int, kind: int) -> None:
    if spans and spans[-1] == kind:
        spans[-2] += length
    elif length:
        spans += (length, kind)


@lru_cache(maxsize=512)
def _kind_of(token: _TokenType) -> int:
    if token in _KIND_OF_TOKEN:
        return KINDS.index(_KIND_OF_TOKEN[token])
    return _kind_of(token.parent) if token.parent else 0


@lru_cache(maxsize=1024)
def _lexer_for(name: str) -> Lexer | None:
    with suppress(ValueError):  # one of its rules does not compile
        lexer_class = find_lexer_class_for_filename(name)
        return lexer_class() if lexer_class else None
    return None
