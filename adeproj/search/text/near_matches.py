"""Finding the sentences that give a phrase away in other words, as "It is 4711" does for "Door code: 4711"."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

from adeproj.search.text.terms import fold, located_terms, telling_terms

Span = tuple[int, int]
SHORTEST_VALUE = 3
_BREAK = regex.compile(r"\n|\\n|(?<=[.!?])\s+|(?<=[。\uff01\uff1f])| [—→] |\[forgotten\]")
_TOKEN = regex.compile(r"[\p{Latin}\p{N}]+(?:(?:[-_./]|(?<=\d):(?=\d))[\p{Latin}\p{N}]+)*")
_ENDS_IN_PRONOUN = regex.compile(r"\b(?:it|this|that|them|these|those)\W*$", regex.IGNORECASE)
_YEAR = regex.compile(r"(?:19|20)\d\d")


@dataclass(frozen=True)
class Match:
    sentence: str
    spans: list[Span]
    """The words that it shares with the phrase, as places in the whole text."""


class NearMatcher:
    def __init__(self, phrases: Iterable[str]) -> None:
        phrases = list(phrases)
        self._wordings = [terms for phrase in phrases if len(terms := telling_terms(phrase)) > 1]
        self._values = {value for phrase in phrases for value in _values_in(phrase)} if self._wordings else set()
        # A stem may end in another letter than its word, as "deploy" and "policies" do.
        self._hints = {term[: max(len(term) - 1, 3)] for terms in self._wordings for term in terms} | self._values

    @property
    def can_match(self) -> bool:
        """A single word has no near match."""
        return bool(self._wordings)

    def matches(self, text: str) -> Iterator[Match]:
        if not self._may_match(text):
            return
        start = 0
        for end, following in [*(found.span() for found in _BREAK.finditer(text)), (len(text), 0)]:
            sentence = text[start:end]
            if self._may_match(sentence) and (spans := self._shared_in(sentence)):
                yield Match(sentence.strip(), [(start + left, start + right) for left, right in spans])
            start = following

    def _may_match(self, text: str) -> bool:
        folded = fold(text) if self._hints else ""
        return any(hint in folded for hint in self._hints)

    def _shared_in(self, sentence: str) -> list[Span]:
        values = [found.span() for found in _TOKEN.finditer(sentence) if fold(found[0]) in self._values]
        terms = set(telling_terms(sentence))
        alike = {term for each in self._wordings if _is_alike(sentence, terms, each) for term in each}
        words = [(start, end) for start, end, term in located_terms(sentence) if term in alike] if alike else []
        return values + words


def _values_in(phrase: str) -> Iterator[str]:
    """Yield its codes, amounts and the like, which give it away wherever they stand."""
    for token in map(fold, _TOKEN.findall(phrase)):
        if sum(map(str.isdigit, token)) >= 2 and len(token) >= SHORTEST_VALUE and not _YEAR.fullmatch(token):
            yield token


def _is_alike(sentence: str, terms: set[str], wording: list[str]) -> bool:
    """A statement has its point at one end, most often the last. Without that, a sentence only shares its topic."""
    shared = terms.intersection(wording)
    if wording[-1] in shared and 2 * len(shared) >= len(wording) and len(shared) > 1:
        return True
    if shared != terms or sentence.rstrip().endswith("?"):
        return False
    # In "Use it", the first word of "Use port 8080" is only a verb.
    return wording[-1] in shared or (shared == {wording[0]} and not _ENDS_IN_PRONOUN.search(sentence))
