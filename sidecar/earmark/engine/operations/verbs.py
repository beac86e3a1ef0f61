"""The five verbs, feedback and consent."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from earmark.engine.answers import inspecting, recalling, views
from earmark.engine.live.switchboard import Switchboard
from earmark.engine.operations.forgetting import Forgetting
from earmark.engine.operations.importing import (
    claims_of,
    described,
    size_in_turns,
    turns_of,
)
from earmark.engine.operations.resending import admit_new, settled
from earmark.engine.resources.activity import Happening
from earmark.engine.resources.services import Services
from earmark.engine.upkeep.after_call import AfterCall
from earmark.engine.upkeep.feedback import Verdict, take_feedback
from earmark.engine.upkeep.sleep import Sleeper
from earmark.errors import EarmarkError
from earmark.store.calls.journal import OpenCall
from earmark.store.ledger.callers import Caller, new_id
from earmark.wire import verbs
from earmark.wire.consent import SWITCHES, ConsentState, SetConsent
from earmark.wire.feedback import Feedback, FeedbackReceipt
from earmark.wire.inspection import Inspection
from earmark_pipelines.consent import Refused
from earmark_pipelines.forgetting.cuts import as_cut
from earmark_pipelines.intake.admission import Admission, Audit
from earmark_pipelines.persona.senses import with_stances
from earmark_pipelines.recall.wording.quoting import estimate_tokens
from earmark_pipelines.records import Call, Considered


class Verbs:
    def __init__(self, services: Services, switchboard: Switchboard, after_call: AfterCall, sleeper: Sleeper) -> None:
        self._services = services
        self._store = services.store
        self._threads = services.threads
        self._switchboard = switchboard
        self._after_call = after_call
        self._sleeper = sleeper

    async def remember(self, tenant: str, request: verbs.Remember) -> verbs.Remembered:
        call = Call(
            call_id=await self._services.call_id(tenant, request.call_id or new_id()),
            started_at=request.started_at or datetime.now(UTC),
            language=request.language or self._services.settings.language,
            agent=request.agent,
        )
        async with self._switchboard.lock(tenant, call.call_id):
            if self._switchboard.find(tenant, call.call_id):
                raise EarmarkError("call_in_progress", "That call is live. Send its turns over its socket.", 409)
            lane = self._threads.remember.for_size(size_in_turns(request))
            admission = await lane(self._admit, tenant, request, call)
            row = await self._threads.write(self._store.journal.add_finished, tenant, request.caller, call, admission)
            if row:
                self._services.unkept.hold(row, admission.so_far.unkept)
        if request.wait and row:
            await self._after_call.fuse(row)
        else:
            self._after_call.wake()
        if caller := await self._threads.read(self._store.caller_named, tenant, request.caller):
            self._services.activity.publish(Happening("remembered", tenant, caller.id, call.call_id))
        audit = [views.turn_audit(audit, self._store.vault, tenant) for audit in admission.audits]
        return verbs.Remembered(call_id=call.call_id, audit=audit)

    async def recall(self, tenant: str, request: verbs.Recall) -> verbs.Recollection:
        caller, primer = await recalling.recall(self._services, tenant, request)
        if caller:
            self._services.activity.publish(Happening("recalled", tenant, caller.id, memory_ids=tuple(primer.used)))
        return verbs.Recollection(
            primer=primer.text,
            tokens=estimate_tokens(primer.text),
            memories=views.recalled(primer),
            persona=views.persona(primer),
        )

    async def inspect(self, tenant: str, request: verbs.Inspect) -> Inspection:
        return await self._threads.bulk(self._inspect, tenant, request)

    async def forget(self, tenant: str, request: verbs.Forget, by: str | None = None) -> verbs.Forgotten:
        """`by` is the id of the key that asks."""
        call_id = request.call_id and await self._services.call_id(tenant, request.call_id)
        forgetting = Forgetting(self._services, tenant, request, call_id)
        preview = await self._threads.bulk(forgetting.preview)
        if request.dry_run:
            return preview
        receipt, caller_id = await self._threads.write(forgetting.erase, by)
        if caller_id:
            await self._switchboard.erased(tenant, caller_id)
            self._services.activity.publish(Happening("forgot", tenant, caller_id))
        self._after_call.wake()
        return receipt

    async def sleep(self, tenant: str, request: verbs.Sleep) -> verbs.SleepReport:
        if request.caller:
            caller = await self._threads.bulk(self._store.caller_named, tenant, request.caller)
            sleepers, due = ([caller.id], await self._after_call.due(caller.id)) if caller else ([], [])
        else:
            sleepers = await self._threads.bulk(self._store.learning.callers_of, tenant)
            due = await self._after_call.due(None, tenant)
        changed = Counter(calls_fused=sum([await self._after_call.fuse(call) for call in due]))
        for caller_id in sleepers:
            changed.update(await self._sleeper.sleep(caller_id, request.at))
        return verbs.SleepReport(**changed, held_calls_expired=await self._after_call.expire_held(tenant))

    async def feedback(self, tenant: str, request: Feedback) -> FeedbackReceipt:
        primer: Sequence[Considered] = ()
        if request.query:
            asked = verbs.Recall(caller=request.caller, query=request.query, at=request.at)
            primer = (await recalling.recall(self._services, tenant, asked))[1].considered
        caller = await self._threads.read(self._store.caller_named, tenant, request.caller)
        if caller and request.call_id:
            call_id = await self._services.call_id(tenant, request.call_id)
            primer = await self._threads.read(self._primer_of, caller, call_id, request.turn)
        verdict = Verdict(
            request.outcome == "helped", primer, [request.memory_id] if request.memory_id else None, request.at
        )
        count = await take_feedback(self._services, caller, verdict) if caller else 0
        if caller is None or (request.memory_id and not count):
            raise EarmarkError("not_found", "That caller has no such memory. `inspect` shows their ids.", 404)
        self._after_call.wake()
        learned = await self._threads.read(self._services.memories.learned, tenant)
        return FeedbackReceipt(memories=count, weights={name: round(w, 3) for name, w in learned.weights.items()})

    async def consent(self, tenant: str, request: SetConsent, by: str | None = None) -> ConsentState:
        """It answers once what a withdrawal covers is gone from the ledger."""
        on, off = (
            Refused(sum(Refused[s.upper()] for s in SWITCHES if getattr(request, s) is to)) for to in (True, False)
        )
        if on or off:
            await self._threads.write(self._store.consent.switch, tenant, request.caller, on, off, by=by)
            await self._switchboard.erased(tenant, None)
            await self._after_call.sweep_withdrawals()
            self._after_call.wake()
            self._services.activity.publish(Happening("consent", tenant))
        for_all, own = await self._threads.read(self._store.consent.refused, tenant, request.caller)
        return ConsentState(
            **{name: Refused[name.upper()] not in for_all | own for name in SWITCHES},
            off_for_everyone=[name for name in SWITCHES if Refused[name.upper()] in for_all],
        )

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
            with self._services.memories.of(caller) as memory:
                claims, voices = list(memory.claims), dict(memory.voices)
        language = request.language or known.call.language
        admission = admit_new(
            with_stances(turns, voices, for_all | own),
            settled(turns, known, forgotten),
            known,
            self._services.unkept.of(known.id),
            lambda heard, so_far: self._services.admit(tenant, caller, heard, language, so_far),
        )
        imported = claims_of(request, call.started_at, self._services.policies.of(tenant), claims)
        noted = admission.noted_in(known.call)
        return replace(noted, imported=imported, details=noted.details or (known.call if known != found else None))

    def _primer_of(self, caller: Caller, call_id: str, number: int | None) -> Sequence[Considered]:
        with self._services.memories.of(caller) as memory:
            turns = reversed(memory.transcripts.of_call.get(call_id, []))
            if turn := next((t for t in turns if (t.number == number if number else t.recalled)), None):
                return turn.considered
        raise EarmarkError("not_found", "That caller has no such call, or no such turn with a primer.", 404)

    def _inspect(self, tenant: str, request: verbs.Inspect) -> Inspection:
        caller = self._store.caller_named(tenant, request.caller)
        if caller is None:
            return Inspection()
        with self._services.memories.of(caller) as memory:
            return inspecting.inspection(memory, self._store.calls_of(caller), request.at)
