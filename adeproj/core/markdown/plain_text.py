"""Markdown as plain words, for the titles, previews and snippets that lists show."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from adeproj.core.markdown.bounded import Allowance, TooCostly, bounded, parse
from adeproj.core.markdown.rules import emphasis_without_spaces, line_breaks_in_cells
from adeproj.core.text import one_line, shorten

READ_FOR_A_LABEL = 4000

_parser = bounded(MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference"))
_parser.use(emphasis_without_spaces).use(line_breaks_in_cells)
_MAY_BE_MARKED = re.compile(r"[*_`~#>|\[<\\]|^\s*[-+=]", re.MULTILINE)
# What the parser leaves: the marks in a text that was cut or put on one line.
_LEFT_OVER = re.compile(
    r"(?<![a-zA-Z0-9*/])\*\*(?=\w)([^*]+)(?<=\S)\*\*|(?<!\S)(?:#{2,6}(?= )|```\w*|\|(?: ?:?-{3,}:? ?\|)+)|^\[[ xX]\] "
)
_IN_A_WORD = re.compile(r"[a-zA-Z0-9/]\Z")


def plain_text(markdown: str, *, with_addresses: bool = False) -> str:
    """Return the words on one line. A link gives its label, which its address may follow."""
    if not _MAY_BE_MARKED.search(markdown):
        return one_line(markdown)
    try:
        tokens = parse(_parser, markdown, Allowance(markdown))
    except (TooCostly, RecursionError):
        return one_line(markdown)
    return one_line(" ".join(_blocks(tokens, with_addresses)))


def label_of(markdown: str, characters: int) -> str:
    """Return the first words, within this many characters. A text of nothing but marks stays as it is."""
    return shorten(plain_text(markdown[:READ_FOR_A_LABEL]) or markdown, characters)


def _blocks(tokens: Sequence[Token], with_addresses: bool) -> Iterator[str]:
    for place, token in enumerate(tokens):
        if token.type == "inline":
            yield "".join(_inline(token.children or [], with_addresses))
        elif token.type in ("fence", "code_block"):
            yield token.content
        elif token.type == "list_item_open" and token.info:
            yield token.info + token.markup
        elif token.type in ("list_item_open", "td_open", "th_open") and tokens[place - 1].nesting < 0:
            yield "·"


def _inline(tokens: Sequence[Token], with_addresses: bool) -> Iterator[str]:
    closings: list[str] = []
    for place, token in enumerate(tokens):
        if token.type == "link_open":
            closings.append(f" ({token.attrs['href']})" if with_addresses else "")
        elif token.nesting > 0:
            closings.append(token.markup if _is_code(tokens, place) else "")
            yield closings[-1]
        elif token.nesting < 0:
            yield closings.pop()
        elif token.type == "text":
            yield _LEFT_OVER.sub(r"\1", token.content).replace("<br>", " ")
        else:
            yield token.content or " "


def _is_code(tokens: Sequence[Token], place: int) -> bool:
    """Tell whether what opens an emphasis there is part of something like `2*3*4`, `src/*/a/*/b` or `__init__`."""
    if tokens[place].markup == "__":
        return tokens[place + 1].content.isidentifier()
    return place > 0 and bool(_IN_A_WORD.search(tokens[place - 1].content[-1:]))
