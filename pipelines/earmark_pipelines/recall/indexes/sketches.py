"""A bit for each dimension of each vector: its sign. Vectors that are near differ in few bits.

Scanning these reads a thirty-second of the bytes that scanning the vectors does. It finds candidates where Qdrant
can't: among turns not yet fused, within a span of time, or in a history too long to scan on the reply's path.
"""

import numpy as np
from numpy.typing import NDArray

from earmark_pipelines.ports import Vector
from earmark_pipelines.recall.indexes.columns import Rows, best_rows


class Sketches:
    def __init__(self) -> None:
        self._bits = np.zeros((0, 0), np.uint64)  # a column a vector, which keeps the scan contiguous
        self._rows = np.zeros(0, np.intp)
        self._count = 0

    def add(self, row: int, vectors: Vector) -> None:
        bits, end = _signs(vectors), self._count + len(vectors)
        if end > len(self._rows):
            self._bits = np.pad(self._bits, ((0, len(bits) - len(self._bits)), (0, end)))
            self._rows = np.pad(self._rows, (0, end))
        self._bits[:, self._count : end] = bits
        self._rows[self._count : end] = row
        self._count = end

    def agreement(self, query: Vector) -> NDArray[np.int16]:
        """For each vector, one more than the number of signs it shares with the query."""
        agreement = np.full(self._count, len(query) + 1, np.int16)
        for stored, asked in zip(self._bits, _signs(query[None]), strict=False):
            agreement -= np.bitwise_count(stored[: self._count] ^ asked)
        return agreement

    def nearest(self, agreement: NDArray[np.int16], among: NDArray[np.bool_], most: int) -> Rows:
        """The rows, of those that `among` marks, that own the `most` nearest vectors."""
        rows = self._rows[: self._count]
        return np.unique(rows[best_rows(agreement * among[rows], most)])


def _signs(vectors: Vector) -> NDArray[np.uint64]:
    signs = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), np.bool_)
    signs[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(signs, axis=1).view(np.uint64).T
