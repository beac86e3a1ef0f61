"""Feeds the index from the ledger's outbox: one sidecar at a time, and never in the way of fusion."""

import asyncio
import logging
from contextlib import suppress

from earmark.engine.resources import metrics
from earmark.engine.resources.peers import POLL_S, Peers
from earmark.engine.resources.threads import Pool
from earmark.store.index.embedded import IndexUnavailableError
from earmark.store.store import Store

log = logging.getLogger(__name__)
RETRY_S = 3


class IndexFeeder:
    def __init__(self, store: Store, thread: Pool, peers: Peers) -> None:
        self._store = store
        self._thread = thread
        self._peers = peers
        self._one_at_a_time = asyncio.Lock()
        self._woken = asyncio.Event()
        self._failing = False

    def wake(self) -> None:
        self._woken.set()

    async def catch_up(self) -> None:
        """Returns once the index has all that is in the ledger now, or at once while it is failing."""
        if self._failing:
            self.wake()
        else:
            await self._feed()

    async def keep_up(self) -> None:
        while True:
            self._woken.clear()
            try:
                if self._peers.in_touch:  # the heartbeat has said why not, and wakes this when it is back
                    await self._feed()
            except Exception:
                log.exception("Feeding the index failed, and will be tried again.")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), RETRY_S)

    async def _feed(self) -> None:
        try:
            async with self._one_at_a_time:
                while await self._thread(self._store.index_is_behind):
                    async with self._peers.attempt("index") as ours:
                        while ours and await self._thread(self._store.feed_index):
                            pass
                    if ours:
                        break
                    await asyncio.sleep(POLL_S)
            if self._failing:
                log.info("The index is up to date again.")
            self._failing = False
        except IndexUnavailableError as error:
            if not self._failing:
                log.warning("%s", error)
            self._failing = True
        metrics.UP.labels("index").set(not self._failing)
