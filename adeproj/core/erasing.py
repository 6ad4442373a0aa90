"""Finding phrases in stored text, however they were cased, quoted, wrapped or cut short, and blotting them out."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import regex

ERASED = "[forgotten]"
LEAST_START = 3
"""How many words of a phrase tell a copy that ends in an ellipsis."""

# Where no spaces part the words, each character is one. JSON's `\n` parts words, since tool results are JSON text.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(rf"\\[nrt](?#a break)|({_UNSPACED}\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+)", regex.V1)
_CUT = re.compile(r"\W{0,3}\w*\W{0,2}…")


def words_in(text: str) -> list[str]:
    return [word for _, _, word in _located(text)]


class Eraser:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_word: dict[str, list[list[str]]] = defaultdict(list)
        for words in filter(None, map(words_in, set(phrases))):
            self._by_first_word[words[0]].append(words)

    def finds(self, value: Any) -> bool:
        return bool(self.scrubbed(value) != value)

    def scrubbed(self, value: Any, *, sparing: Collection[str] = ()) -> Any:
        """Any JSON value. The fields that are spared hold ids and states, which a phrase may happen to equal."""
        match value:
            case str():
                return self._scrubbed_text(value)
            case list():
                return [self.scrubbed(item, sparing=sparing) for item in value]
            case dict():
                return {k: item if k in sparing else self.scrubbed(item, sparing=sparing) for k, item in value.items()}
            case _:
                return value

    def _scrubbed_text(self, text: str) -> str:
        plain = _plain(text)
        if not any(word in plain for word in self._by_first_word):
            return text
        located, kept, at = _located(text), [], 0
        words = [word for _, _, word in located]
        for index, (start, _, word) in enumerate(located):
            for phrase in self._by_first_word.get(word, ()):
                count = _shared_start(words[index : index + len(phrase)], phrase)
                end = located[index + count - 1][1]
                cut = _CUT.match(text, end) if LEAST_START <= count < len(phrase) else None
                if cut or count == len(phrase):
                    kept += [text[at:start], ERASED] if start >= at else []
                    at = max(at, cut.end() if cut else end)
        return "".join([*kept, text[at:]])


def _located(text: str) -> list[tuple[int, int, str]]:
    return [(found.start(), found.end(), _plain(found[1])) for found in _WORD.finditer(text) if found[1]]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _shared_start(words: list[str], phrase: list[str]) -> int:
    return next((at for at, (one, other) in enumerate(zip(words, phrase, strict=False)) if one != other), len(words))
