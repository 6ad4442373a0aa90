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
    def __init__(self, passages: Array) -> None:
        self.size = len(passages)
        self.alive = passages["kind"] > 0
        self.count = int(self.alive.sum())
        # One more place stands for "no passage", so that a conversation's ends need no special case.
        numbers, back = np.arange(self.size), passages["back"].astype(np.intp)
        self._previous = np.append(np.where(back > 0, numbers - back, self.size), self.size)
        self._next = np.full(self.size + 1, self.size)
        self._next[self._previous[:-1]] = numbers
        self._next[self.size] = self.size
        self._lengths = passages["length"]
        self._asks, self._sittings = passages["asks"] > 0, passages["sitting"].astype(np.intp)
        self._sitting_count = int((self.alive & (self._sittings == numbers)).sum())
        self._mean_length = max(int(self._lengths.sum()), 1) / max(self.count, 1)

    def rarity(self, holders: int) -> float:
        return _rarity(holders, self.count)

    def score(self, postings_by_term: list[Array]) -> Array:
        own, by_sitting = np.zeros(self.size + 1), np.zeros(self.size)
        for postings in postings_by_term:
            holders = postings["number"].astype(np.intp)
            _add_saturated(own, self._with_neighbours(holders, postings["count"]), self.rarity(len(postings)))
            in_sittings = np.bincount(self._sittings[holders], postings["count"], self.size)
            _add_saturated(by_sitting, in_sittings, _rarity(int((in_sittings > 0).sum()), self._sitting_count))
        on_topic = by_sitting[self._sittings] / (by_sitting.max(initial=0) or 1)
        total: Array = own[:-1] * (1 + FROM_SITTING * on_topic) * np.where(self._asks, QUESTION, 1)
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
        enough = ENOUGH_RARE_TERMS * self.rarity(1)  # no passage matches all of a long message
        much = matched >= MUCH * min(asked, enough)
        most = (terms > 1) & (matched >= MOST * min(findable, enough))
        strong: Array = (much | most)[:-1]
        return strong

    def _with_neighbours(self, holders: Array, counts: Array) -> Array:
        counts = counts / (1 - LENGTH_EFFECT + LENGTH_EFFECT * self._lengths[holders] / self._mean_length)
        after, before, spread = self._next[holders], self._previous[holders], np.zeros(self.size + 1)
        for places, share in (
            (holders, 1),
            (after, FROM_PREVIOUS),
            (before, FROM_NEXT),
            (self._next[after], FROM_TWO_AWAY),
            (self._previous[before], FROM_TWO_AWAY),
        ):
            spread[places] += counts * share
        return spread


def _rarity(holders: int, among: int) -> float:
    return math.log(1 + (max(among - holders, 0) + 0.5) / (holders + 0.5))


def _add_saturated(scores: Array, counts: Array, rarity: float) -> None:
    places = np.flatnonzero(counts > 0)
    scores[places] += rarity * counts[places] * (SATURATION + 1) / (counts[places] + SATURATION)


def best(scores: Array, minutes: Array, limit: int) -> list[int]:
    """The numbers with the highest positive scores. The newer wins a tie."""
    numbers = np.flatnonzero(scores > 0)
    if len(numbers) > limit:
        numbers = numbers[scores[numbers] >= np.partition(scores[numbers], -limit)[-limit]]
    order = np.lexsort((numbers, minutes[numbers], scores[numbers]))
    return [int(number) for number in numbers[order[::-1][:limit]]]
