"""An index's vectors in this process's memory. Each search reads only those that are new since the last."""

import threading
from collections import OrderedDict
from typing import Any
from uuid import UUID

import numpy as np

from adeproj.search.layout import Array
from adeproj.search.meaning.encoder import Encoder
from adeproj.search.models import Index, Passage

BLOCK_ROWS = 512
"""A block of this many vectors, as floats, fits a processor's cache."""
MOST_BYTES = 64 * 2**20
"""For all indexes together. The one that was searched last is kept whatever its size."""

_matrices: OrderedDict[UUID, "Matrix"] = OrderedDict()
_choosing = threading.Lock()


class Matrix:
    """A row for each passage's number. Closeness is 0 for texts with nothing in common, and 1 for the same text."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._blocks: list[Array] = []
        self._scales: list[Array] = []
        self._size = 0
        self._reading = threading.Lock()

    @property
    def size_in_bytes(self) -> int:
        return len(self._blocks) * BLOCK_ROWS * self._encoder.dimensions

    def closeness_to(self, vector: Array, size: int) -> Array:
        """Return how close each of the first `size` passages is. One with no vector yet has 0."""
        cosines = np.zeros(size + BLOCK_ROWS, np.float32)
        floats = np.empty((BLOCK_ROWS, self._encoder.dimensions), np.float32)
        for start, block, scales in zip(range(0, size, BLOCK_ROWS), self._blocks, self._scales, strict=False):
            np.copyto(floats, block)
            cosines[start : start + BLOCK_ROWS] = floats @ vector * scales
        return self._closeness(cosines[:size])

    def closeness_among(self, numbers: Array) -> Array:
        """Return how close each of these passages is to each other."""
        vectors = np.zeros((len(numbers), self._encoder.dimensions), np.float32)
        scales = np.zeros((len(numbers), 1), np.float32)
        for place, number in enumerate(numbers.tolist()):
            block, row = divmod(number, BLOCK_ROWS)
            if block < len(self._scales):
                vectors[place] = self._blocks[block][row]
                scales[place] = self._scales[block][row]
        vectors *= scales
        return self._closeness(vectors @ vectors.T)

    def vector_of(self, number: int) -> Array:
        block, row = divmod(number, BLOCK_ROWS)
        if block >= len(self._scales):
            return np.zeros(self._encoder.dimensions, np.float32)
        vector: Array = self._blocks[block][row] * self._scales[block][row]
        return vector

    def catch_up(self, index: Index) -> None:
        with self._reading:
            while self._size < index.embedded:
                end = min(index.embedded, (self._size // BLOCK_ROWS + 1) * BLOCK_ROWS)
                rows = Passage.objects.filter(index=index, number__gte=self._size, number__lt=end)
                self._take(dict(rows.values_list("number", "vector")))
                self._size = end

    def _take(self, packed: dict[int, Any]) -> None:
        dimensions = self._encoder.dimensions
        if self._size % BLOCK_ROWS == 0:
            self._blocks.append(np.zeros((BLOCK_ROWS, dimensions), np.int8))
            self._scales.append(np.zeros(BLOCK_ROWS, np.float32))
        rows = [number % BLOCK_ROWS for number in packed]
        vectors = np.frombuffer(b"".join(packed.values()), np.int8).reshape(len(rows), dimensions)
        self._blocks[-1][rows] = vectors
        self._scales[-1][rows] = 1 / np.linalg.norm(vectors.astype(np.float32), axis=1)

    def _closeness(self, cosines: Array) -> Array:
        baseline = self._encoder.baseline
        closeness: Array = np.maximum((cosines - baseline) / (1 - baseline), 0)
        return closeness


def matrix_of(index: Index, encoder: Encoder) -> Matrix:
    with _choosing:
        matrix = _matrices.setdefault(index.vectors_version, Matrix(encoder))
        _matrices.move_to_end(index.vectors_version)
        while len(_matrices) > 1 and sum(each.size_in_bytes for each in _matrices.values()) > MOST_BYTES:
            _matrices.popitem(last=False)
    matrix.catch_up(index)
    return matrix
