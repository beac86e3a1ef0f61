"""Takes one call's finished turns through intake and into the journal, in order."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from earmark.engine.live.audio.sound import Heard, Sound
from earmark.engine.live.ends import Assignment
from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.threads import Threads
from earmark.store.calls.journal import CallErasedError
from earmark.store.ledger.callers import Caller, new_id
from earmark.store.store import Store
from earmark_pipelines.call.events import Said
from earmark_pipelines.consent import Refused
from earmark_pipelines.intake.admission import Admission, Audit, Honoured
from earmark_pipelines.intake.so_far import SoFar, Unkept
from earmark_pipelines.recall.primer import Primer
from earmark_pipelines.records import Turn, positional_id


@dataclass(frozen=True, slots=True)
class Outcome:
    heard: Heard = field(default_factory=Heard)
    stored: Turn | None = None
    not_stored: str | None = None
    honoured: Honoured | None = None
    kept: dict[int, str] = field(default_factory=dict)  # the stored words of each caller's turn that changed, by number


class Recorder:
    def __init__(
        self,
        assigned: Assignment,
        hold_s: float,
        store: Store,
        threads: Threads,
        memories: Memories,
        hold_unkept: Callable[[Unkept], None],
        activity: Activity,
    ) -> None:
        self._tenant, call = assigned.tenant, assigned.call
        self._hold_s = hold_s
        self._store = store
        self._threads = threads
        self._memories = memories
        self._hold_unkept = hold_unkept
        self._activity = activity
        self._row, self._call = call.id, call.call
        self._position = max((turn.position for turn in call.turns), default=0)
        self._position = max(self._position, call.call.left_out_until)
        self._so_far = SoFar.of(call.call, call.turns, assigned.unkept)
        self._erasures_seen: tuple[str, int] | None = None

    async def record(self, said: Said, sound: Sound | None = None, primer: Primer | None = None) -> Outcome:
        """When this returns, the turn is durable or was deliberately left out."""
        self._position += 1
        try:
            caller, heard, admission = await self._threads.intake(self._admit, said, sound, primer or Primer())
            await self._threads.write(self._store.journal.append, self._row, admission, self._hold_s)
        except CallErasedError:
            self._so_far = SoFar()
            self._hold_unkept(Unkept())
            return Outcome(not_stored="forgotten")
        if admission.erased or admission.reworded:
            self._memories.evict(caller.id)  # another process may hold the old words
        self._call, self._so_far = admission.details or self._call, admission.so_far
        self._hold_unkept(self._so_far.unkept)
        self._activity.publish(Happening("remembered", self._tenant, caller.id, self._call.call_id))
        stored, audit = admission.added[0].record if admission.added else None, admission.audits[0]
        kept = {turn.number: "" for turn, _ in admission.left_out if turn.number}
        kept |= {e.record.number: e.record.text for e in (*admission.reworded, *admission.added) if e.record.number}
        return Outcome(heard, stored, audit.refusal, audit.honoured, kept)

    async def move_to(self, name: str) -> None:
        """Gives the call, with its turns so far, to that caller. Raises CallErasedError if it was forgotten."""
        if before := await self._threads.write(self._store.journal.move, self._row, name):
            self._memories.evict(before)

    def _admit(self, said: Said, sound: Sound | None, primer: Primer) -> tuple[Caller, Heard, Admission]:
        caller = self._store.caller_of(self._row)
        if caller is None:
            raise CallErasedError
        self._honour_erasures(caller)
        heard = Heard()
        if sound and (sound.analyse or sound.screen):
            with self._memories.of(caller) as memory:
                heard = sound.heard(said.text, caller.refused, caller.id, memory.voices[said.name])
        call = self._call
        turn = Turn(
            id=new_id(),
            call_id=call.call_id,
            turn_id=said.host_id or positional_id(self._position),
            position=self._position,
            number=said.number,
            speaker=said.speaker,
            text=said.text,
            said_at=datetime.now(call.started_at.tzinfo) + timedelta(seconds=call.clock_offset_s),
            end_ms=said.end_ms,
            name=said.name,
            agent=call.agent,
            interrupted=said.interrupted,
            recognition_confidence=said.confidence,
            prosody=heard.prosody,
            voice=heard.voice,
            screen=heard.screen,
            stance=heard.reading.stance,
            cues=heard.reading.cues,
            tool=said.tool,
            recalled=tuple(primer.used),
            considered=tuple(primer.considered),
        )
        if Refused.MEMORY in caller.refused:
            # Its id is noted like that of any turn left out, so that a resend is not stored once memory is back on.
            so_far = replace(self._so_far, kept=(), gap_at=turn.position, unkept=Unkept())
            admission = Admission(
                audits=[Audit(turn.turn_id, "no_consent")], left_out=[(turn, "no_consent")], so_far=so_far
            )
        else:
            admission = self._memories.admit(self._tenant, caller, [turn], call.language, self._so_far, said.embedded)
        return caller, heard, admission.noted_in(call)

    def _honour_erasures(self, caller: Caller) -> None:
        """A turn is read beside the latest ones, and must copy nothing from one that has since been forgotten."""
        erasures = (caller.id, caller.erased_generation)
        if self._so_far.kept and caller.erased_generation and erasures != self._erasures_seen:
            with self._memories.of(caller) as memory:
                self._so_far = self._so_far.as_now_stored(memory.turns)
        self._erasures_seen = erasures
