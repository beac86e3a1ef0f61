"""Runs one call's machine: does the searches and writes that it asks for, and words what it tells."""

import asyncio
import logging
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, cast

from earmark.engine.live.audio.sound import Sound
from earmark.engine.live.ends import Front
from earmark.engine.live.primer_log import PrimerLog
from earmark.engine.live.primers import Primed, Primers
from earmark.engine.live.reactions import Reactions
from earmark.engine.live.recorder import Outcome, Recorder
from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.threads import spawn
from earmark.errors import EarmarkError
from earmark.store.calls.journal import CallErasedError, OpenCall
from earmark.wire import live
from earmark.wire.base import Prosody
from earmark_pipelines.call import events
from earmark_pipelines.call.machine import CallMachine
from earmark_pipelines.persona.arcs import state_of

log = logging.getLogger(__name__)
MOST_WAITING = 64


class Conversation:
    def __init__(
        self,
        tenant: str,
        call: OpenCall,
        front: Front,
        primers: Primers,
        primer_log: PrimerLog,
        recorder: Recorder,
        reactions: Reactions,
        activity: Activity,
    ) -> None:
        self._tenant = tenant
        self._call_id = call.call.call_id
        self._front = front
        self._primers = primers
        self._primer_log = primer_log
        self._recorder = recorder
        self._reactions = reactions
        self._activity = activity
        self._machine = CallMachine({turn.turn_id: turn.number for turn in call.turns} | call.call.left_out)
        self._progress = asyncio.Event()

    @property
    def next_turn(self) -> int:
        return self._machine.next_turn

    def names(self) -> Sequence[str]:
        return self._machine.names

    def feed(self, event: events.Event) -> None:
        loop = asyncio.get_running_loop()
        for effect in self._machine.feed(event, loop.time()):
            match effect:
                case events.Search(search, question):
                    spawn(self._search(search, question))
                case events.Analyse(sound):
                    cast(Sound, sound).begin()
                case events.Priming(turn):
                    self._front.mark(turn, "search")
                case events.Store(said, Sound() as sound, repeated):
                    self._step(self._store_callers(said, sound, repeated))
                case events.Store(said, _, repeated):
                    self._step(self._store_agents(said, repeated))
                case events.Identify(live.Identify(caller=caller)):
                    self._step(self._move_to(caller))
                case events.Feedback(live.Feedback() as feedback):
                    self._step(self._take(feedback))
                case events.Tell(found=Primed() as primed):
                    self._tell(effect, primed)
                case events.Later(seconds, later):
                    loop.call_later(seconds, self.feed, later)
        self._progress.set()

    async def opening(self, *, for_agent: bool) -> Primed:
        opened: asyncio.Future[Primed] = asyncio.get_running_loop().create_future()
        self.feed(events.Joined(opened))
        primed = await asyncio.shield(opened)
        if for_agent:
            self._primer_log.sent(primed, "opening")
        return primed

    async def make_room(self) -> None:
        if self._machine.backlog > MOST_WAITING:
            await self._until_idle()

    async def finish(self) -> None:
        await self._until_idle()
        await self._primer_log.finish()

    def give_up(self, error: Exception) -> None:
        log.error("A live call failed.", exc_info=error)
        unknown = EarmarkError("internal", "A turn could not be stored. The server's log says why.", 500)
        self._front.fail(EarmarkError(*error.args) if isinstance(error, EarmarkError) else unknown)

    async def _until_idle(self) -> None:
        while self._machine.backlog:
            self._progress.clear()
            await self._progress.wait()

    def _step(self, work: Coroutine[Any, Any, events.Event]) -> None:
        async def run() -> None:
            try:
                result = await work
            except Exception as error:
                self.give_up(error)
                result = events.StepDone(failed=True)
            self.feed(result)

        spawn(run())

    async def _search(self, search: int, question: events.Question) -> None:
        if not question.turn:
            with suppress(EarmarkError):  # the call is over, and a follower still wants its answer
                await self._front.after_last_call()
        sound = cast(Sound | None, question.sound)
        primed = await self._primers.search(question.turn, question.heard, sound, question.with_opening)
        self.feed(events.Searched(search, primed))

    def _tell(self, told: events.Tell, primed: Primed) -> None:
        if isinstance(told.request, asyncio.Future):
            told.request.set_result(primed)
        elif isinstance(told.request, live.Identify):
            self._tell_identified(told.request, primed, told.in_doubt)
        else:
            self._tell_primer(told, primed)

    def _tell_identified(self, request: live.Identify, opening: Primed, in_doubt: bool) -> None:
        identified = live.Identified(primer="", caller=request.caller, name=request.name)
        known = {"primer": opening.event.text, "persona": opening.event.persona, "names": list(opening.names)}
        self._front.emit(identified if in_doubt else identified.model_copy(update=known))
        self._activity.publish(Happening("identified", self._tenant, call_id=self._call_id))
        if not in_doubt:
            self._primer_log.sent(opening, "opening")

    def _tell_primer(self, told: events.Tell, primed: Primed) -> None:
        assert told.reason in ("draft", "unasked", "asked")
        if told.in_doubt:
            turn, heard = primed.event.turn, primed.event.heard
            primed = Primed(live.PrimerEvent(turn=turn, heard=heard, complete=True, withheld="unverified"))
        fields: dict[str, object] = {"end_ms": told.end_ms}
        fields |= {"complete": False} if told.reason == "draft" else {"took_ms": round(told.took_s * 1000)}
        if isinstance(told.request, live.GetPrimer):
            fields["request_id"] = told.request.request_id
        self._front.emit(event := primed.event.model_copy(update=fields))
        self._primer_log.sent(replace(primed, event=event), told.reason)
        if told.leads_reply and (caller := primed.caller):
            self._reactions.primed(event.turn, primed.primer)
            used = tuple(primed.primer.used)
            self._activity.publish(Happening("recalled", caller.tenant, caller.id, self._call_id, used))

    async def _take(self, feedback: live.Feedback) -> events.StepDone:
        try:
            await self._reactions.host_said(feedback)
        except EarmarkError as error:
            self._front.emit(live.ErrorEvent(code=error.code, message=error.message))
        return events.StepDone()

    async def _move_to(self, caller: str) -> events.Moved:
        try:
            await self._recorder.move_to(caller)
        except CallErasedError:
            message = "This call was forgotten. Start a new one."
            self._front.emit(live.ErrorEvent(code="call_forgotten", message=message))
            return events.Moved(forgotten=True)
        self._reactions.forget()
        return events.Moved(forgotten=False)

    async def _store_agents(self, said: events.Said, repeated: bool) -> events.StepDone:
        if not repeated:
            self._tell_kept(await self._recorder.record(said))
            self._reactions.agent_said("" if said.tool else said.text)
        if said.host_id:
            self._front.emit(live.Stored(id=said.host_id))
        spawn(self._primers.catch_up())
        return events.StepDone()

    async def _store_callers(self, said: events.Said, sound: Sound, repeated: bool) -> events.StepDone:
        number = said.number
        assert number is not None
        self._front.mark(number, "store")
        await sound.finish()
        if (spoken := sound.spoken_ms) and said.confidence is None:
            said = replace(said, start_ms=spoken[0], end_ms=spoken[1])
        said = replace(said, embedded=self._primers.embedded)
        outcome = Outcome() if repeated else await self._recorder.record(said, sound, self._reactions.primer_of(number))
        self.feed(events.Stored(number))
        if not repeated:
            self._primer_log.turn_ended(number, said.text, outcome.stored.id if outcome.stored else None)
        self._tell_kept(outcome)
        if outcome.honoured:
            self.feed(events.Erased())  # a draft may quote what is gone
            self._front.emit(live.OffTheRecordEvent(turn=number, **asdict(outcome.honoured)))
        self._front.emit(_turn_event(number, said, outcome))
        if outcome.stored:
            if outcome.stored.claims:  # otherwise it can wait for the agent's turn
                spawn(self._primers.catch_up())
            await self._reactions.caller_said(outcome.stored)
        return events.StepDone()

    def _tell_kept(self, outcome: Outcome) -> None:
        for turn, text in outcome.kept.items():
            self._front.emit(live.Kept(turn=turn, text=text))


def _turn_event(number: int, said: events.Said, outcome: Outcome) -> live.TurnEvent:
    heard = outcome.heard
    return live.TurnEvent(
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
