"""After an upgrade, has the new analyser read what an earlier one read, a few turns at a time, behind live calls."""

import asyncio
import logging
from collections.abc import Callable

from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.peers import Peers
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.speech_scheduler import YieldToCalls
from earmark.engine.resources.text_models import load_analyser
from earmark.engine.resources.threads import Threads
from earmark.store.calls import rereading
from earmark.store.store import Store
from earmark_pipelines.factual.reading.rereading import ruled_on
from earmark_pipelines.intake.cleaning import Reread, read_some
from earmark_pipelines.intake.so_far import Unkept
from earmark_pipelines.language.pack import packs

log = logging.getLogger(__name__)
RETRY_S, AFTER_A_CLASH_S = 30, 1


class Rereader:
    def __init__(
        self,
        store: Store,
        threads: Threads,
        memories: Memories,
        policies: Policies,
        peers: Peers,
        changed: Callable[[], None],
        yield_to_calls: YieldToCalls,
    ) -> None:
        self._store = store
        self._threads = threads
        self._memories = memories
        self._policies = policies
        self._peers = peers
        self._changed = changed
        self._yield_to_calls = yield_to_calls
        self._task = asyncio.create_task(self._run())

    async def close(self) -> None:
        """The next start goes on from the call that it had reached."""
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(self) -> None:
        while True:
            try:
                if self._peers.in_touch:
                    async with self._peers.attempt("rereading") as ours:
                        if ours:
                            return await self._read_all()
            except Exception:
                log.exception("Stored calls could not be read again, and will be tried again.")
            await asyncio.sleep(RETRY_S)

    async def _read_all(self) -> None:
        store, threads, version = self._store, self._threads, load_analyser().version
        turns = secrets = 0
        unkept = Unkept()
        while call := await threads.bulk(rereading.next_call, store, version):
            await self._yield_to_calls()
            read = await threads.bulk(self._read_some, call, unkept)
            if not read.entries:
                unkept = Unkept()
                await threads.write(rereading.move_past, store, version, call.id)
            elif await threads.write(rereading.keep, store, call, read.entries, read.cleaned):
                turns, secrets, unkept = turns + len(read.entries), secrets + read.secrets, read.unkept
                self._changed()
            else:
                await asyncio.sleep(AFTER_A_CLASH_S)
        await threads.write(rereading.move_past, store, version, rereading.EVERY_CALL)
        if turns:
            log.info("The analyser has read %d stored turns again, and removed %d secrets from them.", turns, secrets)

    def _read_some(self, call: rereading.StoredCall, unkept: Unkept) -> Reread:
        intake = self._policies.of(call.caller.tenant).intake
        turns = [entry.record for entry in call.entries]
        if call.language not in packs() or all(turn.tool or intake.extractor.has_read(turn) for turn in turns):
            return Reread()
        with self._memories.of(call.caller) as memory:
            ruled = ruled_on(memory.claims, memory.relations)
        return read_some(call.entries, call.language, intake, ruled, unkept)
