"""One call's searches of its caller's memory."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from earmark.engine.answers import views
from earmark.engine.live.audio.sound import Sound
from earmark.engine.live.turn_primer import turn_primer
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.threads import Threads
from earmark.errors import EarmarkError
from earmark.store.calls.journal import OpenCall
from earmark.store.ledger.callers import Caller
from earmark.store.store import Store
from earmark.wire.live import PrimerEvent
from earmark_pipelines.consent import Refused
from earmark_pipelines.ports import Vector
from earmark_pipelines.recall.primer import Primer, opening_primer
from earmark_pipelines.recall.search.query import Query

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Primed:
    event: PrimerEvent
    primer: Primer = field(default_factory=Primer)
    caller: Caller | None = None  # only if they are verified
    names: Sequence[str] = ()

    @property
    def failed(self) -> bool:
        return self.event.withheld == "recall_failed"


@dataclass(frozen=True, slots=True)
class _Fetched:
    turn: int
    heard: str
    caller_id: str
    query: Query


class Primers:
    """Whose call it is comes from the ledger each time, so a forget or an `identify` counts at once."""

    def __init__(
        self, call: OpenCall, max_tokens: int | None, store: Store, threads: Threads, memories: Memories
    ) -> None:
        self._call = call
        self._max_tokens = max_tokens
        self._store = store
        self._threads = threads
        self._memories = memories
        self._fetched: _Fetched | None = None

    @property
    def embedded(self) -> dict[str, Vector]:
        """The latest words and their vector, which intake need not make again."""
        return {self._fetched.query.text: self._fetched.query.vector} if self._fetched else {}

    async def search(self, turn: int, heard: str, sound: Sound | None, with_opening: bool) -> Primed:
        """It fails open: the agent must answer, memory or not."""
        try:
            if sound and sound.begin():  # the pitch is worked out on one thread while the words are embedded on another
                await asyncio.gather(sound.finish(), self._threads.read(self._fetch, turn, heard))
            return await self._threads.read(self._primer, turn, heard, sound, with_opening)
        except Exception:
            log.exception("Recall failed, so a primer went out empty.")
            return Primed(PrimerEvent(turn=turn, heard=heard, complete=True, withheld="recall_failed"))

    async def catch_up(self) -> None:
        """Folds the turns just stored into the cached memory now, so that the next primer does not wait for that."""
        with suppress(EarmarkError):  # the next primer tries again
            await self._threads.intake(self._catch_up)

    def _catch_up(self) -> None:
        caller = self._store.caller_of(self._call.id)
        if caller and not caller.held:
            with self._memories.of(caller) as memory:
                memory.graph()
                memory.matters()
                memory.insights(live_call=self._call.call.call_id)

    def _fetch(self, turn: int, heard: str) -> None:
        caller = self._store.caller_of(self._call.id)
        if caller and not caller.held and heard.strip():
            self._query(caller, turn, heard)

    def _query(self, caller: Caller, turn: int, heard: str) -> Query:
        before = self._fetched
        if before and (before.turn, before.caller_id) != (turn, caller.id):
            before = None
        if before and before.heard == heard:
            return before.query
        query = self._memories.fetch(caller, heard)
        if before and before.query.proposed and query.proposed is not None:
            query = replace(query, proposed=query.proposed | before.query.proposed)
        query = replace(query, call_id=self._call.call.call_id, turn_number=turn)
        self._fetched = _Fetched(turn, heard, caller.id, query)
        return query

    def _primer(self, turn: int, heard: str, sound: Sound | None, with_opening: bool) -> Primed:
        caller, call = self._store.caller_of(self._call.id), self._call.call
        if caller is None or caller.held or (turn and Refused.MEMORY in caller.refused):
            reason = "unverified" if not turn or (caller and caller.held) else "no_consent" if caller else "forgotten"
            return Primed(PrimerEvent(turn=turn, heard=heard, complete=True, withheld=reason))
        if not turn:
            self._memories.open_shards(caller)
        query = self._query(caller, turn, heard) if heard.strip() else None
        now = datetime.now(UTC) + timedelta(seconds=call.clock_offset_s)
        with self._memories.of(caller) as memory:
            names = memory.graph().names
            if query:
                primer = turn_primer(
                    self._store, caller, memory, query, sound, self._max_tokens, now, with_opening, heard
                )
            else:
                primer = opening_primer(memory, call.call_id, self._max_tokens)
        memories, persona = views.recalled(primer), views.persona(primer)
        event = PrimerEvent(turn=turn, text=primer.text, memories=memories, persona=persona, heard=heard, complete=True)
        return Primed(event, primer, caller, names)
