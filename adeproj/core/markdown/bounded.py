"""Parsing Markdown that a stranger may have written, in time and memory that its length bounds."""

import time
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

SPARE_SECONDS, SECONDS_PER_CHARACTER, MOST_SECONDS = 0.5, 20e-6, 5.0
SPARE_TOKENS, MOST_TOKENS = 2000, 200_000
SPARE_OUTPUT, OUTPUT_PER_CHARACTER = 4000, 16
STEPS_BETWEEN_LOOKS = 64


class TooCostly(Exception):
    """The text has to be shown as it is."""


class Allowance:
    """What parsing and rendering one text may take."""

    def __init__(self, text: str) -> None:
        self.tokens = min(SPARE_TOKENS + 2 * len(text), MOST_TOKENS)
        self.output = SPARE_OUTPUT + OUTPUT_PER_CHARACTER * len(text)
        # The thread's own time, so that a busy machine changes no result.
        self._deadline = time.thread_time() + min(SPARE_SECONDS + SECONDS_PER_CHARACTER * len(text), MOST_SECONDS)
        self._steps = 0

    def step(self) -> None:
        self._steps += 1
        if self._steps % STEPS_BETWEEN_LOOKS == 0:
            self.check_time()

    def check_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise TooCostly

    def take_tokens(self, count: int) -> None:
        self.tokens -= count
        if self.tokens < 0:
            raise TooCostly

    def take_output(self, characters: int) -> None:
        self.output -= characters
        if self.output < 0:
            raise TooCostly


class _CountedTokens(list[Token]):
    """A table pads its short rows, so a few bytes can stand for any number of tokens."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance

    def append(self, token: Token) -> None:
        self._allowance.take_tokens(1)
        super().append(token)


def bounded(parser: MarkdownIt) -> MarkdownIt:
    """Make a parser ready for `parse`."""
    parser.core.ruler.before("block", "count_tokens", _count_block_tokens)
    parser.block.ruler.before("table", "keep_time", _before_block)
    parser.inline.ruler.before("text", "keep_time", _before_inline)
    return parser


def parse(parser: MarkdownIt, text: str, allowance: Allowance) -> list[Token]:
    """Return the text's tokens, or raise `TooCostly`."""
    tokens = parser.parse(text, {"allowance": allowance})
    if _quoted_size(tokens) > allowance.output:
        raise TooCostly
    return tokens


def _count_block_tokens(state: StateCore) -> None:
    state.tokens = _CountedTokens(state.env["allowance"])


def _before_block(state: StateBlock, *_: Any) -> bool:
    state.env["allowance"].step()
    return False


def _before_inline(state: Any, silent: bool) -> bool:
    allowance = state.env["allowance"]
    allowance.step()
    allowance.take_tokens(len(state.tokens) - getattr(state, "counted", 0))
    state.counted = len(state.tokens)
    return False


def _quoted_size(tokens: list[Token]) -> int:
    """Return the length of all addresses and titles. Each use of a reference repeats its own."""
    size = 0
    waiting = list(tokens)
    while waiting:
        token = waiting.pop()
        size += sum(len(str(value)) for value in token.attrs.values())
        waiting += token.children or ()
    return size
