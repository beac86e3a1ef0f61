"""Has the LLM read calls that are already fused and indexed. Nothing else ever waits for it."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from earmark.engine.resources.llm_gateway import LlmError, LlmGateway
from earmark.engine.resources.peers import Peers
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.threads import Threads
from earmark.store.calls.fusion_queue import REVIEW_LEASE, FusionQueue, ReviewJob
from earmark_pipelines.factual.reading.llm_facts import proposals_in, reviewed
from earmark_pipelines.factual.reading.llm_prompt import batches, messages
from earmark_pipelines.records import Entry
from earmark_pipelines.redaction import LANGUAGES

log = logging.getLogger(__name__)
CALLS_AT_ONCE = 4


class CallChangedError(Exception):
    """The call was forgotten, moved, added to or reopened."""


class LlmReview:
    def __init__(
        self,
        gateway: LlmGateway,
        queue: FusionQueue,
        threads: Threads,
        policies: Policies,
        peers: Peers,
        live_calls: Callable[[], list[str]],
        wake: Callable[[], None],
    ) -> None:
        self._gateway = gateway
        self._queue = queue
        self._threads = threads
        self._policies = policies
        self._peers = peers
        self._live_calls = live_calls
        self._wake = wake
        self._tasks: dict[str, asyncio.Task[None]] = {}

    async def start_due(self) -> None:
        """Calls that find no room stay in the ledger, and each review that ends wakes the loop for them."""
        if len(self._tasks) < CALLS_AT_ONCE:
            waiting = await self._threads.bulk(self._queue.due, {*self._live_calls(), *self._tasks}, fused=True)
            for call in waiting[: CALLS_AT_ONCE - len(self._tasks)]:
                self._tasks[call] = asyncio.create_task(self._run(call))

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _run(self, call: str) -> None:
        try:
            async with self._peers.attempt(REVIEW_LEASE + call) as ours:
                if ours and (job := await self._threads.bulk(self._queue.take_for_review, call)):
                    await self._review(job)
            if ours:
                self._wake()
        except CallChangedError:
            log.info("Call %s changed while the LLM had it, so nothing that it answered is kept.", call)
            self._wake()
        except Exception:
            log.exception("The LLM's review of call %s could not be stored, and will be tried again.", call)
        finally:
            del self._tasks[call]

    async def _review(self, job: ReviewJob) -> None:
        entries: list[Entry] = []
        cause = None
        try:
            entries = await self._read(job)
        except LlmError as error:
            cause = str(error)
            log.warning("Call %s keeps its local facts only. %s", job.call, cause)
        if not await self._threads.write(self._queue.finish_review, job, entries, cause):
            raise CallChangedError

    async def _read(self, job: ReviewJob) -> list[Entry]:
        if job.language not in LANGUAGES:
            raise LlmError("The call was not sent to the LLM, because redaction does not cover its language.")
        relations = self._policies.of(job.tenant).relations
        stored = {entry.record.id: entry for entry in job.entries}
        entries = []
        for batch in batches(entry.record for entry in job.entries):
            proposals = await self._gateway.ask(messages(batch, relations), proposals_in, partial(self._check, job))
            turns = await self._threads.bulk(reviewed, batch, proposals, relations)
            entries += [replace(stored[turn.id], record=turn) for turn in turns]
        return entries

    async def _check(self, job: ReviewJob) -> None:
        """Words that were forgotten while they waited for a retry or the throttle must not go out."""
        if job.call in self._live_calls() or not await self._threads.bulk(self._queue.is_current, job):
            raise CallChangedError
