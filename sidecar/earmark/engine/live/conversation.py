"""A call's turns, once they have words: each gets its primer, then intake, then its `turn` event."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import asdict, replace

from earmark.engine.live.audio.sound import Sound
from earmark.engine.live.primer_log import PrimerLog
from earmark.engine.live.primers import Primed, Primers
from earmark.engine.live.reactions import Reactions
from earmark.engine.live.recorder import Outcome, Recorder, Said
from earmark.engine.live.steps import Steps
from earmark.engine.live.telemetry.spans import Spans
from earmark.engine.resources.activity import Activity, Happening
from earmark.errors import EarmarkError
from earmark.store.calls.journal import CallErasedError, OpenCall
from earmark.wire import live
from earmark.wire.base import Prosody
from earmark_pipelines.persona.arcs import state_of
from earmark_pipelines.sent_primers import Occasion

WAIT_FOR_EARLIER_TURNS_S = 0.1


def _ms_since(began: float) -> int:
    return round((time.monotonic() - began) * 1000)


class Conversation:
    def __init__(
        self,
        tenant: str,
        call: OpenCall,
        primers: Primers,
        primer_log: PrimerLog,
        recorder: Recorder,
        reactions: Reactions,
        activity: Activity,
        steps: Steps,
        emit: Callable[[live.SidecarEvent], None],
    ) -> None:
        self._tenant = tenant
        self._call = call
        self._recorder = recorder
        self._reactions = reactions
        self._activity = activity
        self._steps = steps
        self._emit = emit
        self.primers = primers
        self.primer_log = primer_log
        self.spans = Spans()
        self._numbers = {turn.turn_id: turn.number for turn in call.turns} | call.call.left_out  # by id already seen
        self.next_turn = max((number or 0 for number in self._numbers.values()), default=0) + 1
        self._latest = (self.next_turn, "")  # the caller's latest words, finished or not
        self._latest_sound: Sound | None = None  # of the finished turn that the agent has yet to answer
        self._latest_primed: asyncio.Task[None] | None = None
        self._primed_until = (0, 0)  # the turn and the audio time of the last complete primer
        self._identifying = 0
        self._identified_before_turn = 0  # the replies up to this turn have yet to see the opening primer

    def partial(self, turn: int, text: str, sound: Sound | None = None) -> None:
        """Only the host's come with a sound."""
        self._latest, self._latest_sound = (turn, text), None
        self.primers.prefetch(turn, text, sound)
        self._emit(live.PartialEvent(turn=turn, text=text))

    def deadline(self, turn: int, end_ms: int) -> None:
        """With no draft at hand, as just after a forget, a late one is better than an empty one."""

        async def once_drafted() -> None:
            draft = await self.primers.draft(turn)
            if self._primed_until < (turn, end_ms):  # it must not replace the complete primer
                self._tell(draft, "draft", complete=False, end_ms=end_ms)

        if draft := self.primers.best_so_far(turn):
            self._tell(draft, "draft", complete=False, end_ms=end_ms)
        else:
            self._steps.beside(once_drafted())

    def search(self, turn: int, text: str, end_ms: int, sound: Sound) -> None:
        began = time.monotonic()

        async def prime() -> None:
            primed = await self.primers.primer(turn, text, sound)
            self._tell(primed, "unasked", end_ms=end_ms, took_ms=_ms_since(began))
            self._primed_until = (turn, end_ms)
            self.primers.keep_as_draft(primed)  # the caller may yet go on
            self._note(primed)

        sound.begin()  # now, before later audio pushes this turn's out
        self.spans.begin(turn, "search")
        self.primers.cancel_prefetch()
        self._steps.add(prime)
        self._latest, self._latest_primed = (turn, text), self._steps.last
        self._latest_sound = sound

    def get_primer(self, request: live.GetPrimer, open_turn: Sound | None) -> None:
        """`open_turn` is the sound of what the host has yet to transcribe, if the transcripts are the host's."""
        self.spans.asked(request)
        began, (turn, heard) = time.monotonic(), self._latest
        if request.text is not None and request.text != heard:
            turn, heard = self.next_turn, request.text
        is_open = open_turn and turn == self.next_turn and not (open_turn.silent and self._latest_sound)
        sound = open_turn if is_open else self._latest_sound
        if sound:
            sound.begin()
        # A question about the turn now being stored need not wait for that, and only `identify` is waited out.
        earlier = self._latest_primed if turn < self.next_turn and not self._identifying else self._steps.last
        patience_s = None if self._identifying else WAIT_FOR_EARLIER_TURNS_S

        async def answer() -> None:
            if earlier:
                await asyncio.wait([earlier], timeout=patience_s)
            primed = await self.primers.primer(turn, heard, sound, with_opening=turn <= self._identified_before_turn)
            self._tell(primed, "asked", request_id=request.request_id, took_ms=_ms_since(began))
            if turn >= self.next_turn:
                self._note(primed)

        self._steps.beside(answer())

    def feedback(self, event: live.Feedback) -> None:
        async def take() -> None:
            try:
                await self._reactions.host_said(event)
            except EarmarkError as error:
                self._emit(live.ErrorEvent(code=error.code, message=error.message))

        self._steps.add(take)

    def caller_said(self, said: Said, sound: Sound) -> None:
        """A turn from the recogniser comes with its number and has had its primer. One from the host has neither."""
        repeated = said.host_id in self._numbers
        if said.number is None:
            number = self._numbers.get(said.host_id or "") or self.next_turn
            said = replace(said, number=number)
            self.search(number, said.text, said.end_ms, sound)
        assert said.number is not None
        self.next_turn = max(self.next_turn, said.number + 1)
        if said.host_id:
            self._numbers[said.host_id] = said.number
        sound.begin()
        self._steps.add(self._record_caller, said, said.number, sound, repeated)

    def agent_said(self, said: Said) -> None:
        async def record(repeated: bool) -> None:
            if not repeated:
                self._tell_kept(await self._recorder.record(said))
                self._reactions.agent_said("" if said.tool else said.text)
            if said.host_id:
                self._emit(live.Stored(id=said.host_id))
            self._steps.beside(self.primers.catch_up())

        self._latest_sound = self._latest_sound if said.tool else None
        self._steps.add(record, said.host_id in self._numbers)
        if said.host_id:
            self._numbers.setdefault(said.host_id)

    def identify(self, event: live.Identify) -> None:
        async def move() -> None:
            try:
                await self._recorder.move_to(event.caller)
            except CallErasedError:
                self._identifying -= 1
                self._emit(live.ErrorEvent(code="call_forgotten", message="This call was forgotten. Start a new one."))
                return
            self._identifying -= 1  # not after any other failure, or the first person's primers would go on
            self.primers.invalidate()
            self._reactions.forget()
            opening = await self.primers.opening()
            identified = live.Identified(primer="", caller=event.caller, name=event.name)
            told = {"primer": opening.event.text, "persona": opening.event.persona, "names": self.primers.names}
            self._emit(identified if self._identifying else identified.model_copy(update=told))
            self._activity.publish(Happening("identified", self._tenant, call_id=self._call.call.call_id))
            if not self._identifying:
                self.primer_log.sent(opening, "opening")

        self._identifying += 1
        self._identified_before_turn = self.next_turn
        self._steps.add(move)

    def _tell(self, primed: Primed, occasion: Occasion, **fields: object) -> None:
        event = primed.event
        if self._identifying:  # it may be the wrong person's
            event = live.PrimerEvent(turn=event.turn, heard=event.heard, complete=event.complete, withheld="unverified")
            primed = Primed(event)
        self._emit(event := event.model_copy(update=fields))
        self.primer_log.sent(replace(primed, event=event), occasion)

    def _tell_kept(self, outcome: Outcome) -> None:
        for turn, text in outcome.kept.items():
            self._emit(live.Kept(turn=turn, text=text))

    def _note(self, primed: Primed) -> None:
        if (caller := primed.caller) and not self._identifying:
            self._reactions.primed(primed.event.turn, primed.primer)
            recalled = Happening(
                "recalled", caller.tenant, caller.id, self._call.call.call_id, tuple(primed.primer.used)
            )
            self._activity.publish(recalled)

    async def _record_caller(self, said: Said, number: int, sound: Sound, repeated: bool) -> None:
        self.spans.begin(number, "store")
        await sound.finish()
        if (spoken := sound.spoken_ms) and said.confidence is None:
            said = replace(said, start_ms=spoken[0], end_ms=spoken[1])
        said = replace(said, embedded=self.primers.embedded)
        outcome = Outcome() if repeated else await self._recorder.record(said, sound, self._reactions.primer_of(number))
        self.primers.stored(number)
        if not repeated:
            self.primer_log.turn_ended(number, said.text, outcome.stored.id if outcome.stored else None)
        heard = outcome.heard
        self._tell_kept(outcome)
        if outcome.honoured:
            self.primers.invalidate()  # a draft may quote what is gone
            self._emit(live.OffTheRecordEvent(turn=number, **asdict(outcome.honoured)))
        self._emit(
            live.TurnEvent(
                turn=number,
                id=said.host_id,
                text=said.text,
                start_ms=said.start_ms,
                end_ms=said.end_ms,
                prosody=Prosody.model_validate(heard.prosody) if heard.prosody else None,
                stance=heard.reading.stance,
                cues=list(heard.reading.cues) if heard.reading.stance else [],
                state=state_of(outcome.stored) if outcome.stored else None,
                not_stored=outcome.not_stored,
            )
        )
        if outcome.stored:
            await self._reactions.caller_said(outcome.stored)
