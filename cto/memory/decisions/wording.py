"""Comparing two wordings of a decision, to tell which lines state the older one. No model is called."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import regex

from adeproj.search.text.terms import located_terms, telling_terms, terms_in

MOST = 0.6
SHORTEST_MISSPELT = 5

_SENTENCE_END = re.compile(r"(?<=[.!;。])\s+")  # not at a question mark, since an answer completes its question
_CONTRAST = re.compile(
    r"(?:(?:[,(]|\band\b|\bbut\b)\s*not|\binstead of|\brather than)\b[^,.;)]*|\bfrom \S+(?= to )", re.IGNORECASE
)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|avoid|forbid|forbidden|ban|banned|stop)\b|n['’]t\b", re.IGNORECASE)
_VERB = re.compile(r"^We (?:will |always )?([a-z]+) ")
_FILLERS = frozenset(
    terms_in(
        "always every now longer anymore use happen go decided agreed never cannot avoid forbid forbidden ban stop"
    )
)


@dataclass(frozen=True)
class Difference:
    """How the wording that holds now differs from an earlier one, in search terms."""

    kept: frozenset[str]
    dropped: frozenset[str]
    added: frozenset[str]
    values: frozenset[str]
    """The names and numbers of either wording, which say more than its other words."""
    was_negative: bool
    is_reversed: bool
    """One wording denies what the other says."""

    @property
    def is_material(self) -> bool:
        """Tell whether the decision changed, and was not only reworded, shortened or added to."""
        return self.is_reversed or bool(self.dropped and self.added)

    @property
    def cues(self) -> list[str]:
        """Return the starts of words, one of which is in any line that states the old wording."""
        return [term[: max(len(term) - 1, 1)] for term in (self.kept if self.is_reversed else self.dropped)]

    def is_stated_in(self, line: str, *, least_kept: int | None = None) -> bool:
        """Tell whether a line states the old wording and not the new one.

        It needs most of the old terms, unless `least_kept` says how many of the unchanged ones are enough.
        """
        if not self.is_material or self._holds(self.added, _terms(line)):
            return False
        needed = math.ceil(len(self.kept | self.dropped) * MOST)
        for sentence in self._sentences_with_old_words(line):
            terms = _terms(sentence)
            if len(terms & (self.kept | self.dropped)) >= needed:
                return True
            if least_kept is not None and len(terms & self.kept) >= least_kept:
                return True
        return False

    def kept_in_source(self, message: str) -> int:
        """Return how many unchanged terms the closest sentence of a message has. Its other decisions have fewer."""
        counts = [len(_terms(sentence) & self.kept) for sentence in self._sentences_with_old_words(message)]
        return max(counts, default=1)

    def _sentences_with_old_words(self, text: str) -> list[str]:
        sentences = [each for line in text.splitlines() for each in _SENTENCE_END.split(line)]
        if self.is_reversed:
            on_topic = [each for each in sentences if _terms(each) & self.kept]
            return [each for each in on_topic if _is_negative(each) == self.was_negative]
        return [each for each in sentences if self._holds(self.dropped, _terms(each))]

    def _holds(self, wanted: frozenset[str], terms: frozenset[str]) -> bool:
        if values := wanted & self.values:
            return bool(values & terms)
        return bool(wanted) and len(wanted & terms) * 2 >= len(wanted)


@lru_cache(maxsize=4096)
def difference(old: str, new: str) -> Difference:
    """Compare two wordings. What either sets itself against, as in "instead of Tuesdays", is left out."""
    old = _CONTRAST.sub("", old)
    new = _CONTRAST.sub("", new)
    before = _terms(old)
    after = _terms(new)
    is_flipped = _is_negative(old) != _is_negative(new)
    respelt = {term for pair in _respellings(before - after, after - before) for term in pair}
    dropped = before - after - respelt
    added = after - before - respelt
    values = _values(old) | _values(new)
    verb = _VERB.match(old)
    if verb and dropped == _terms(verb[1]) and before & after & values:
        dropped = frozenset()  # "We ship on Tuesdays" says what "We deploy on Tuesdays" did
    return Difference(
        kept=before - dropped,
        dropped=dropped,
        added=added,
        values=values,
        was_negative=_is_negative(old),
        is_reversed=is_flipped and not added,
    )


@lru_cache(maxsize=1024)
def _terms(text: str) -> frozenset[str]:
    return frozenset(telling_terms(text)) - _FILLERS


def _values(text: str) -> frozenset[str]:
    """Return the numbers, and the words that have a capital other than the sentence's first letter."""
    located = ((term, text[max(start, 1) : end]) for start, end, term in located_terms(text))
    return frozenset(term for term, word in located if word != word.lower() or _has_digit(term))


def _is_negative(text: str) -> bool:
    return bool(_NEGATION.search(text))


def _has_digit(term: str) -> bool:
    return any(map(str.isdigit, term))


def _respellings(dropped: frozenset[str], added: frozenset[str]) -> list[tuple[str, str]]:
    return [(old, new) for old in dropped for new in added if _is_same_word(old, new)]


def _is_same_word(one: str, other: str) -> bool:
    """Tell whether two terms differ only by an ending, the order of their letters, or one letter."""
    shorter, longer = sorted((one, other), key=len)
    if len(longer) < SHORTEST_MISSPELT or _has_digit(one + other) or one[0] != other[0]:
        return False
    if len(shorter) >= SHORTEST_MISSPELT and longer.startswith(shorter):
        return True
    return sorted(one) == sorted(other) or bool(regex.fullmatch(f"(?:{regex.escape(one)}){{e<=1}}", other))
