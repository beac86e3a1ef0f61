"""The index's search for one caller with 1,000 to 100,000 memories: its time, and how many of the nearest it finds.

python -m evals capacity.history DATA --cache turns.npz

The memories are real turns, veiled and written straight to the index. Embedding them takes several minutes, once.
Times are the CPU's, with the query's veiling. It exits 1 if under 98% is found.
"""

import argparse
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from earmark.store.index.embedded import EdgeIndex
from earmark.store.index.points import Point, veiled_size
from earmark.store.index.veil import Veil
from earmark.store.keys.vault import Seal
from earmark_pipelines.ports import Vector
from evals.shared.load import percentile
from evals.shared.many_turns import embedded_turns

SEAL, NEAREST, BATCH = Seal(b"k" * 32), 24, 500


def add(index: EdgeIndex, turns: list[Vector], numbers: range) -> None:
    veil = Veil(SEAL)
    for at in range(0, len(numbers), BATCH):
        points = [veil.over(Point(f"{n:032x}", "t", "c", "factual", turns[n])) for n in numbers[at : at + BATCH]]
        index.replace([], points)


def measure(index: EdgeIndex, turns: list[Vector], queries: Vector) -> tuple[float, list[float]]:
    """The share of the true nearest that was found, and each search's milliseconds."""
    starts = np.cumsum([0, *map(len, turns[:-1])])
    scores = np.maximum.reduceat(queries @ np.concatenate(turns).T, starts, axis=1)
    lowest = np.partition(scores, -NEAREST, axis=1)[:, -NEAREST] - 1e-4  # a turn that ties with the last is as good
    found, times = 0, []
    for query, own, bar in zip(queries, scores, lowest, strict=True):
        began = time.process_time()
        ids = index.search("factual", "t", "c", Veil(SEAL).query(query, "factual", None), NEAREST)
        times.append((time.process_time() - began) * 1000)
        found += sum(own[int(each, 16)] >= bar for each in ids)
    return found / NEAREST / len(queries), times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public corpora")
    parser.add_argument("--cache", type=Path, required=True, help="a file to keep the vectors in")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    options = parser.parse_args()
    turns, queries = embedded_turns(options.data, options.cache)
    queries = queries[len(queries) // 3 :]  # the shortlist was designed on the first third
    shares, size = [], veiled_size(queries.shape[1])
    with TemporaryDirectory() as root, closing(EdgeIndex(Path(root, "index"), "m", size, lambda: None)) as index:
        for had, memories in zip([0, *options.sizes], options.sizes, strict=False):
            add(index, turns, range(had, memories))
            share, times = measure(index, turns[:memories], queries)
            shares.append(share)
            took = f"p50 {percentile(times, 50):.1f} ms, p95 {percentile(times, 95):.1f} ms, first {times[0]:.0f} ms"
            print(f"{memories} memories: {share:.1%} of the nearest {NEAREST}; {took}", flush=True)
    sys.exit(int(min(shares) < 0.98))


if __name__ == "__main__":
    main()
