"""One worker process. It writes to the ledger itself, and asks the sidecar's own process to search the index."""

import asyncio
import os
import socket
from dataclasses import dataclass
from typing import Any, Protocol, cast

from prometheus_client.samples import Sample

from earmark.engine.live.desk import Desk
from earmark.engine.live.ends import Assignment, Front
from earmark.engine.resources import metrics
from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.threads import Threads
from earmark.engine.workers.link import Link
from earmark.errors import EarmarkError
from earmark.settings import Settings
from earmark.store.index.embedded import Index, IndexUnavailableError
from earmark.store.store import Admittance, Store
from earmark_models.sound.voice_activity import Silero
from earmark_pipelines.ports import Embedder

WORKER, SIDECAR = "worker", "sidecar"  # addresses on the link, beside each call's connection id
SEARCH_WITHIN_S = 0.15  # a primer is better made from the working set's sketches than late


class Sidecar(Protocol):
    def publish(self, happening: Happening) -> None: ...

    def evict(self, caller_id: str) -> None:
        """From the cache of every process."""

    async def search(self, *arguments: Any) -> list[str]:
        """As `Index.search`."""


@dataclass(frozen=True, slots=True)
class Models:
    embedder: Embedder
    policies: Policies
    silero: Silero


class Worker:
    def __init__(self, settings: Settings, models: Models, link: Link) -> None:
        self._settings, self._models, self._link = settings, models, link
        self.activity = Activity()

    async def process_id(self) -> int:
        return os.getpid()

    async def open_ledger(self, admittance: Admittance) -> None:
        settings, models, sidecar = self._settings, self._models, self._link.to(SIDECAR, Sidecar)
        store = Store.beside(admittance, cast(Index, _SidecarsIndex(sidecar)))
        self._memories = Memories(store, models.embedder, models.policies, settings.limits.cache_mb * 2**20)
        self._desk = Desk(settings, store, Threads(), self._memories, self.activity, models.silero)
        loop = asyncio.get_running_loop()
        self._memories.on_evict = lambda caller_id: loop.call_soon_threadsafe(sidecar.evict, caller_id)

    def take(self, connection_id: str, assigned: Assignment) -> None:
        front = self._link.to(connection_id, Front)
        self._link.objects[connection_id] = self._desk.take(connection_id, assigned, front)

    def let_go(self, connection_id: str) -> None:
        del self._link.objects[connection_id], self._desk.calls[connection_id]

    def evict(self, caller_id: str) -> None:
        self._memories.evict_here(caller_id)

    async def drop_drafts(self, tenant: str | None) -> None:
        self._desk.drop_drafts(tenant)

    async def samples(self) -> list[Sample]:
        return metrics.of_queues()


class _SidecarsIndex:
    """Only one process can open an embedded index. Recall searches it from its threads."""

    def __init__(self, sidecar: Sidecar) -> None:
        self._sidecar = sidecar
        self._loop = asyncio.get_running_loop()

    def search(self, *arguments: Any) -> list[str]:
        async def ask() -> list[str]:
            return await self._sidecar.search(*arguments)

        try:
            return asyncio.run_coroutine_threadsafe(ask(), self._loop).result(SEARCH_WITHIN_S)
        except TimeoutError:
            raise IndexUnavailableError("it is busy") from None
        except EarmarkError as error:
            raise IndexUnavailableError(error.code) from None


async def work(settings: Settings, models: Models, connected: socket.socket) -> None:
    """Until the sidecar goes."""
    link = await Link.over(connected)
    worker = link.objects[WORKER] = Worker(settings, models, link)
    with worker.activity.watched_by(link.to(SIDECAR, Sidecar).publish):
        await link.serve()
