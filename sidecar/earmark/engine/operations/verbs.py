"""Recall, inspect, forget and sleep, with feedback and consent."""

from collections import Counter
from collections.abc import Sequence

from earmark.engine.answers import inspecting, views
from earmark.engine.answers.recalling import Recaller
from earmark.engine.live.switchboard import Switchboard
from earmark.engine.operations.forgetting import Forgetting
from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.call_ids import CallIds
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.threads import Threads
from earmark.engine.upkeep.after_call import AfterCall
from earmark.engine.upkeep.feedback import FeedbackTaker, Verdict
from earmark.engine.upkeep.sleep import Sleeper
from earmark.errors import EarmarkError
from earmark.store.ledger.callers import Caller
from earmark.store.store import Store
from earmark.wire import verbs
from earmark.wire.consent import SWITCHES, ConsentState, SetConsent
from earmark.wire.feedback import Feedback, FeedbackReceipt
from earmark.wire.inspection import Inspection
from earmark_pipelines.consent import Refused
from earmark_pipelines.recall.wording.quoting import estimate_tokens
from earmark_pipelines.records import Considered


class Verbs:
    def __init__(
        self,
        store: Store,
        threads: Threads,
        memories: Memories,
        activity: Activity,
        call_ids: CallIds,
        switchboard: Switchboard,
        after_call: AfterCall,
        recaller: Recaller,
        sleeper: Sleeper,
        feedback: FeedbackTaker,
    ) -> None:
        self._store = store
        self._threads = threads
        self._memories = memories
        self._activity = activity
        self._call_ids = call_ids
        self._switchboard = switchboard
        self._after_call = after_call
        self._recaller = recaller
        self._sleeper = sleeper
        self._feedback = feedback

    async def recall(self, tenant: str, request: verbs.Recall) -> verbs.Recollection:
        caller, primer = await self._recaller.recall(tenant, request)
        if caller:
            self._activity.publish(Happening("recalled", tenant, caller.id, memory_ids=tuple(primer.used)))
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
        call_id = request.call_id and await self._call_ids.as_stored(tenant, request.call_id)
        forgetting = Forgetting(self._store, self._memories, tenant, request, call_id)
        preview = await self._threads.bulk(forgetting.preview)
        if request.dry_run:
            return preview
        receipt, caller_id = await self._threads.write(forgetting.erase, by)
        if caller_id:
            await self._switchboard.erased(tenant, caller_id)
            self._activity.publish(Happening("forgot", tenant, caller_id))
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
            primer = (await self._recaller.recall(tenant, asked))[1].considered
        caller = await self._threads.read(self._store.caller_named, tenant, request.caller)
        if caller and request.call_id:
            call_id = await self._call_ids.as_stored(tenant, request.call_id)
            primer = await self._threads.read(self._primer_of, caller, call_id, request.turn)
        verdict = Verdict(
            request.outcome == "helped", primer, [request.memory_id] if request.memory_id else None, request.at
        )
        count = await self._feedback.take(caller, verdict) if caller else 0
        if caller is None or (request.memory_id and not count):
            raise EarmarkError("not_found", "That caller has no such memory. `inspect` shows their ids.", 404)
        self._after_call.wake()
        learned = await self._threads.read(self._memories.learned, tenant)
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
            self._activity.publish(Happening("consent", tenant))
        for_all, own = await self._threads.read(self._store.consent.refused, tenant, request.caller)
        return ConsentState(
            **{name: Refused[name.upper()] not in for_all | own for name in SWITCHES},
            off_for_everyone=[name for name in SWITCHES if Refused[name.upper()] in for_all],
        )

    def _primer_of(self, caller: Caller, call_id: str, number: int | None) -> Sequence[Considered]:
        with self._memories.of(caller) as memory:
            turns = reversed(memory.transcripts.of_call.get(call_id, []))
            if turn := next((t for t in turns if (t.number == number if number else t.recalled)), None):
                return turn.considered
        raise EarmarkError("not_found", "That caller has no such call, or no such turn with a primer.", 404)

    def _inspect(self, tenant: str, request: verbs.Inspect) -> Inspection:
        caller = self._store.caller_named(tenant, request.caller)
        if caller is None:
            return Inspection()
        with self._memories.of(caller) as memory:
            return inspecting.inspection(memory, self._store.calls_of(caller), request.at)
