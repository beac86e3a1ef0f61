"""Gives each call to its caller's worker, and replaces a worker that dies."""

import asyncio
import logging
import os
import signal
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypeVar

from prometheus_client.samples import Sample

from earmark.engine.live.desk import Desk
from earmark.engine.live.ends import Assignment, Front, Work
from earmark.engine.resources import metrics
from earmark.engine.resources.activity import Activity
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.threads import Pool, spawn
from earmark.engine.workers.link import Link, worker_lost
from earmark.engine.workers.nursery import Nursery
from earmark.engine.workers.worker import SIDECAR, WORKER, Worker
from earmark.errors import EarmarkError
from earmark.store.store import Store

log = logging.getLogger(__name__)
T = TypeVar("T")
CHECK_EVERY_S, HUNG_AFTER_S = 5, 20
RETRY_AFTER_S = 1


class Workers(Protocol):
    async def start(self) -> None: ...

    def assign(self, connection_id: str, assigned: Assignment, front: Front) -> tuple[Work, Callable[[], None]]: ...

    async def drop_drafts(self, tenant: str | None) -> None:
        """Returns once nothing that was prepared before can be told."""

    async def samples(self) -> list[Sample]: ...

    async def close(self) -> None: ...


class NoWorkers:
    """Calls are worked on in this process, with its cache and its metrics."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def start(self) -> None:
        pass

    async def close(self) -> None:
        pass

    def assign(self, connection_id: str, assigned: Assignment, front: Front) -> tuple[Work, Callable[[], None]]:
        return self._desk.take(connection_id, assigned, front), partial(self._desk.calls.__delitem__, connection_id)

    async def drop_drafts(self, tenant: str | None) -> None:
        self._desk.drop_drafts(tenant)

    async def samples(self) -> list[Sample]:
        return []


@dataclass(slots=True)
class _Running:
    link: Link
    worker: Worker
    pid: int
    fronts: dict[str, Front] = field(default_factory=dict)

    async def answer(self, asked: Awaitable[T]) -> T:
        """A worker that does not answer is killed, so it can't act on what it has missed."""
        try:
            return await asyncio.wait_for(asked, HUNG_AFTER_S)
        except TimeoutError:
            log.error("A worker has not answered for %d s, and is being killed.", HUNG_AFTER_S)
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            self.link.close()
            raise worker_lost() from None


class _ForWorkers:
    def __init__(self, store: Store, memories: Memories, activity: Activity) -> None:
        self._store = store
        self.searching = Pool("search", 2)
        self.publish, self.evict = activity.publish, memories.evict

    async def search(self, *arguments: Any) -> list[str]:
        return await self.searching(self._store.index.search, *arguments)


class WorkerProcesses:
    def __init__(self, count: int, nursery: Nursery, store: Store, memories: Memories, activity: Activity) -> None:
        self._nursery = nursery
        self._admittance = store.admit_others()
        self._served = _ForWorkers(store, memories, activity)
        self._running: list[_Running | None] = [None] * count
        self._chores: list[asyncio.Task[None]] = []
        self._loop = asyncio.get_running_loop()
        memories.on_evict = self._evict

    async def start(self) -> None:
        for place in range(len(self._running)):
            self._chores.append(spawn(self._keep_filled(place, await self._fill(place))))
        self._chores.append(spawn(self._look_for_hung()))

    async def close(self) -> None:
        for chore in self._chores:
            chore.cancel()
        await asyncio.gather(*self._chores, return_exceptions=True)
        for running in filter(None, self._running):
            running.link.close()
        self._served.searching.close()

    def assign(self, connection_id: str, assigned: Assignment, front: Front) -> tuple[Work, Callable[[], None]]:
        """A caller's calls go to one worker, which has their memory cached. Another stands in while it is replaced."""
        if not (alive := list(filter(None, self._running))):
            raise worker_lost()
        shard = zlib.crc32((assigned.start.caller or assigned.call.call.phone or connection_id).encode())
        running = self._running[shard % len(self._running)] or alive[shard % len(alive)]
        running.fronts[connection_id] = running.link.objects[connection_id] = front
        running.worker.take(connection_id, assigned)

        def let_go() -> None:
            del running.fronts[connection_id], running.link.objects[connection_id]
            running.worker.let_go(connection_id)

        return running.link.to(connection_id, Work), let_go

    def _evict(self, caller_id: str) -> None:
        """Any thread may call it."""
        for running in filter(None, self._running):
            self._loop.call_soon_threadsafe(running.worker.evict, caller_id)

    async def drop_drafts(self, tenant: str | None) -> None:
        await self._ask_all(lambda worker: worker.drop_drafts(tenant))

    async def samples(self) -> list[Sample]:
        return [sample for some in await self._ask_all(lambda worker: worker.samples()) for sample in some]

    async def _ask_all(self, ask: Callable[[Worker], Awaitable[T]]) -> list[T]:
        answers = []
        for running, answer in [(running, ask(running.worker)) for running in filter(None, self._running)]:
            with suppress(EarmarkError):  # it has died
                answers.append(await running.answer(answer))
        return answers

    async def _look_for_hung(self) -> None:
        while True:
            await asyncio.sleep(CHECK_EVERY_S)
            await self.samples()

    async def _fill(self, place: int) -> asyncio.Task[None]:
        """Gives the task that ends with the worker."""
        link = await Link.over(self._nursery.new_worker())
        link.objects[SIDECAR] = self._served
        serving, worker = spawn(link.serve()), link.to(WORKER, Worker)
        try:
            running = _Running(link, worker, await worker.process_id())
            await running.answer(worker.open_ledger(self._admittance))
        except EarmarkError as error:
            link.close()
            message = "A worker process could not be started. The log says why, and `workers = 1` does without them."
            raise EarmarkError("worker_lost", message, 503) from error
        self._running[place] = running
        return serving

    async def _keep_filled(self, place: int, serving: asyncio.Task[None]) -> None:
        while True:
            await asyncio.wait([serving])
            if dead := self._running[place]:
                self._running[place] = None
                log.error("A worker died. Its %d calls are closed for their hosts to reopen.", len(dead.fronts))
                metrics.WORKER_DEATHS.inc()
                for front in list(dead.fronts.values()):
                    front.fail(worker_lost())
            try:
                serving = await self._fill(place)
            except (EarmarkError, OSError):
                log.exception("A worker could not be started, and will be tried again.")
                await asyncio.sleep(RETRY_AFTER_S)
