"""Recall, memory and start-up with 1,000 callers and with 10,000, each with 100 memories.

One caller's call is taken in and fused by a real sidecar. Those who are asked, spread evenly among the rest, are
copies of it under their own ids and keys, written straight to the ledger and the index. The rest are only in the index.
They have the vectors of what was said, which is all that these questions search; --views adds the four others. Then a
process with only the index searches caller after caller. It exits 1 if a sidecar takes over 1.5 GB, or if a p95 or the
start-up grows by over half.
"""

import argparse
import asyncio
import gc
import random
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from sqlalchemy import update

from earmark.settings import Settings
from earmark.store.disk.folder import INDEX_FOLDER, DataFolder
from earmark.store.index.embedded import EdgeIndex
from earmark.store.index.points import COLLECTIONS, Point, points_of, veiled_size
from earmark.store.index.veil import Veil
from earmark.store.ledger.callers import Caller, new_id
from earmark.store.ledger.records import TURN_CODEC
from earmark.store.ledger.schema import calls
from earmark.store.store import Store
from earmark_models.embedding import OnnxEmbedder
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.records import Entry
from evals.shared.load import MASTER_KEY, Sidecar, history, percentile, question, serving

CALLERS_A_BATCH = 64
MOST_MB = 1536


async def remember_first(sidecar: Sidecar, memories: int) -> None:
    async with sidecar.client() as client:
        await client.remember("0", history(random.Random(0), memories), wait=True)


def copy_of(entry: Entry, call_id: str) -> Entry:
    turn = entry.record
    text = TURN_CODEC.dump_json(turn).decode().replace(turn.id, new_id()).replace(turn.call_id, call_id)
    return replace(entry, record=TURN_CODEC.validate_json(text))


def spread(size: int, asked: int) -> list[int]:
    return [at * size // asked for at in range(asked)]


def add_callers(path: Path, size: int, asked: int, embedder: OnnxEmbedder, views: bool) -> None:
    with (
        closing(DataFolder(path)) as folder,
        closing(Store(folder, MASTER_KEY, embedder.model_id, embedder.dimensions)) as store,
    ):
        first, real = store.caller_named("default", "0"), set(spread(size, asked))
        entries, (call,) = store.changes(first.id, 0).entries, store.calls_of(first)
        entries = entries if views else [replace(entry, views={}) for entry in entries]

        def veiled(own: list[Entry], caller: Caller) -> list[Point]:
            veil = Veil(caller.seal)
            return [veil.over(point) for entry in own for point in points_of(entry, "default", caller.id)]

        model = veiled(entries, first)
        for at in range(1, size, CALLERS_A_BATCH):
            points: list[Point] = []
            for number in range(at, min(size, at + CALLERS_A_BATCH)):
                if number in real:
                    own_call = replace(call, call_id=new_id())
                    copies = [copy_of(entry, own_call.call_id) for entry in entries]
                    store.journal.add_finished("default", str(number), own_call, Admission(added=copies))
                    points += veiled(copies, store.caller_named("default", str(number)))
                else:
                    points += (replace(point, id=new_id(), caller=str(number)) for point in model)
            store.index.replace([], points)
        with store.database.write() as sql:
            sql.execute(update(calls).values(fusion_due=False))


def most_growth_mb(path: Path, model_id: str, dimensions: int, callers: int) -> float:
    """Of resident memory, while so many callers are searched in both collections."""
    process, query = psutil.Process(), np.ones(veiled_size(dimensions), np.float32)
    before, most = process.memory_info().rss, 0
    with closing(EdgeIndex(path / INDEX_FOLDER, model_id, len(query), sys.exit)) as index:
        for caller in range(callers):
            for name in COLLECTIONS:
                index.search(name, "default", str(caller), query, 24)
            most = max(most, process.memory_info().rss)
    return (most - before) / 2**20


async def recall_ms(sidecars: list[Sidecar], sizes: list[int], asked: int) -> list[dict[str, list[float]]]:
    """The sizes take turns, so that a busy moment slows both."""
    dice = random.Random(0)
    times: list[dict[str, list[float]]] = [{"first": [], "next": []} for _ in sizes]
    async with sidecars[0].client() as small, sidecars[1].client() as large:
        for callers in zip(*(dice.sample(spread(size, asked), asked) for size in sizes), strict=True):
            for which in ("first", "next"):
                query = question(dice)
                for client, caller, taken in zip((small, large), callers, times, strict=True):
                    began = time.perf_counter()
                    if not (await client.recall(str(caller), query)).memories:
                        sys.exit(f"Nothing was recalled for {query!r}.")
                    taken[which].append((time.perf_counter() - began) * 1000)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 10_000])
    parser.add_argument("--memories", type=int, default=100)
    parser.add_argument("--asked", type=int, default=300, help="callers, each of whom is recalled twice")
    parser.add_argument("--views", action="store_true")
    options = parser.parse_args()
    sizes, asked, defaults = options.sizes, min(options.asked, *options.sizes), Settings()
    embedder = OnnxEmbedder(defaults.embedding.model, defaults.model_dir)
    with TemporaryDirectory() as root, ExitStack() as running:
        small, large = folders = [Path(root, "small"), Path(root, "large")]
        with serving(small) as sidecar:
            asyncio.run(remember_first(sidecar, options.memories))
        gc.freeze()
        began = time.perf_counter()
        shutil.copytree(small, large, ignore=shutil.ignore_patterns(INDEX_FOLDER))
        for folder, size in zip(folders, sizes, strict=True):
            add_callers(folder, size, asked, embedder, options.views)
        print(f"built in {time.perf_counter() - began:.0f} s")
        sidecars = [running.enter_context(serving(folder)) for folder in folders]
        times = asyncio.run(recall_ms(sidecars, sizes, asked))
        timed = {
            "p95 of a caller's first recall, ms": [percentile(taken["first"], 95) for taken in times],
            "p95 of their next, ms": [percentile(taken["next"], 95) for taken in times],
            "start-up, s": [sidecar.start_s for sidecar in sidecars],
        }
        resident = [sidecar.resident_mb() for sidecar in sidecars]
        rows = timed | {"resident, MB": resident, "of that, not mapped files, MB": [s.unmapped_mb() for s in sidecars]}
        running.close()
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as afresh:
            models = [embedder.model_id] * 2, [embedder.dimensions] * 2
            rows["the index alone, searched for all, MB"] = list(afresh.map(most_growth_mb, folders, *models, sizes))
        rows["on disk, MB"] = [sum(file.stat().st_blocks for file in folder.rglob("*")) / 2048 for folder in folders]
    for label, (less, more) in rows.items():
        print(f"{label}: {less:.1f} with {sizes[0]} callers, {more:.1f} with {sizes[1]} ({more / less:.2f}x)")
    sys.exit(max(resident) > MOST_MB or any(more > 1.5 * less for less, more in timed.values()))


if __name__ == "__main__":
    main()
