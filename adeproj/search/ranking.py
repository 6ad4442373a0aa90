"""BM25, with the passages around each one as weaker fields. It knows arrays, and no database."""

import math

import numpy as np

from adeproj.search.layout import Array

SATURATION, LENGTH_EFFECT = 0.9, 0.4
FROM_PREVIOUS, FROM_NEXT, FROM_TWO_AWAY = 0.5, 0.1, 0.25
FROM_SITTING = 0.3
MUCH, MOST, ENOUGH_RARE_TERMS = 0.4, 0.6, 3
QUESTION = 0.8  # people look for answers


class Ranker:
    """A term costs as much as the passages that hold it, however many others there are."""

    def __init__(self, passages: Array) -> None:
        self.size = len(passages)
        alive = passages["kind"] > 0
        self.count = int(np.count_nonzero(alive))
        # One more place stands for "no passage", so that a conversation's ends need no special case.
        numbers, back = np.arange(self.size), passages["back"].astype(np.intp)
        self._previous = np.append(np.where(back > 0, numbers - back, self.size), self.size)
        self._next = np.full(self.size + 1, self.size)
        self._next[self._previous[:-1]] = numbers
        self._next[self.size] = self.size
        self._lengths, self._asks, self._sittings = passages["length"], passages["asks"], passages["sitting"]
        self._sitting_count = int(np.count_nonzero(alive & (self._sittings == numbers)))
        self._mean_length = max(int(self._lengths.sum()), 1) / max(self.count, 1)

    @property
    def full_marks(self) -> float:
        """Return the score of a passage that holds several rare words of a query."""
        return ENOUGH_RARE_TERMS * self.rarity(1)

    def before(self, number: int) -> int | None:
        """Return the number of the passage before this one in its conversation."""
        return None if self._previous[number] == self.size else int(self._previous[number])

    def after(self, number: int) -> int | None:
        return None if self._next[number] == self.size else int(self._next[number])

    def rarity(self, holders: int) -> float:
        return _rarity(holders, self.count)

    def score(self, postings_by_term: list[Array]) -> Array:
        scores, by_sitting, spread = np.zeros((3, self.size + 1))
        for postings in postings_by_term:
            holders = postings["number"].astype(np.intp)
            places = self._spread_to_neighbours(spread, holders, postings["count"])
            scores[places] += _saturated(spread[places], self.rarity(len(postings)))  # one named twice gains once
            spread[places] = 0
            sittings, which = np.unique(self._sittings[holders], return_inverse=True)
            counts = np.bincount(which, postings["count"])
            by_sitting[sittings] += _saturated(counts, _rarity(len(sittings), self._sitting_count))
        found = np.flatnonzero(scores[:-1] > 0)
        on_topic = by_sitting[self._sittings[found]] / (by_sitting.max() or 1)
        scores[found] = scores[found] * (1 + FROM_SITTING * on_topic) * np.where(self._asks[found], QUESTION, 1)
        total: Array = scores[:-1]
        return total

    def strong_matches(self, postings_by_term: list[Array], admitted: Array) -> Array:
        """Which passages, with the one before each, hold much of what is asked, or most of what can be found at all."""
        matched, terms, asked, findable = np.zeros(self.size + 1), np.zeros(self.size + 1), 0.0, 0.0
        for postings in postings_by_term:
            holders, rarity = postings["number"].astype(np.intp), self.rarity(len(postings))
            places = np.concatenate([holders, self._next[holders]])  # one that is named twice gains once
            matched[places] += rarity
            terms[places] += 1
            asked += rarity
            findable += rarity * bool(admitted[holders].any())
        enough = self.full_marks  # no passage matches all of a long message
        much = matched >= MUCH * min(asked, enough)
        most = (terms > 1) & (matched >= MOST * min(findable, enough))
        strong: Array = (much | most)[:-1]
        return strong

    def _spread_to_neighbours(self, spread: Array, holders: Array, counts: Array) -> Array:
        """Gives the places that it added to."""
        counts = counts / (1 - LENGTH_EFFECT + LENGTH_EFFECT * self._lengths[holders] / self._mean_length)
        after, before = self._next[holders], self._previous[holders]
        shares = (
            (holders, 1),
            (after, FROM_PREVIOUS),
            (before, FROM_NEXT),
            (self._next[after], FROM_TWO_AWAY),
            (self._previous[before], FROM_TWO_AWAY),
        )
        for places, share in shares:
            spread[places] += counts * share
        return np.concatenate([places for places, _ in shares])


def _rarity(holders: int, among: int) -> float:
    return math.log(1 + (max(among - holders, 0) + 0.5) / (holders + 0.5))


def _saturated(counts: Array, rarity: float) -> Array:
    return rarity * counts * (SATURATION + 1) / (counts + SATURATION)


def best(scores: Array, minutes: Array, limit: int) -> list[int]:
    """The numbers with the highest positive scores. The newer wins a tie."""
    numbers = np.flatnonzero(scores > 0)
    if len(numbers) > limit:
        numbers = numbers[scores[numbers] >= np.partition(scores[numbers], -limit)[-limit]]
    order = np.lexsort((numbers, minutes[numbers], scores[numbers]))
    return [int(number) for number in numbers[order[::-1][:limit]]]
