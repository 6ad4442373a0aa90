"""Rules for Markdown as models write it, where CommonMark would show its marks."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.token import Token

InlineRule = Callable[[StateInline, bool], bool]
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_ENDS_A_LABEL = ":.!?%"


def emphasis_without_spaces(parser: MarkdownIt) -> None:
    """Let emphasis begin or end at punctuation with no space beside it, as in `**结论：**周五` and `**Note:**this`."""  # noqa: RUF002
    parser.inline.ruler.at("emphasis", _relaxed(emphasis.tokenize))
    parser.inline.ruler.at("strikethrough", _relaxed(strikethrough.tokenize))


def _relaxed(tokenize: InlineRule) -> InlineRule:
    def rule(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.delimiters)
        if not tokenize(state, silent):
            return False
        marks = state.src[start : state.pos]
        before = state.src[start - 1] if start else " "
        after = state.src[state.pos] if state.pos < state.posMax else " "
        is_a_wildcard = marks == "*" and any(each in "./" for each in (before, after))  # as in *.log
        for delimiter in state.delimiters[known:]:
            if marks[0] != "_" and not is_a_wildcard and (_is_east_asian(before) or _is_east_asian(after)):
                delimiter.open = not after.isspace()
                delimiter.close = not before.isspace()
            elif marks == "**" and before in _ENDS_A_LABEL:
                delimiter.close = True
        return True

    return rule


def _is_east_asian(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F", "H")


def line_breaks_in_cells(parser: MarkdownIt) -> None:
    """Take `<br>` in a table's cell for a line break, since a cell has no other."""
    parser.core.ruler.after("inline", "line_breaks_in_cells", _break_cells)


def _break_cells(state: StateCore) -> None:
    for opening, content in pairwise(state.tokens):
        if opening.type in ("td_open", "th_open") and _LINE_BREAK.search(content.content):
            content.children = [part for child in content.children or () for part in _broken(child)]


def _broken(token: Token) -> Iterator[Token]:
    if token.type != "text":
        yield token
        return
    for number, line in enumerate(_LINE_BREAK.split(token.content)):
        if number:
            yield Token("hardbreak", "br", 0, level=token.level)
        yield token.copy(content=line)
