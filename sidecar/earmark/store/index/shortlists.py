"""For a long history, the points worth Qdrant's reading: those whose vectors' signs agree best with the query's.

Qdrant's own graph and quantisation see only the veil's noise, which is ninety times as loud as what was said. But
among thousands of vectors the noise's directions stand out, and what is left without them is worth sketching. No key
goes into that, so a sketch tells a thief nothing that the vectors beside it don't.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from earmark.store.index.catalogue import Catalogue, Space
from earmark.store.index.points import NOISE_DIMENSIONS
from earmark.store.index.shards import Shards
from earmark_pipelines.ports import Vector

LONG = 2000  # points. Qdrant reads all of a shorter history, and fewer would show the noise's directions badly
SKETCHED_TOGETHER = 64
PER_RESULT, FEWEST = 16, 384  # vectors on a shortlist
MOST_STALE = 32  # deleted points among the cached sketches. They match nothing, and only take places on a shortlist
CACHE_BYTES = 64 * 2**20
BLOCK = 32_768  # sketches that are compared at once, and so stay in the CPU's cache
Words = NDArray[np.uint64]


@dataclass(frozen=True, slots=True)
class _Sketches:
    words: Words  # a column for each vector
    points: NDArray[np.int64]
    sketched_to: int
    deletions: int


class Shortlists:
    """One thread at a time asks for them, and one sketches."""

    def __init__(self, catalogue: Catalogue, shards: Shards) -> None:
        self._catalogue = catalogue
        self._shards = shards
        self._cache: LRUCache[int, _Sketches] = LRUCache(CACHE_BYTES, _cached_bytes)

    def of(self, space: Space, query: Vector, limit: int) -> set[int]:
        found = set(self._catalogue.unsketched(space))
        if space.sketched_to:
            sketches = self._sketches(space, len(query))
            nearest = _least(_disagreement(sketches.words, query), max(FEWEST, PER_RESULT * limit))
            found.update(sketches.points[nearest].tolist())
        return found

    def sketch_if_long(self, space: Space) -> None:
        points = self._catalogue.unsketched(space)
        if len(points) < (SKETCHED_TOGETHER if space.sketched_to else LONG):
            return
        vectors = self._read(space, points)
        rows = np.concatenate(list(vectors.values()))
        if space.sketched_to:
            noise = np.frombuffer(self._catalogue.noise(space), np.float32).reshape(-1, rows.shape[1])
        else:
            noise = _mean_and_loudest_directions(rows)
        rows -= noise[0]
        signs = _packed(rows - rows @ noise[1:].T @ noise[1:] > 0)
        each = np.split(signs, np.cumsum([len(own) for own in vectors.values()])[:-1])
        self._catalogue.add_sketches(space, noise.tobytes(), dict(zip(vectors, map(bytes, each), strict=True)))

    def _read(self, space: Space, points: list[int]) -> dict[int, Vector]:
        """A few at a time, since Edge holds the GIL."""
        vectors: dict[int, Vector] = {}
        for at in range(0, len(points), SKETCHED_TOGETHER):
            some = points[at : at + SKETCHED_TOGETHER]
            with self._shards.using(space.collection, space.shard, some) as shard:
                stored: list[Any] = shard.retrieve([*some], False, [space.vector])
            vectors |= {point.id: np.array(point.vector[space.vector], np.float32, ndmin=2) for point in stored}
        return vectors

    def _sketches(self, space: Space, dimensions: int) -> _Sketches:
        known, width = self._cache.get(space.number), -(-dimensions // 64)
        if known is None or space.deletions - known.deletions > MOST_STALE:
            known = _Sketches(np.zeros((width, 0), np.uint64), np.zeros(0, np.int64), 0, space.deletions)
        if known.sketched_to < space.sketched_to:
            points, sizes, joined = self._catalogue.sketches(space, known.sketched_to)
            words = np.ascontiguousarray(np.frombuffer(joined, np.uint64).reshape(-1, width).T)
            owners = np.repeat(np.array(points, np.int64), np.array(sizes, np.int64) // (8 * width))
            known = self._cache[space.number] = _Sketches(
                np.hstack([known.words, words]), np.hstack([known.points, owners]), space.sketched_to, known.deletions
            )
        return known


def _cached_bytes(sketches: _Sketches) -> int:
    """One that is too large has the cache to itself."""
    return min(sketches.words.nbytes + sketches.points.nbytes, CACHE_BYTES)


def _mean_and_loudest_directions(rows: Vector) -> Vector:
    _, directions = np.linalg.eigh(np.cov(rows, rowvar=False))
    return np.vstack([rows.mean(0), directions.T[-NOISE_DIMENSIONS:]]).astype(np.float32)


def _packed(marks: NDArray[np.bool_]) -> Words:
    return np.packbits(np.pad(marks, ((0, 0), (0, -marks.shape[1] % 64))), axis=1).view(np.uint64)


def _disagreement(words: Words, query: Vector) -> NDArray[np.uint16]:
    """Only the larger half of the query's numbers count. The signs of the others say little."""
    sizes = np.abs(query)
    signs, counted = _packed(np.stack([query > 0, sizes >= np.median(sizes)]))[:, :, None]
    found = np.empty(words.shape[1], np.uint16)
    for at in range(0, len(found), BLOCK):
        differing = words[:, at : at + BLOCK] ^ signs
        differing &= counted
        np.bitwise_count(differing).sum(0, np.uint16, found[at : at + BLOCK])
    return found


def _least(values: NDArray[np.uint16], count: int) -> NDArray[np.intp]:
    """A sample gives a bound that few are within, which is much quicker than partitioning them all."""
    sample = np.sort(values[::PER_RESULT], kind="stable")
    within = np.flatnonzero(values <= sample[rank]) if (rank := 2 * count // PER_RESULT) < len(sample) else None
    if within is None or len(within) < count:
        within = np.arange(len(values))
    return within[np.argsort(values[within], kind="stable")[:count]]
