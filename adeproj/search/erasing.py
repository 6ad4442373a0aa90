"""Finding phrases in stored text, however they were cased, accented, quoted or wrapped, and blotting them out."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import regex

from adeproj.search.terms import UNSPACED, fold

ERASED = "[forgotten]"

_CHARACTER = rf"{UNSPACED}\p{{M}}*"  # where no spaces part the words, each is one
_PLAIN = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]+"
_PART = rf"\p{{N}}+|\p{{Lu}}+(?![\p{{Ll}}\p{{M}}])|\p{{Lu}}?[[\p{{L}}\p{{M}}]--\p{{Lu}}--{UNSPACED}]+"
# Each text is read both ways. In the second, `camelCase` is two words, and JSON's `\n` is a space.
_READINGS = tuple(
    regex.compile(pattern, regex.V1) for pattern in (f"({_CHARACTER}|{_PLAIN})", rf"\\[nrt]|({_CHARACTER}|{_PART})")
)


def words_in(text: str) -> list[str]:
    return [word for _, _, word in _located(text, _READINGS[0])]


class Eraser:
    def __init__(self, phrases: Iterable[str]) -> None:
        phrases = set(phrases)
        readings = ([word for _, _, word in _located(phrase, reading)] for phrase in phrases for reading in _READINGS)
        self._phrases = {tuple(words) for words in readings if words}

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
        folded = fold(text)
        likely = [phrase for phrase in self._phrases if all(word in folded for word in phrase)]
        kept, at = [], 0
        for start, end in sorted(_spans(text, likely) if likely else ()):
            kept += [text[at:start], ERASED] if start >= at else []
            at = max(at, end)
        return "".join([*kept, text[at:]])


def _spans(text: str, phrases: list[tuple[str, ...]]) -> Iterator[tuple[int, int]]:
    """The last word may be a plural."""
    for reading in _READINGS:
        located = _located(text, reading)
        words = [word for _, _, word in located]
        for *leading, last in phrases:
            for index in range(len(leading), len(words)):
                if words[index] in (last, f"{last}s") and words[index - len(leading) : index] == leading:
                    yield located[index - len(leading)][0], located[index][1]


def _located(text: str, reading: "regex.Pattern[str]") -> list[tuple[int, int, str]]:
    return [(found.start(), found.end(), fold(found[1])) for found in reading.finditer(text) if found[1]]
