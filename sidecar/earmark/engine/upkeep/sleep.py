"""Puts callers to sleep one at a time, on request and on a schedule. Each step is one transaction."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.background import Background
from earmark.engine.resources.llm_gateway import LlmError, LlmGateway
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.speech_scheduler import YieldToCalls
from earmark.engine.resources.threads import Threads
from earmark.engine.upkeep import sleep_process
from earmark.settings import Settings
from earmark.store.ledger.callers import Caller
from earmark.store.store import Store
from earmark_pipelines.consent import Refused
from earmark_pipelines.notes import Cluster, Summary
from earmark_pipelines.sleep import llm_summary
from earmark_pipelines.sleep.retention import Retention

log = logging.getLogger(__name__)
LOOK_EVERY_S = 60


class Sleeper:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        threads: Threads,
        memories: Memories,
        policies: Policies,
        background: Background,
        activity: Activity,
        llm: LlmGateway | None,
        live_calls: Callable[[], list[str]],
        wake: Callable[[], None],
        yield_to_calls: YieldToCalls,
    ) -> None:
        self._settings = settings
        self._store = store
        self._threads = threads
        self._memories = memories
        self._policies = policies
        self._background = background
        self._activity = activity
        self._llm = llm
        self._live_calls = live_calls
        self._wake = wake
        self._yield_to_calls = yield_to_calls
        self._one_at_a_time = asyncio.Lock()
        self._task = asyncio.create_task(self._keep_schedule(settings.upkeep.sleep_hours * 3600))

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def sleep(self, caller_id: str, at: datetime | None = None) -> Counter[str]:
        """What changed. Nothing is deleted early because `at` is in the future."""
        now = datetime.now(UTC)
        await self._yield_to_calls()
        async with self._one_at_a_time:
            changed, caller = await self._consolidate(caller_id, at or now, now)
            if caller:
                changed["deleted"] = await self._expire(caller, min(at or now, now))
        if caller:
            self._wake()  # the index has retired and deleted points to drop
            if self._llm:
                changed["summaries_by_llm"] = await self._have_llm_write(self._llm, caller)
            self._activity.publish(Happening("slept", caller.tenant, caller.id))
        return changed

    async def _keep_schedule(self, every_s: float) -> None:
        while every_s:
            await asyncio.sleep(min(LOOK_EVERY_S, every_s))
            try:
                while caller_id := await self._threads.write(self._store.learning.claim_sleeper, every_s):
                    await self.sleep(caller_id)
            except Exception:
                log.exception("A scheduled sleep failed. The other callers' will follow.")

    def _copy(self, caller_id: str) -> tuple[Caller, sleep_process.Copy] | None:
        """Past the cache, which a night's work would otherwise empty of the callers who are likely to ring."""
        caller = self._store.caller_with_id(caller_id)
        if caller is None:
            return None
        whole = self._store.changes(caller_id, 0)
        entries = [replace(entry, views={}) for entry in whole.entries]
        return caller, (self._policies.of(caller.tenant).relations, entries, whole.imported, whole.notes)

    async def _consolidate(self, caller_id: str, at: datetime, now: datetime) -> tuple[Counter[str], Caller | None]:
        while found := await self._threads.bulk(self._copy, caller_id):
            caller, copy = found
            outcome = await self._background.run(partial(sleep_process.sleep, copy, at))
            if not await self._threads.write(self._store.notes.write, caller, outcome.notes, outcome.removed):
                continue  # something was erased meanwhile
            if at <= now and outcome.bare:
                await self._threads.write(self._store.learning.shed_vectors, caller, outcome.bare)
            kinds = Counter(type(note) for note in outcome.notes)
            changed = Counter(callers=1, summaries=kinds[Summary], clusters=kinds[Cluster] + len(outcome.removed))
            changed.update(summarised=outcome.summarised, retired=outcome.retired)
            return changed, caller
        return Counter(), None

    async def _expire(self, caller: Caller, at: datetime) -> int:
        rules = Retention(**self._settings.policy_of(caller.tenant).retention.model_dump())
        if (rules.days, rules.retired_days) == (None, None) or not (
            found := await self._threads.bulk(self._copy, caller.id)
        ):
            return 0
        doomed = await self._background.run(partial(sleep_process.expired, found[1], rules, at))
        if not doomed:
            return 0
        deleted = await self._threads.write(self._store.erasure.expire, found[0], doomed, self._live_calls())
        self._memories.evict(caller.id)
        return deleted

    async def _have_llm_write(self, llm: LlmGateway, caller: Caller) -> int:
        """The extractive summaries are stored by now, and stand if this fails."""
        intake = self._policies.of(caller.tenant).intake
        # A tenant that stores languages which redaction does not cover may have secrets in any summary.
        if intake.store_uncovered_languages or not (found := await self._threads.bulk(self._copy, caller.id)):
            return 0
        seen, (_, entries, _, notes) = found
        turns, written = {entry.record.id: entry.record for entry in entries}, 0

        async def check() -> None:
            current = await self._threads.bulk(self._store.caller_with_id, seen.id)
            if current is None or current.erased_generation > seen.generation or Refused.MEMORY in current.refused:
                raise LlmError("Some of the caller's memory was erased meanwhile.", passing=False)

        try:
            for summary in (note for note in notes if isinstance(note, Summary) and not note.written):
                messages = llm_summary.messages([turns[episode_id] for episode_id in summary.about])
                text = await self._threads.bulk(intake.sanitise, await llm.ask(messages, llm_summary.summary_in, check))
                written += await self._threads.write(
                    self._store.notes.revise, seen, summary, replace(summary, written=text)
                )
        except LlmError as error:
            log.warning("Some summaries stay extractive. %s", error)
        return written
