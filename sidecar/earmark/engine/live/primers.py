"""One call's primers: drafted while the caller speaks, and topped up on the last words."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeVar

from earmark.engine.answers import views
from earmark.engine.live.audio.sound import Sound
from earmark.engine.live.turn_primer import turn_primer
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.threads import Threads, spawn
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
T = TypeVar("T")
SHARED_FOR_S = 0.25
AfterLastCall = Callable[[str], Awaitable[None]]  # waits for the caller's previous call to be filed


@dataclass(frozen=True, slots=True)
class Primed:
    event: PrimerEvent
    primer: Primer = field(default_factory=Primer)
    caller: Caller | None = None


@dataclass(frozen=True, slots=True)
class _Search:
    asked: tuple[int, str, Sound | None, bool]
    began: float
    task: asyncio.Task[Primed | None]


@dataclass(frozen=True, slots=True)
class _Prefetched:
    turn: int
    heard: str
    caller_id: str
    query: Query


def _failed(turn: int, heard: str) -> Primed:
    return Primed(PrimerEvent(turn=turn, heard=heard, complete=True, withheld="recall_failed"))


class Primers:
    """Whose call it is comes from the ledger each time, so a forget or an `identify` counts at once."""

    def __init__(
        self,
        call: OpenCall,
        max_tokens: int | None,
        after_last_call: AfterLastCall,
        store: Store,
        threads: Threads,
        memories: Memories,
    ) -> None:
        self._call = call
        self._max_tokens = max_tokens
        self._after_last_call = after_last_call
        self._store = store
        self._threads = threads
        self._memories = memories
        self.names: list[str] = []  # remembered ones, for the recogniser to spell right
        self._prefetched: _Prefetched | None = None
        self._prefetching = False
        self._wanted: Callable[[], Awaitable[object]] | None = None
        self._recognised = (0, "")  # the recogniser's latest turn, and its words so far
        self._draft: Primed | None = None
        self._search: _Search | None = None
        self._epoch = 0

    def invalidate(self) -> None:
        """Nothing drafted or begun before now may be told."""
        self._draft, self._search, self.names = None, None, []
        self._epoch += 1

    async def opening(self) -> Primed:
        """It has a caller only if they are verified."""
        await self._after_last_call(self._call.id)
        return await self._current(self._opening) or _failed(0, "")

    def prefetch(self, turn: int, heard: str, sound: Sound | None) -> None:
        """Only the latest words are worth it, so at most one waits while another runs.

        A host gives no warning that its turn is over, so its words come with their `sound` and get the whole search.
        """
        if sound is None:
            self._recognised = (turn, heard)
        self._wanted = partial(self.primer, turn, heard, sound) if sound else partial(self.draft, turn)
        if not self._prefetching:
            self._prefetching = True
            spawn(self._keep_prefetching())

    @property
    def embedded(self) -> dict[str, Vector]:
        """The latest words and their vector, which intake need not make again."""
        return {self._prefetched.query.text: self._prefetched.query.vector} if self._prefetched else {}

    async def catch_up(self) -> None:
        """Reads the turns just stored into the cache now, so that the next primer does not wait for that."""
        with suppress(EarmarkError):  # the next primer tries again
            await self._threads.intake(self._catch_up)

    def cancel_prefetch(self) -> None:
        self._wanted = None

    def anticipate(self, turn: int) -> None:
        """Sees that there will be a draft, even if no words come before the deadline."""
        if self.best_so_far(turn) is None:
            self.prefetch(turn, self._words_of(turn), None)

    def best_so_far(self, turn: int) -> Primed | None:
        return self._draft if self._draft and self._draft.event.turn == turn else None

    async def draft(self, turn: int) -> Primed:
        """For the words so far. With none it is the opening primer, which has the critical facts and the lessons."""
        heard = self._words_of(turn)
        primed = await self._current(partial(self._primer, turn, heard, None, False)) or _failed(turn, heard)
        self.keep_as_draft(primed)
        return self.best_so_far(turn) or primed

    def keep_as_draft(self, primed: Primed) -> None:
        """Searches can finish out of order: a later turn's is kept, and one with words over one with none."""
        event, old = primed.event, self._draft.event if self._draft else None
        is_newer = old is None or (event.turn, bool(event.heard)) >= (old.turn, bool(old.heard))
        if is_newer and event.withheld != "recall_failed":
            self._draft = primed

    async def primer(self, turn: int, heard: str, sound: Sound | None, *, with_opening: bool = False) -> Primed:
        """A host's last partial, its final and its `get_primer` bring the same words, and share one search."""
        asked, now = (turn, heard, sound, with_opening), time.monotonic()
        if not (self._search and self._search.asked == asked and now < self._search.began + SHARED_FOR_S):
            self._search = _Search(asked, now, spawn(self._searched(*asked)))
        epoch, primed = self._epoch, await asyncio.shield(self._search.task)
        if epoch != self._epoch:
            return await self.primer(turn, heard, sound, with_opening=with_opening)
        return primed or _failed(turn, heard)

    def stored(self, turn: int) -> None:
        """A search or a draft for a later turn may have begun without this one."""
        if self._search and self._search.asked[0] > turn:
            self._search = None
        if (latest := self._recognised[0]) > turn:
            self._draft = None
            self.anticipate(latest)

    def _words_of(self, turn: int) -> str:
        return self._recognised[1] if self._recognised[0] == turn else ""

    async def _searched(self, turn: int, heard: str, sound: Sound | None, with_opening: bool) -> Primed | None:
        if sound and sound.begin():  # the pitch is worked out on one thread while the words are embedded on another
            await asyncio.gather(sound.finish(), self._current(partial(self._prefetch, turn, heard)))
        return await self._current(partial(self._primer, turn, heard, sound, with_opening))

    async def _current(self, recall: Callable[[], T]) -> T | None:
        """Done again if it was invalidated on the way. It fails open: the agent must answer, memory or not."""
        while True:
            epoch = self._epoch
            try:
                result = await self._threads.read(recall)
            except Exception:
                log.exception("Recall failed, so a primer went out empty.")
                return None
            if epoch == self._epoch:
                return result

    async def _keep_prefetching(self) -> None:
        try:
            while self._wanted:
                wanted, self._wanted = self._wanted, None
                await wanted()
        except Exception:
            log.exception("A prefetch failed.")
        finally:
            self._prefetching = False

    def _catch_up(self) -> None:
        caller = self._store.caller_of(self._call.id)
        if caller and not caller.held:
            with self._memories.of(caller) as memory:
                memory.graph()

    def _opening(self) -> Primed:
        caller = self._store.caller_of(self._call.id)
        if caller is None or caller.held:
            return Primed(PrimerEvent(turn=0, heard="", complete=True, withheld="unverified"))
        with self._memories.of(caller) as memory:
            self.names = memory.graph().names
            primer = opening_primer(memory, self._call.call.call_id, self._max_tokens)
        event = PrimerEvent(turn=0, text=primer.text, persona=views.persona(primer), heard="", complete=True)
        return Primed(event, primer, caller)

    def _prefetch(self, turn: int, heard: str) -> None:
        caller = self._store.caller_of(self._call.id)
        if caller and not caller.held and heard.strip():
            self._query(caller, turn, heard)

    def _query(self, caller: Caller, turn: int, heard: str) -> Query:
        before = self._prefetched
        if before and (before.turn, before.caller_id) != (turn, caller.id):
            before = None
        if before and before.heard == heard:
            return before.query
        query = self._memories.fetch(caller, heard)
        if before and before.query.proposed and query.proposed is not None:
            query = replace(query, proposed=query.proposed | before.query.proposed)
        query = replace(query, call_id=self._call.call.call_id, turn_number=turn)
        self._prefetched = _Prefetched(turn, heard, caller.id, query)
        return query

    def _primer(self, turn: int, heard: str, sound: Sound | None, with_opening: bool) -> Primed:
        caller = self._store.caller_of(self._call.id)
        if caller is None or caller.held or Refused.MEMORY in caller.refused:
            reason = "forgotten" if caller is None else "unverified" if caller.held else "no_consent"
            return Primed(PrimerEvent(turn=turn, heard=heard, complete=True, withheld=reason))
        primer = self._primer_for(caller, turn, heard, sound, with_opening) if heard.strip() else self._opening().primer
        memories, persona = views.recalled(primer), views.persona(primer)
        event = PrimerEvent(turn=turn, text=primer.text, memories=memories, persona=persona, heard=heard, complete=True)
        return Primed(event, primer, caller)

    def _primer_for(self, caller: Caller, turn: int, heard: str, sound: Sound | None, with_opening: bool) -> Primer:
        query, now = (
            self._query(caller, turn, heard),
            datetime.now(UTC) + timedelta(seconds=self._call.call.clock_offset_s),
        )
        with self._memories.of(caller) as memory:
            self.names = memory.graph().names
            return turn_primer(self._store, caller, memory, query, sound, self._max_tokens, now, with_opening, heard)
