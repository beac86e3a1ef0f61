"""Keeps a call's primers as they were sent. Sending only adds to a list, and the writing is done beside the call."""

import asyncio
import logging
from collections import deque
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from earmark.engine.live.primers import Primed
from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.threads import Pool, spawn
from earmark.store.calls.journal import OpenCall
from earmark.store.ledger.callers import Caller, new_id
from earmark.store.store import Store
from earmark_pipelines.consent import Refused
from earmark_pipelines.recall.accounts import account_of
from earmark_pipelines.sent_primers import Occasion, SentPrimer

log = logging.getLogger(__name__)
MOST_WAITING = 256


@dataclass(frozen=True, slots=True)
class _Sent:
    primed: Primed
    record: SentPrimer  # as yet without its lines


class PrimerLog:
    """A primer shows what its turn was about. So it waits for that turn, and is kept only if the turn is."""

    def __init__(self, call: OpenCall, store: Store, writer: Pool, activity: Activity) -> None:
        self._call = call
        self._store = store
        self._activity = activity
        self._writer = writer
        self._turns: dict[int, str | None] = dict.fromkeys(filter(None, call.call.left_out.values()))
        self._turns |= {turn.number: turn.id for turn in call.turns if turn.number}  # None if it was not stored
        self._words = (0, "")  # of the latest of those
        self._secret = call.call.secret_next or call.call.secret_rest
        self._latest: tuple[object, ...] = ()
        self._waiting: deque[_Sent] = deque(maxlen=MOST_WAITING)
        self._ready: deque[_Sent] = deque(maxlen=MOST_WAITING)
        self._writing: asyncio.Task[None] | None = None

    def sent(self, primed: Primed, occasion: Occasion) -> None:
        event = primed.event
        turn = event.turn if event.heard.strip() or occasion == "draft" else None
        same = (turn, event.text, event.withheld, event.complete)
        if same != self._latest:  # a host's final transcript and its `get_primer` get one primer
            self._latest = same
            at = datetime.now(UTC) + timedelta(seconds=self._call.call.clock_offset_s)
            record = SentPrimer(
                id=new_id(), at=at, occasion=occasion if turn else "opening", turn=turn, withheld=event.withheld
            )
            self._waiting.append(_Sent(primed, record))
            self._release()

    def turn_ended(self, number: int, words: str, stored_as: str | None) -> None:
        self._turns[number], self._words, self._secret = stored_as, (number, words), stored_as is None
        self._release()

    async def finish(self) -> None:
        """A host may ask for a primer and never send the turn."""
        if not self._secret:
            self._ready += self._waiting
        self._waiting.clear()
        self._release()
        if self._writing:
            await self._writing

    def _release(self) -> None:
        for _ in range(len(self._waiting)):
            sent = self._waiting.popleft()
            if (turn := sent.record.turn) is None:
                self._ready.append(sent)
            elif turn not in self._turns:
                self._waiting.append(sent)
            elif answers := self._turns[turn]:
                other = self._words[0] == turn and self._words[1] != sent.primed.event.heard
                self._ready.append(replace(sent, record=replace(sent.record, answers=answers, other_words=other)))
        if self._ready and self._writing is None:
            self._writing = spawn(self._keep_writing())

    async def _keep_writing(self) -> None:
        while batch := list(self._ready):
            self._ready.clear()
            try:
                if caller := await self._writer(self._write, batch):
                    self._activity.publish(Happening("primed", caller.tenant, caller.id))
            except Exception:  # the agent has had them, and the call must go on
                log.exception("Some primers were sent, and could not be kept.")
        self._writing = None

    def _write(self, batch: list[_Sent]) -> Caller | None:
        primers = []
        for sent in batch:
            seen = sent.primed.caller
            lines, candidates = account_of(sent.primed.primer, seen.refused if seen else Refused.NOTHING)
            primers.append((replace(sent.record, lines=lines, candidates=candidates), seen))
        return self._store.primers.write(self._call.id, primers)
