"""What keeps the index's vectors from anyone who lacks their caller's key, and leaves every score as it was.

A vector is lengthened with loud noise, and then turned by a secret rotation. A query is lengthened with zeros and
turned the same way, so the noise adds nothing to their dot product. A rotation alone would keep lengths and angles,
and those are fingerprints: a guessed sentence has the very length, after rounding, of the vector that was stored.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from earmark.store.index.points import TEXT, Point, veiled_size
from earmark.store.keys.vault import Seal
from earmark_pipelines.ports import Vector
from earmark_pipelines.records import Collection, View

Reals = NDArray[np.float64]
ROUNDS = 3
LOUDNESS = 8  # of each number of noise, beside a vector of length 1. In float32 it moves a score by about a millionth


class Veil:
    """One caller's. Each view of each collection has a rotation of its own, so none can be compared with another."""

    def __init__(self, seal: Seal) -> None:
        self._seal = seal
        self._rotations: dict[str, _Rotation] = {}

    def over(self, point: Point) -> Point:
        """The same point always gives the same, so writing it again leaves nothing in the index's files to scrub."""
        said = None if point.vectors is None else self._stored(point, TEXT, point.vectors)
        views = {view: self._stored(point, view, vector[None])[0] for view, vector in point.views.items()}
        return replace(point, vectors=said, views=views)

    def query(self, vector: Vector, collection: Collection, view: View | None) -> Vector:
        lengthened = np.zeros((1, veiled_size(len(vector))))
        lengthened[0, : len(vector)] = vector
        turned: Vector = self._turned(lengthened, f"{collection}/{view or TEXT}")[0]
        return turned

    def _stored(self, point: Point, name: str, vectors: Vector) -> Vector:
        space, (count, size) = f"{point.collection}/{name}", vectors.shape
        purpose = f"index noise/{space}/{point.id}/".encode() + vectors.tobytes()
        radius, angle = _uniform(self._seal, purpose, 2, count, (veiled_size(size) - size + 1) // 2)
        gaussian = (np.sqrt(-2 * np.log(radius)) * np.exp(2j * np.pi * angle)).view(np.float64)  # Box and Muller's
        return self._turned(np.hstack([vectors, LOUDNESS * gaussian[:, : veiled_size(size) - size]]), space)

    def _turned(self, rows: Reals, space: str) -> Vector:
        if space not in self._rotations:
            self._rotations[space] = _Rotation(self._seal, space, rows.shape[1])
        return self._rotations[space].of(rows).astype(np.float32)


class _Rotation:
    """Rounds of a shuffle, a turn of each pair of numbers, and a Fourier transform.

    A random matrix would take a megabyte a caller and milliseconds to draw. This is drawn afresh for each search.
    """

    def __init__(self, seal: Seal, space: str, size: int) -> None:
        drawn = _uniform(seal, f"index rotation/{space}".encode(), ROUNDS, size + size // 2)
        self._shuffles = drawn[:, :size].argsort(kind="stable")
        self._turns = np.exp(2j * np.pi * drawn[:, size:])

    def of(self, rows: Reals) -> Reals:
        for shuffle, turns in zip(self._shuffles, self._turns, strict=True):
            pairs = rows.take(shuffle, axis=1).view(np.complex128)
            rows = np.fft.fft(pairs * turns, norm="ortho").view(np.float64)
        return rows


def _uniform(seal: Seal, purpose: bytes, *shape: int) -> Reals:
    """Between 0 and 1. Not from numpy's generators, which are neither secret nor the same in every version."""
    drawn = np.frombuffer(seal.secret_bytes(purpose, 4 * int(np.prod(shape))), "<u4")
    return (drawn.reshape(shape).astype(np.float64) + 0.5) / 2**32
