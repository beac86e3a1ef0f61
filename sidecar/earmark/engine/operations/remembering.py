"""The `remember` verb: takes a transcript through intake and into the journal, outside any live call."""

from dataclasses import replace
from datetime import UTC, datetime

from earmark.engine.answers import views
from earmark.engine.live.switchboard import Switchboard
from earmark.engine.operations.importing import claims_of, described, size_in_turns, turns_of
from earmark.engine.operations.resending import admit_new, settled
from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.call_ids import CallIds
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.threads import Threads
from earmark.engine.resources.unkept import UnkeptByCall
from earmark.engine.upkeep.after_call import AfterCall
from earmark.errors import EarmarkError
from earmark.store.calls.journal import OpenCall
from earmark.store.ledger.callers import new_id
from earmark.store.store import Store
from earmark.wire import verbs
from earmark_pipelines.consent import Refused
from earmark_pipelines.forgetting.cuts import as_cut
from earmark_pipelines.intake.admission import Admission, Audit
from earmark_pipelines.persona.senses import with_stances
from earmark_pipelines.records import Call


class Rememberer:
    def __init__(
        self,
        language: str,
        store: Store,
        threads: Threads,
        memories: Memories,
        policies: Policies,
        unkept: UnkeptByCall,
        activity: Activity,
        call_ids: CallIds,
        switchboard: Switchboard,
        after_call: AfterCall,
    ) -> None:
        self._language = language
        self._store = store
        self._threads = threads
        self._memories = memories
        self._policies = policies
        self._unkept = unkept
        self._activity = activity
        self._call_ids = call_ids
        self._switchboard = switchboard
        self._after_call = after_call

    async def remember(self, tenant: str, request: verbs.Remember) -> verbs.Remembered:
        call = Call(
            call_id=await self._call_ids.as_stored(tenant, request.call_id or new_id()),
            started_at=request.started_at or datetime.now(UTC),
            language=request.language or self._language,
            agent=request.agent,
        )
        async with self._switchboard.lock(tenant, call.call_id):
            if self._switchboard.find(tenant, call.call_id):
                raise EarmarkError("call_in_progress", "That call is live. Send its turns over its socket.", 409)
            lane = self._threads.remember.for_size(size_in_turns(request))
            admission = await lane(self._admit, tenant, request, call)
            row = await self._threads.write(self._store.journal.add_finished, tenant, request.caller, call, admission)
            if row:
                self._unkept.hold(row, admission.so_far.unkept)
        if request.wait and row:
            await self._after_call.fuse(row)
        else:
            self._after_call.wake()
        if caller := await self._threads.read(self._store.caller_named, tenant, request.caller):
            self._activity.publish(Happening("remembered", tenant, caller.id, call.call_id))
        audit = [views.turn_audit(audit, self._store.vault, tenant) for audit in admission.audits]
        return verbs.Remembered(call_id=call.call_id, audit=audit)

    def _admit(self, tenant: str, request: verbs.Remember, call: Call) -> Admission:
        found = self._store.journal.find(tenant, request.caller, call.call_id)
        known = described(found, request) if found else OpenCall("", call, [])
        turns = as_cut(turns_of(request, known.call, known.turns), known.turns)
        for_all, own = self._store.consent.refused(tenant, request.caller)
        if Refused.MEMORY in for_all | own:
            return Admission(audits=[Audit(turn.turn_id, "no_consent") for turn in turns])
        forgotten: set[str] = set()
        if request.call_id and not request.even_if_forgotten:
            new = {turn.turn_id for turn in turns}.difference(turn.turn_id for turn in known.turns)
            forgotten = self._store.journal.forgotten(tenant, request.caller, request.call_id, new)
        if forgotten and not found:
            return Admission(audits=[Audit(turn.turn_id, "forgotten") for turn in turns])
        caller, claims, voices = self._store.caller_named(tenant, request.caller), [], {}
        if caller and (request.facts or any(turn.prosody for turn in turns)):
            with self._memories.of(caller) as memory:
                claims, voices = list(memory.claims), dict(memory.voices)
        language = request.language or known.call.language
        admission = admit_new(
            with_stances(turns, voices, for_all | own),
            settled(turns, known, forgotten),
            known,
            self._unkept.of(known.id),
            lambda heard, so_far: self._memories.admit(tenant, caller, heard, language, so_far),
        )
        imported = claims_of(request, call.started_at, self._policies.of(tenant), claims)
        noted = admission.noted_in(known.call)
        return replace(noted, imported=imported, details=noted.details or (known.call if known != found else None))
