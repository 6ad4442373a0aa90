"""How close in meaning an index's passages are to a query."""

import math

import numpy as np

from adeproj.search.layout import Array
from adeproj.search.meaning.loading import loader
from adeproj.search.meaning.matrix import Matrix, matrix_of
from adeproj.search.models import Index

READ_CHARACTERS = 800
CHANCE_SPREAD, LEAST_CLOSE = 0.078, 0.26
USUAL_BACKGROUND, LEAST_OF_A_LANGUAGE, SAMPLE = 0.1, 12, 2000
CANDIDATES, NEIGHBOURS, CROWDING = 500, 5, 0.8


class Meaning:
    def __init__(self, matrix: Matrix, vector: Array, passages: Array) -> None:
        self._matrix = matrix
        self._vector = vector
        self._passages = passages
        self.closeness = self._closeness_to(vector)
        """For each passage, from 0 to 1."""

    def closeness_with(self, number: int) -> Array:
        """Return each passage's closeness to the query and to one passage, taken together."""
        both = self._vector + self._matrix.vector_of(number)
        return self._closeness_to(both / np.linalg.norm(both))

    def standing_out(self, closeness: Array) -> tuple[Array, Array]:
        """Return the closest passages' numbers, and their closeness less a share of how crowded their topic is.

        A hundred routine lines about the database are all somewhat close to any question about it. The one line that
        answers the question is seldom closer than they are, but it has few others like it.
        """
        numbers = np.flatnonzero(closeness > 0)
        if len(numbers) > CANDIDATES:
            numbers = numbers[np.argpartition(closeness[numbers], -CANDIDATES)[-CANDIDATES:]]
        if len(numbers) <= NEIGHBOURS:
            return numbers, closeness[numbers]
        among = self._matrix.closeness_among(numbers)
        np.fill_diagonal(among, 0)
        crowding = np.partition(among, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:].mean(axis=1)
        return numbers, closeness[numbers] - CROWDING * (crowding - np.median(crowding))

    def _closeness_to(self, vector: Array) -> Array:
        """Discount each language by its background, since a model finds all text in a language that it lacks alike."""
        closeness = self._matrix.closeness_to(vector, len(self._passages))
        languages = np.ascontiguousarray(self._passages["language"])  # each pass over it is then far quicker
        for language in range(int(languages.max(initial=0)) + 1):
            if len(members := np.flatnonzero(languages == language)) < LEAST_OF_A_LANGUAGE:
                continue
            background = np.median(closeness[members[:: len(members) // SAMPLE + 1]]) - USUAL_BACKGROUND
            if background > 0:
                closeness[members] = np.maximum(closeness[members] - background, 0) / (1 - background)
        return closeness


def meaning_of(text: str, index: Index, passages: Array) -> Meaning | None:
    """Return None while the index has no vectors by this process's model."""
    encoder = loader().encoder()
    if not (encoder and index.embedded and index.embedded_by == encoder.digest and text.strip()):
        return None
    if len(text) > READ_CHARACTERS:  # a long message has its point at one end
        text = f"{text[: READ_CHARACTERS // 2]} {text[-READ_CHARACTERS // 2 :]}"
    return Meaning(matrix_of(index, encoder), encoder.encode(text), passages)


def beyond_chance(passages: int) -> float:
    """Return the closeness that the nearest of this many unrelated passages seldom reaches."""
    return max(CHANCE_SPREAD * math.sqrt(2 * math.log(max(passages, 1))), LEAST_CLOSE)
