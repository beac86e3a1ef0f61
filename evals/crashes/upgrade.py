"""Kill the upgrade of a format 1 folder at evenly spaced steps, and check that the next start has lost nothing.

python -m evals crashes.upgrade --rounds 100
"""

import argparse
import hashlib
import itertools
import os
import shutil
import signal
import sqlite3
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FrameType
from typing import Any

import numpy as np
import qdrant_edge as qdrant

import earmark.store
from earmark.store.disk.folder import FORMAT, DataFolder
from earmark.store.index.points import COLLECTIONS, TEXT
from earmark.store.store import Store

FIXTURE = Path(__file__).parents[2] / "tests/sidecar/store/format-1"
MASTER_KEY, MODEL, DIMENSIONS = "0f" * 32, "Xenova/all-MiniLM-L6-v2", 384
PLAIN = np.linspace(-1, 1, DIMENSIONS, dtype=np.float32)
STORE_CODE = str(Path(earmark.store.__file__).parent)


def write_old_index(data: Path) -> None:
    """As format 1 named and marked it, with a vector that has no veil."""
    build = data / "index" / f"{hashlib.sha256(MODEL.encode()).hexdigest()[:12]}-{1:012}"
    for name in COLLECTIONS:
        config = qdrant.EdgeConfig({TEXT: qdrant.EdgeVectorParams(DIMENSIONS, qdrant.Distance.Dot)}, wal_enabled=False)
        with closing(qdrant.EdgeShard.create(str(build / name), config)) as shard:
            shard.update(qdrant.UpdateOperation.upsert_points([qdrant.Point(1, {TEXT: PLAIN.tolist()})]))
            shard.flush()
    (build / "ready").touch()
    assert has_plain_vector(data)


def open_store(folder: DataFolder) -> Store:
    return Store(folder, MASTER_KEY, MODEL, DIMENSIONS)


def upgrade(data: Path, fatal_step: int | None) -> int:
    """Gives the number of steps. A step is the first or second time that a line of the store is reached."""
    write_old_index(data)
    steps, reached = itertools.count(), {}

    def trace(frame: FrameType, *_: object) -> Callable[..., Any] | None:
        if not frame.f_code.co_filename.startswith(STORE_CODE):
            return None
        line = frame.f_code.co_filename, frame.f_lineno
        reached[line] = reached.get(line, 0) + 1
        if reached[line] <= 2 and next(steps) == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)
    open_store(DataFolder(data))
    sys.settrace(None)
    return next(steps)


def rows_of(ledger: Path) -> dict[str, list[Any]]:
    """In the tables and columns of format 1."""
    with closing(sqlite3.connect(f"{ledger.as_uri()}?immutable=1", uri=True)) as file:
        file.execute("ATTACH ? AS old", [f"{(FIXTURE / 'ledger.db').as_uri()}?immutable=1"])
        tables = "SELECT name FROM old.sqlite_master WHERE type = 'table' AND name != 'alembic_version'"
        columns = "SELECT group_concat(name) FROM pragma_table_info(?, 'old')"
        listed = {name: file.execute(columns, [name]).fetchone()[0] for (name,) in file.execute(tables).fetchall()}
        return {t: file.execute(f"SELECT {c} FROM main.{t} ORDER BY 1").fetchall() for t, c in listed.items()}


def has_plain_vector(data: Path) -> bool:
    for path in filter(Path.is_file, (data / "index").rglob("*")):
        with path.open("rb") as file:
            if PLAIN.tobytes() in file.read(2**16):  # the rest of a file of Qdrant's is a hole
                return True
    return False


def faults_in(data: Path) -> Iterator[str]:
    with closing(DataFolder(data)) as folder, closing(open_store(folder)) as store:
        for tenant in ("default", "clinic"):
            caller = store.caller_named(tenant, "ada")
            entries = [entry for entry in store.changes(caller.id, 0).entries if entry.vectors is not None]
            found = [e.record.id in store.nearest(caller, e.collection, e.vectors[0], 3) for e in entries]
            if not (found and all(found)):
                yield "the index does not find every turn"
    if rows_of(data / "ledger.db") != rows_of(FIXTURE / "ledger.db"):
        yield "the ledger's rows changed"
    if rows_of(data / "ledger.format-1.backup") != rows_of(FIXTURE / "ledger.db"):
        yield "the copy of the old ledger is not whole"
    if (data / "format").read_text().strip() != str(FORMAT):
        yield "the folder's format was not raised"
    if has_plain_vector(data):
        yield "the old index is still there"


def listed_faults(data: Path) -> list[str]:
    return list(faults_in(data))


def in_a_child(work: Callable[..., Any], *arguments: object) -> Any:
    """Forked, which saves the imports. This process never runs Qdrant, whose threads a fork would lose."""
    with ProcessPoolExecutor(1, get_context("fork")) as child:
        return child.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=10)
    rounds, faults = parser.parse_args().rounds, []
    with TemporaryDirectory() as scratch:
        steps = in_a_child(upgrade, shutil.copytree(FIXTURE, Path(scratch, "whole")), None)
        for step in (steps * (2 * number + 1) // (2 * rounds) for number in range(rounds)):
            data = shutil.copytree(FIXTURE, Path(scratch, "killed"))
            with suppress(BrokenProcessPool):
                in_a_child(upgrade, data, step)
                faults.append(f"step {step}: it was not killed")
            faults += (f"step {step}: {fault}" for fault in in_a_child(listed_faults, data))
            shutil.rmtree(data)
    print(*faults, f"{len(faults)} faults in {rounds} kills, among {steps} steps", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
