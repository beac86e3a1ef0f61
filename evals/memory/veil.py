"""How often a turn is picked from 100 candidates by someone who has the index and no key, as a history grows.

python -m evals memory.veil locomo.json

The guesser knows how the veil works. They cancel what noise they can, and compare the angles among a turn's vectors
with each candidate's, in two ways, of which the better counts.
Every candidate has as many sentences as the turn, since the index does not hide that number.
"""

import argparse
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import mean

import numpy as np

from earmark.store.index.points import NOISE_DIMENSIONS, Point
from earmark.store.index.veil import Veil
from earmark.store.keys.vault import Seal
from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_pipelines.episodes import part_passages, whole_passage
from earmark_pipelines.ports import Vector
from evals.shared.locomo import conversations

TURNS, CANDIDATES, HISTORIES = 1000, 100, (25, 50, 100, 250, 1000)


def angles(vectors: Vector) -> Vector:
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return (units @ units.T)[np.triu_indices(len(units), 1)]


def stolen(history: list[Vector], key: bytes) -> list[Vector]:
    """One caller's, less the directions in which they are loudest."""
    veil = Veil(Seal(key))
    rows = np.float64(
        np.concatenate([veil.over(Point(str(n), "", "", "factual", v)).vectors for n, v in enumerate(history)])
    )
    if len(rows) > NOISE_DIMENSIONS:
        rows = rows @ np.linalg.svd(rows, full_matrices=False)[2][NOISE_DIMENSIONS:].T
    return np.split(rows, np.cumsum([len(vectors) for vectors in history])[:-1])


def whitened(turns: list[Vector], like: list[Vector]) -> list[Vector]:
    """With the same spread in every direction that `like` shows well, which evens out what is left of the noise."""
    _, spread, directions = np.linalg.svd(np.concatenate(like), full_matrices=False)
    kept = min(len(spread) // 2, len(spread[spread > spread[0] / 1000]))
    return [vectors @ directions[:kept].T / spread[:kept] for vectors in turns]


def share_right(known: list[Vector], seen: list[Vector]) -> float:
    dice, alike, right = np.random.default_rng(0), defaultdict(list), []
    for at, vectors in enumerate(known):
        alike[len(vectors)].append(at)
    for count, turns in alike.items():
        if count > 1 and len(turns) >= CANDIDATES:
            expected, found = (np.array([angles(each[at]) for at in turns]) for each in (known, seen))
            expected, found = ((each - each.mean(0)) / each.std(0) for each in (expected, found))
            for own in range(len(turns)):
                others = dice.choice(np.delete(np.arange(len(turns)), own), CANDIDATES - 1, replace=False)
                distances = np.linalg.norm(expected - found[own], axis=1)
                right.append(bool(distances[own] < distances[others].min()))
    return mean(right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    turns = (turn for each in conversations(parser.parse_args().file) for call in each.calls for turn in call)
    embedder = OnnxEmbedder(DEFAULT_MODEL, default_cache_dir())
    embedded = [embedder.embed([whole_passage(turn), *part_passages(turn)]) for turn in islice(turns, 2 * TURNS)]
    known, other_speech = embedded[:TURNS], embedded[TURNS:]
    print(f"with only a rotation: {share_right(known, known):.1%}")
    for size in HISTORIES:
        callers = [stolen(known[at : at + size], at.to_bytes(32)) for at in range(0, TURNS, size)]
        plain = share_right(known, [turn for own in callers for turn in own])
        evened = share_right(whitened(known, other_speech), [turn for own in callers for turn in whitened(own, own)])
        print(f"{size} turns a caller, or {size * mean(map(len, known)):.0f} vectors: {max(plain, evened):.1%}")


if __name__ == "__main__":
    main()
