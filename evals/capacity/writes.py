"""Writes a second from one sidecar's writer and from two, on one PostgreSQL, and how often they wait for a lock.

.ci/with-postgres python -m evals capacity.writes

Each writer is a process with a store and callers of its own, and no models. It makes the writes of one whole call
after another. --round-trip-ms holds each statement back, as a network would: without it, the cores are the limit.
It exits 1 if a writer was ever seen waiting.
"""

import argparse
import multiprocessing
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psycopg
from sqlalchemy import event

from earmark.settings import Fleet
from earmark.store.disk.folder import DataFolder
from earmark.store.ledger.callers import new_id
from earmark.store.store import Store
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.records import Call, Entry, Turn
from support.postgres import MASTER_KEY, SERVER, new_database

VECTOR = np.ones((1, 384), np.float32)
TURNS = 4
SAMPLE_S = 0.01
WAITING = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' "
WAITING += "AND wait_event != 'extend'"  # that is for a table's file to grow


@contextmanager
def opened(url: str) -> Iterator[Store]:
    with (
        TemporaryDirectory() as path,
        closing(DataFolder(Path(path))) as folder,
        closing(Store(folder, MASTER_KEY, "none", VECTOR.size, Fleet(postgres_url=url))) as store,
    ):
        yield store


def one_call(store: Store) -> int:
    """Gives the number of its writes."""
    now, call_id = datetime.now(UTC), new_id()
    call = store.journal.open("default", None, Call(call_id=call_id, started_at=now), 60).id
    store.open_calls.opened(call_id, call, 60)
    store.journal.move(call, new_id())
    for at in range(TURNS):
        turn = Turn(
            id=new_id(), call_id=call_id, turn_id=str(at), position=at, speaker="caller", text="Hi", said_at=now
        )
        store.journal.append(call, Admission(added=[Entry(turn, VECTOR)]), 60)
    store.open_calls.closed(call_id, call, may_reopen=False)
    job = store.fusion.take(call)
    store.fusion.finish(job, [Entry(entry.record, VECTOR, fused=True) for entry in job.entries])
    store.feed_index()
    return TURNS + 6


def write(url: str, seconds: float, round_trip_ms: float, ready: "multiprocessing.synchronize.Barrier") -> float:
    with opened(url) as store:
        one_call(store)
        if round_trip_ms:
            event.listen(
                store.database._backend.engine, "before_cursor_execute", lambda *_: time.sleep(round_trip_ms / 1e3)
            )
        ready.wait()
        began, writes = time.perf_counter(), 0
        while (took := time.perf_counter() - began) < seconds:
            writes += one_call(store)
        return writes / took


def measure(writers: int, seconds: float, round_trip_ms: float) -> tuple[float, float]:
    """Writes a second, and the share of its time that a writer waited for a lock."""
    context = multiprocessing.get_context("spawn")
    with new_database() as url, context.Manager() as manager, ProcessPoolExecutor(writers, context) as pool:
        with opened(url) as store:
            store.api_keys.set_default("key")
        ready, waiting = manager.Barrier(writers + 1, timeout=120), []
        rates = [pool.submit(write, url, seconds, round_trip_ms, ready) for _ in range(writers)]
        with psycopg.connect(url, autocommit=True) as watcher:
            ready.wait()
            while wait(rates, SAMPLE_S).not_done:
                waiting.append(watcher.execute(WAITING).fetchone()[0])
        return sum(rate.result() for rate in rates), float(np.mean(waiting)) / writers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--writers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seconds", type=float, default=8)
    parser.add_argument("--round-trip-ms", type=float, default=1)
    options, waited = parser.parse_args(), False
    if not SERVER:
        parser.error("run it under .ci/with-postgres, or set EARMARK_TEST_POSTGRES to a server's URL")
    for writers in options.writers:
        rate, waiting = measure(writers, options.seconds, options.round_trip_ms)
        print(f"{writers} writing: {rate:.0f} writes a second, {waiting:.1%} of their time waiting for locks")
        waited |= waiting > 0
    sys.exit(waited)


if __name__ == "__main__":
    main()
