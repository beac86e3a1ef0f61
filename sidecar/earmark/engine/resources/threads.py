"""Where blocking work runs. The counts are fixed, so that no kind of work can crowd out another."""

import asyncio
import math
import os
import sys
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from earmark.engine.resources import metrics

P = ParamSpec("P")
T = TypeVar("T")
GIVING_WAY = 5
SWITCH_EVERY_S = 0.0005  # a primer gives up the GIL many times, and by default waits up to 5 ms to get it back
_running: set[asyncio.Task[Any]] = set()


def spawn(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """The event loop holds a task only weakly."""
    task = asyncio.create_task(work)
    _running.add(task)
    task.add_done_callback(_running.discard)
    return task


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere it would slow the whole process
        os.nice(GIVING_WAY)


class Pool:
    def __init__(self, name: str, threads: int, *, gives_way: bool = False) -> None:
        self._executor = ThreadPoolExecutor(threads, f"earmark-{name}", _give_way if gives_way else None)
        self._depth = metrics.DEPTH.labels(name)
        self._wait, self._work = metrics.WAIT.labels(name), metrics.WORK.labels(name)

    def __call__(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        queued = time.monotonic()

        def timed() -> T:
            began = time.monotonic()
            try:
                return work(*args, **kwargs)
            finally:
                self._wait.observe(began - queued)
                self._work.observe(time.monotonic() - began)

        submitted = self._executor.submit(timed)
        self._depth.inc()
        submitted.add_done_callback(lambda _: self._depth.dec())
        return asyncio.wrap_future(submitted)

    def close(self) -> None:
        self._executor.shutdown()


class Lanes:
    """Work waits only behind work of about its own size."""

    def __init__(self, name: str, largest: dict[str, float]) -> None:
        self._pools = [(size, Pool(f"{name}_{lane}", 1)) for lane, size in largest.items()]

    def for_size(self, size: float) -> Pool:
        return next(pool for largest, pool in self._pools if size <= largest)

    def close(self) -> None:
        for _, pool in self._pools:
            pool.close()


class Threads:
    def __init__(self, *, remote_index: bool = False) -> None:
        self.audio = Pool("audio", 1)  # voice activity and pitch
        self.prosody = Pool("prosody", 1, gives_way=True)  # the same, where no reply is waiting for it
        self.read = Pool("read", 2)  # recall: the reply's path
        self.intake = Pool("intake", 1, gives_way=True)  # a live turn, once its primer is out
        self.parse = Pool("parse", 1)  # large bodies and frames
        # The intake of a whole call, by its turns. It can't be cut into slices: a late turn may redact an early one.
        self.remember = Lanes("remember", {"short": 12, "medium": 200, "long": math.inf})
        self.bulk = Pool("bulk", 1)  # whole callers, and whole calls once stored
        self.write = Pool("write", 1)  # this process's writer of the ledger, and of an embedded index
        self.index = Pool("index", 1) if remote_index else self.write  # no turn waits behind a slow Qdrant

    def close(self) -> None:
        self.remember.close()
        for pool in (self.audio, self.prosody, self.read, self.intake, self.parse, self.bulk, self.index, self.write):
            pool.close()
