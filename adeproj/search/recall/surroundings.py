"""The passages around one that was recalled. "No, never" means nothing without the question before it."""

from collections.abc import Callable, Iterator
from itertools import chain, islice, zip_longest

import numpy as np

from adeproj.search.models import Passage
from adeproj.search.scoring import Scores

FARTHEST = 16
SHORT = 60


def neighbours(scores: Scores, passage: Passage, *, is_best: bool) -> list[int]:
    """Return the reply if it asks, and the question if it answers one.

    With `is_best`, return what follows it anyway, which may be a refusal, and what precedes it if it is short.
    """
    asks, is_short = scores.passages["asks"], is_best and len(passage.text) <= SHORT
    after = [each for each in islice(_walk(scores, passage, scores.ranker.after), 1) if is_best or asks[passage.number]]
    before = [each for each in islice(_walk(scores, passage, scores.ranker.before), 1) if is_short or asks[each]]
    return [*after, *before]


def whole_exchange(scores: Scores, passage: Passage) -> list[int]:
    """Return the rest of its sitting, the nearest first."""
    sides = (islice(_walk(scores, passage, step), FARTHEST) for step in (scores.ranker.after, scores.ranker.before))
    return [number for number in chain.from_iterable(zip_longest(*sides)) if number is not None]


def best_exchanges(scores: Scores, passages: list[Passage], limit: int) -> list[Passage]:
    """Return the first of these passages from each of the sittings that match best as a whole."""
    if not limit:
        return []
    by_sitting = {each.sitting: each for each in reversed(passages) if each.conversation}
    combined, sittings = scores.combined(), scores.passages["sitting"]
    strength = {sitting: np.sort(combined[sittings == sitting])[-3:].sum() for sitting in by_sitting}
    return [by_sitting[sitting] for sitting in sorted(strength, key=strength.__getitem__, reverse=True)[:limit]]


def _walk(scores: Scores, passage: Passage, step: Callable[[int], int | None]) -> Iterator[int]:
    """Yield its sitting's passages in one direction, without those that a filter keeps out."""
    number = step(passage.number)
    while number is not None and scores.passages["sitting"][number] == passage.sitting:
        if scores.weights[number]:
            yield number
        number = step(number)
