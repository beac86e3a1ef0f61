"""Takes what was erased out of the files too: SQLite's write-ahead log, and the embedded index."""

import asyncio
import logging
import time

from earmark.engine.resources.speech_scheduler import YieldToCalls
from earmark.engine.resources.threads import Threads
from earmark.store.index.embedded import EdgeIndex
from earmark.store.index.rebuilding import fill_draft
from earmark.store.privacy import audit
from earmark.store.store import Store

log = logging.getLogger(__name__)
LOOK_EVERY_S = 5
RETRY_S = 30


class Scrubber:
    """What it owes is written in the files themselves, so a crash forgets none of it."""

    def __init__(self, store: Store, threads: Threads, scrub_s: float, yield_to_calls: YieldToCalls) -> None:
        self._store = store
        self._threads = threads
        self._scrub_s = scrub_s
        self._yield_to_calls = yield_to_calls
        self._look_every_s = min(LOOK_EVERY_S, self._scrub_s / 4)
        self._log_scrubbed_at: int | None = None  # the audit log's length then
        self._one_at_a_time = asyncio.Lock()
        self._task = asyncio.create_task(self._keep_up())

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def rebuild(self, index: EdgeIndex) -> int:
        """Gives the number of records. Live turns are written between its batches, and get half the time at least."""
        write, count, after = self._threads.write, 0, None
        async with self._one_at_a_time:
            try:
                await write(index.begin_rebuild)
                while True:
                    await self._yield_to_calls()
                    began = time.monotonic()
                    if not (copied := await write(fill_draft, self._store, index, after)):
                        break
                    count, after = count + len(copied), copied[-1]
                    await asyncio.sleep(time.monotonic() - began)
                await write(index.finish_rebuild)
            finally:
                await write(index.abandon_rebuild)
                await self._threads.bulk(index.remove_old)
        return count

    async def _keep_up(self) -> None:
        while True:
            wait_s = self._look_every_s
            try:
                await self._threads.write(self._scrub_log)
                if isinstance(index := self._store.index, EdgeIndex) and await self._threads.bulk(self._is_due, index):
                    await self.rebuild(index)
            except Exception as error:
                log.error("A scrub failed, and will be tried again.", exc_info=error)
                wait_s = min(RETRY_S, self._scrub_s)
            await asyncio.sleep(wait_s)

    def _scrub_log(self) -> None:
        """An erasure does this itself, unless a reader, a full disk or a crash prevents it."""
        with self._store.database.read() as sql:
            length = audit.length(sql)
        if length != self._log_scrubbed_at and self._store.database.scrub():
            self._log_scrubbed_at = length

    def _is_due(self, index: EdgeIndex) -> bool:
        since = index.unscrubbed_since()
        overdue = since is not None and time.time() - since >= self._scrub_s - 2 * self._look_every_s
        return (overdue or not index.is_usable) and not self._one_at_a_time.locked()
