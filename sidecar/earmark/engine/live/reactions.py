"""Feedback during a call: the host's, and the caller's own when they correct the agent or repeat themselves."""

import logging
from collections import deque
from datetime import UTC, datetime, timedelta

from earmark.engine.resources.threads import Pool
from earmark.engine.upkeep.feedback import FeedbackTaker, Verdict
from earmark.errors import EarmarkError
from earmark.store.calls.journal import OpenCall
from earmark.store.store import Store
from earmark.wire import live
from earmark_pipelines.lessons import corrects, repeats
from earmark_pipelines.recall.primer import Primer
from earmark_pipelines.records import Turn
from earmark_pipelines.words import content_terms

log = logging.getLogger(__name__)
PRIMERS_KEPT = 16


class Reactions:
    def __init__(self, call: OpenCall, store: Store, intake: Pool, feedback: FeedbackTaker) -> None:
        self._call = call
        self._store = store
        self._intake = intake
        self._feedback = feedback
        self._primers: deque[tuple[int, Primer]] = deque(maxlen=PRIMERS_KEPT)
        self._previous: tuple[Turn, Primer] | None = None
        self._replied: set[str] = set()  # the words of the agent's reply to it

    def primed(self, turn: int, primer: Primer) -> None:
        self._primers.append((turn, primer))

    def primer_of(self, turn: int) -> Primer | None:
        return next((primer for number, primer in reversed(self._primers) if number == turn), None)

    def forget(self) -> None:
        self._primers.clear()
        self._previous = None

    async def host_said(self, event: live.Feedback) -> None:
        latest = next((primer for _, primer in reversed(self._primers) if primer.used), None)
        primer = self.primer_of(event.turn) if event.turn else latest
        ids = [event.memory_id] if event.memory_id else None
        if not await self._take(event.outcome == "helped", primer or Primer(), ids):
            raise EarmarkError("not_found", "That feedback names no memory, and no recent primer that held one.", 404)

    def agent_said(self, text: str) -> None:
        self._replied |= content_terms(text)

    async def caller_said(self, turn: Turn) -> None:
        """A correction counts against the memories that the agent's reply drew on, and a repeat against them all."""
        previous, replied = self._previous, self._replied
        self._previous, self._replied = (turn, self.primer_of(turn.number or 0) or Primer()), set()
        if previous and replied and not self._call.call.shadow:
            earlier, primer = previous
            again = repeats(turn, earlier)
            if again or corrects(turn):
                drawn_on = replied - content_terms(earlier.text)
                told = [each for each in primer.memories if each.id in primer.used]
                try:
                    await self._take(False, primer, [m.id for m in told if again or drawn_on & content_terms(m.text)])
                except EarmarkError as error:
                    log.info("A caller's correction was not counted as feedback. %s", error)

    async def _take(self, helped: bool, primer: Primer, memory_ids: list[str] | None) -> int:
        caller = await self._intake(self._store.caller_of, self._call.id)
        at = datetime.now(UTC) + timedelta(seconds=self._call.call.clock_offset_s)
        return await self._feedback.take(caller, Verdict(helped, primer.considered, memory_ids, at)) if caller else 0
