"""Recall, memory and start-up with 1,000 callers and with 10,000, each with 100 memories.

One caller's call is taken in and fused by a real sidecar. The rest are copies of it under their own ids and keys,
written straight to the ledger and the index. They have the vectors of what was said, which is all that these questions
search; --views adds the four others, at three times the disk and the wait. It exits 1 if a p95 grows by over half, or
if memory or start-up grows faster than the data.
"""

import argparse
import asyncio
import gc
import random
import shutil
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import update

from earmark.settings import Settings
from earmark.store.disk.folder import DataFolder
from earmark.store.index.points import Point, points_of
from earmark.store.index.veil import Veil
from earmark.store.ledger.callers import new_id
from earmark.store.ledger.records import TURN_CODEC
from earmark.store.ledger.schema import calls
from earmark.store.store import Store
from earmark_models.embedding import OnnxEmbedder
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.records import Entry
from evals.shared.load import MASTER_KEY, Sidecar, history, percentile, question, serving

CALLERS_A_BATCH = 50


async def remember_first(sidecar: Sidecar, memories: int) -> None:
    async with sidecar.client() as client:
        await client.remember("0", history(random.Random(0), memories), wait=True)


def copy_of(entry: Entry, call_id: str) -> Entry:
    turn = entry.record
    text = TURN_CODEC.dump_json(turn).decode().replace(turn.id, new_id()).replace(turn.call_id, call_id)
    return replace(entry, record=TURN_CODEC.validate_json(text))


def add_callers(path: Path, numbers: range, embedder: OnnxEmbedder, views: bool) -> None:
    with (
        closing(DataFolder(path)) as folder,
        closing(Store(folder, MASTER_KEY, embedder.model_id, embedder.dimensions)) as store,
    ):
        first = store.caller_named("default", "0")
        entries, (call,) = store.changes(first.id, 0).entries, store.calls_of(first)
        entries = entries if views else [replace(entry, views={}) for entry in entries]
        for at in range(0, len(numbers), CALLERS_A_BATCH):
            points: list[Point] = []
            for name in map(str, numbers[at : at + CALLERS_A_BATCH]):
                own_call = replace(call, call_id=new_id())
                copies = [copy_of(entry, own_call.call_id) for entry in entries]
                store.journal.add_finished("default", name, own_call, Admission(added=copies))
                caller = store.caller_named("default", name)
                veil = Veil(caller.seal)
                points += (veil.over(point) for entry in copies for point in points_of(entry, "default", caller.id))
            store.index.replace([], points)
        with store.database.write() as sql:
            sql.execute(update(calls).values(fusion_due=False))


async def recall_ms(sidecars: list[Sidecar], sizes: list[int], asked: int) -> list[dict[str, list[float]]]:
    """The sizes take turns, so that a busy moment slows both."""
    dice = random.Random(0)
    times: list[dict[str, list[float]]] = [{"first": [], "next": []} for _ in sizes]
    async with sidecars[0].client() as small, sidecars[1].client() as large:
        for callers in zip(*(dice.sample(range(size), asked) for size in sizes), strict=True):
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
    sizes, defaults = options.sizes, Settings()
    embedder = OnnxEmbedder(defaults.embedding.model, defaults.model_dir)
    with TemporaryDirectory() as root, ExitStack() as running:
        small, large = folders = [Path(root, "small"), Path(root, "large")]
        with serving(small) as sidecar:
            asyncio.run(remember_first(sidecar, options.memories))
        gc.freeze()
        began = time.perf_counter()
        add_callers(small, range(1, sizes[0]), embedder, options.views)
        add_callers(shutil.copytree(small, large), range(*sizes), embedder, options.views)
        print(f"built in {time.perf_counter() - began:.0f} s")
        sidecars = [running.enter_context(serving(folder)) for folder in folders]
        times = asyncio.run(recall_ms(sidecars, sizes, min(options.asked, sizes[0])))
        data_grew = sizes[1] / sizes[0]
        rows = [
            ("p95 of a caller's first recall, ms", [percentile(taken["first"], 95) for taken in times], 1.5),
            ("p95 of their next, ms", [percentile(taken["next"], 95) for taken in times], 1.5),
            ("start-up, s", [sidecar.start_s for sidecar in sidecars], data_grew),
            ("resident, MB", [sidecar.resident_mb() for sidecar in sidecars], data_grew),
            ("of that, not mapped files, MB", [sidecar.unmapped_mb() for sidecar in sidecars], data_grew),
        ]
        on_disk = [sum(file.stat().st_blocks for file in folder.rglob("*")) / 2048 for folder in folders]
    for label, (less, more), _ in [*rows, ("on disk, MB", on_disk, None)]:
        print(f"{label}: {less:.1f} with {sizes[0]} callers, {more:.1f} with {sizes[1]} ({more / less:.2f}x)")
    sys.exit(any(more > allowed * less for _, (less, more), allowed in rows))


if __name__ == "__main__":
    main()
