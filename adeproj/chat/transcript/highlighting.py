"""Colouring code with Pygments, for as long as that is cheap."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, TypeVar

import regex
from pygments import format as format_tokens
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer, RegexLexerMeta
from pygments.lexers import get_lexer_by_name

from adeproj.core.text import regex_flags

T = TypeVar("T")

LONGEST_HIGHLIGHTED = 20_000
SPARE_OUTPUT, OUTPUT_PER_CHARACTER = 1000, 14
SECONDS_PER_TEXT, SECONDS_PER_MATCH = 2.0, 0.1
TOKENS_BETWEEN_LOOKS = 8


def _timed_rule(lexer: type, pattern: Any, flags: int, state: str) -> Callable[..., Any]:
    source: str = pattern if isinstance(pattern, str) else pattern.get()  # a list of words, made when it is needed
    compiled = regex.compile(source, regex_flags(flags), cache_pattern=False)
    return partial(compiled.match, timeout=SECONDS_PER_MATCH, concurrent=False)


# Some rules take exponential time, such as JavaScript's for an unclosed string. `re` has no timeout, and holds the GIL.
RegexLexerMeta._process_regex = _timed_rule  # type: ignore[attr-defined]


class Highlighter:
    """Colours the code blocks of one text. A block that would cost too much stays uncoloured."""

    def __init__(self) -> None:
        self.seconds_spent = 0.0

    def __call__(self, code: str, language: str, attributes: str) -> str:
        if len(code) > LONGEST_HIGHLIGHTED or self.seconds_spent >= SECONDS_PER_TEXT:
            return ""
        began = time.thread_time()
        try:
            lexer = _lexer(language)
            tokens = _until(began + SECONDS_PER_TEXT - self.seconds_spent, lexer.get_tokens(code)) if lexer else ()
            html: str = format_tokens(tokens, _formatter) if lexer else ""
        except (TimeoutError, RecursionError):
            return ""
        finally:
            self.seconds_spent += time.thread_time() - began
        return html if len(html) <= SPARE_OUTPUT + OUTPUT_PER_CHARACTER * len(code) else ""


_formatter = HtmlFormatter(nowrap=True)


@lru_cache(maxsize=128)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ValueError:  # there is none, or one of its rules does not compile
        return None


def _until(deadline: float, tokens: Iterable[T]) -> Iterator[T]:
    for count, token in enumerate(tokens):
        if count % TOKENS_BETWEEN_LOOKS == 0 and time.thread_time() > deadline:
            raise TimeoutError
        yield token
