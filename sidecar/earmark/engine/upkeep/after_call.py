"""Works through the ledger's queue: fusion in a low-priority process, the index, expiry, and the LLM if any."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from earmark.engine.resources.background import Background
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.peers import Peers
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.speech_scheduler import YieldToCalls
from earmark.engine.resources.threads import Threads
from earmark.engine.upkeep import fusion_process
from earmark.engine.upkeep.index_feeder import IndexFeeder
from earmark.engine.upkeep.llm_review import LlmReview
from earmark.errors import EarmarkError
from earmark.store.calls.fusion_queue import FusionJob
from earmark.store.store import Store
from earmark_pipelines.fusion import scenes
from earmark_pipelines.records import Entry

log = logging.getLogger(__name__)
RETRY_S = 30
SLICE = 8  # entries sent at a time, so that neither stopping nor another call waits on the whole of a long one


class Fuser:
    """Has the low-priority process fuse a call's entries."""

    def __init__(self, background: Background, policies: Policies, embedding_model: str, model_dir: Path) -> None:
        self._background = background
        self._policies = policies
        self._embedding_model = embedding_model
        self._model_dir = model_dir

    async def fuse(self, job: FusionJob) -> list[Entry]:
        noise = self._policies.of(job.tenant).intake.noise
        work, fused = scenes(job.entries, job.turns), []
        try:
            for at in range(0, len(work), SLICE):
                how = (self._embedding_model, self._model_dir, noise, job.refused)
                fused += await self._background.run(partial(fusion_process.run, work[at : at + SLICE], *how))
        except Exception as error:
            log.error("Fusion failed.", exc_info=error)
            message = "The call is stored, but fusing it failed and will be tried again. The server's log says why."
            raise EarmarkError("fusion_failed", message, 500) from error
        return fused


class AfterCall:
    def __init__(
        self,
        store: Store,
        threads: Threads,
        memories: Memories,
        peers: Peers,
        fuser: Fuser,
        index: IndexFeeder,
        review: LlmReview | None,
        live_calls: Callable[[], list[str]],
        yield_to_calls: YieldToCalls,
    ) -> None:
        self._store = store
        self._threads = threads
        self._memories = memories
        self._peers = peers
        self._fuser = fuser
        self._review = review
        self._live_calls = live_calls
        self._yield_to_calls = yield_to_calls
        self.index = index
        self._fusing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # by call
        self._woken = asyncio.Event()
        self._tasks = [asyncio.create_task(self._keep_up()), asyncio.create_task(self.index.keep_up())]

    def wake(self) -> None:
        self._woken.set()
        self.index.wake()

    async def close(self) -> None:
        """What is still queued stays in the ledger for the next start."""
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        if self._review:
            await self._review.close()

    async def fuse(self, call: str) -> bool:
        """Returns once the call is fused and indexed, before any LLM reads it. False if there was nothing to do."""
        async with self._alone_with(call), self._peers.holding(f"fusion:{call}"):
            done = await self._fuse(call)
        await self.index.catch_up()
        return done

    async def sweep_withdrawals(self) -> None:
        """Returns once everything that a consent switch now refuses has been deleted from the ledger."""
        while caller := await self._threads.write(self._store.consent.sweep, self._live_calls()):
            self._memories.evict(caller.id)
            self.index.wake()

    async def expire_held(self, tenant: str | None = None) -> int:
        return await self._threads.write(self._store.erasure.expire_held, self._live_calls(), tenant)

    async def due(self, caller_id: str | None = None, tenant: str | None = None) -> list[str]:
        fused = False if self._review else None  # a call that waits only for the LLM is the review's to finish
        return await self._threads.bulk(self._store.fusion.due, self._live_calls(), caller_id, tenant, fused=fused)

    def _alone_with(self, call: str) -> asyncio.Lock:
        return self._fusing.setdefault(call, asyncio.Lock())

    async def _keep_up(self) -> None:
        while True:
            self._woken.clear()
            try:
                if self._peers.in_touch:  # the heartbeat has said why not, and wakes this when it is back
                    await self._work_through()
            except Exception:
                log.exception("After-call work failed, and will be tried again.")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), RETRY_S)

    async def _work_through(self) -> None:
        await self.sweep_withdrawals()
        await self.expire_held()
        await self._threads.write(self._store.open_calls.expire)
        for call in await self.due():
            await self._yield_to_calls()
            try:
                await self._fuse_unless_taken(call)
            except EarmarkError as error:  # a failed fusion has been logged
                if error.code == "storage_unavailable":  # the other calls would fare no better
                    raise
            except Exception:
                log.exception("Call %s could not be fused. The others go on.", call)
        if self._review:
            await self._review.start_due()

    async def _fuse_unless_taken(self, call: str) -> None:
        async with self._alone_with(call), self._peers.attempt(f"fusion:{call}") as ours:
            if ours:
                await self._fuse(call)
                self.index.wake()

    async def _fuse(self, call: str) -> bool:
        done = False
        while not done and (job := await self._threads.bulk(self._store.fusion.take, call)):
            if self._review and not job.entries:
                break  # only its review is left
            fused = await self._fuser.fuse(job)
            done = await self._threads.write(self._store.fusion.finish, job, fused, review_due=bool(self._review))
        if done and self._review:
            self.wake()
        return done
