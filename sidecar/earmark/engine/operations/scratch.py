"""Callers who are lent for a piece of work, and forgotten after it however it ends."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from earmark.engine.operations.verbs import Verbs
from earmark.engine.resources.peers import Peers
from earmark.engine.resources.threads import Threads, spawn
from earmark.store.ledger import scratch
from earmark.store.ledger.callers import new_id
from earmark.store.ledger.database import Database
from earmark.wire.verbs import Forget

log = logging.getLogger(__name__)
LOOK_EVERY_S = 60


class ScratchCallers:
    def __init__(self, database: Database, threads: Threads, peers: Peers, verbs: Verbs) -> None:
        self._database = database
        self._threads = threads
        self._peers = peers
        self._verbs = verbs
        self._lent: set[str] = set()
        self._task = asyncio.create_task(self._keep_clearing())

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    @asynccontextmanager
    async def lend(self, tenant: str, purpose: str) -> AsyncIterator[str]:
        name = f"{purpose}-{new_id()}"
        self._lent.add(name)
        try:
            async with self._peers.holding(scratch.PREFIX + name):
                await self._threads.write(scratch.note, self._database, tenant, name)
                yield name
        finally:
            self._lent.discard(name)
            await asyncio.shield(spawn(self._forget(tenant, name)))

    async def _forget(self, tenant: str, name: str) -> None:
        await self._verbs.forget(tenant, Forget(caller=name))
        await self._threads.write(scratch.drop, self._database, name)

    async def _keep_clearing(self) -> None:
        """Not only at the start: in a fleet, the sidecar that crashed may never come back."""
        while True:
            try:
                if self._peers.in_touch:
                    await self._clear_abandoned()
            except Exception:
                log.exception("A scratch caller could not be forgotten, and will be tried again.")
            await asyncio.sleep(LOOK_EVERY_S)

    async def _clear_abandoned(self) -> None:
        for tenant, name in await self._threads.bulk(scratch.noted, self._database):
            if name not in self._lent:
                async with self._peers.attempt(scratch.PREFIX + name) as abandoned:
                    if abandoned:
                        await self._forget(tenant, name)
