"""Finding phrases in stored text, however they were cased, accented, quoted or wrapped, and blotting them out."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import regex

from adeproj.search.text.near_matches import NearMatcher
from adeproj.search.text.terms import UNSPACED, fold

ERASED = "[forgotten]"
MOST_TRIED_SINGLY = 100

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
        self._by_ending: dict[str, list[list[str]]] = defaultdict(list)
        for *leading, last in self._phrases:
            for ending in (last, f"{last}s"):  # the last word may be a plural
                self._by_ending[ending].append(leading)

    def forms(self) -> list[list[str]]:
        """Return each run of folded words that is looked for."""
        return [[*leading, ending] for ending, starts in self._by_ending.items() for leading in starts]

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
        return _blotted(text, self._spans(text)) if self._may_be_in(text) else text

    def _may_be_in(self, text: str) -> bool:
        if len(self._phrases) > MOST_TRIED_SINGLY:
            return True
        folded = fold(text)
        return any(all(word in folded for word in phrase) for phrase in self._phrases)

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        for reading in _READINGS:
            located = _located(text, reading)
            words = [word for _, _, word in located]
            for end in range(1, len(words) + 1):
                for length in self._lengths_ending_at(words, end):
                    yield located[end - length][0], located[end - 1][1]

    def _lengths_ending_at(self, words: list[str], end: int) -> Iterator[int]:
        for leading in self._by_ending.get(words[end - 1], ()):
            if len(leading) < end and words[end - 1 - len(leading) : end - 1] == leading:
                yield len(leading) + 1


class WideEraser(Eraser):
    """Also blots out, in each near match that `takes` agrees to, the words that it shares with the phrases."""

    def __init__(self, phrases: Iterable[str], near: NearMatcher, takes: Callable[[str], bool]) -> None:
        super().__init__(phrases)
        self._near = near
        self._takes = takes

    def _scrubbed_text(self, text: str) -> str:
        text = super()._scrubbed_text(text)
        matches = (match for match in self._near.matches(text) if self._takes(match.sentence))
        return _blotted(text, (span for match in matches for span in match.spans), joining=True)


def _blotted(text: str, spans: Iterable[tuple[int, int]], *, joining: bool = False) -> str:
    """With `joining`, one mark stands for words that follow each other."""
    kept: list[str] = []
    at = 0
    for start, end in sorted(spans):
        if start >= at and not (joining and kept and not text[at:start].strip()):
            kept += [text[at:start], ERASED]
        at = max(at, end)
    return "".join([*kept, text[at:]])


def _located(text: str, reading: "regex.Pattern[str]") -> list[tuple[int, int, str]]:
    return [(found.start(), found.end(), fold(found[1])) for found in reading.finditer(text) if found[1]]
