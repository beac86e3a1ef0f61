"""Profiles, summaries, and the host's word on matters and promises."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from earmark.engine.answers import inspecting, views
from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.call_ids import CallIds
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.threads import Threads
from earmark.errors import EarmarkError
from earmark.store.ledger.callers import Caller, new_id
from earmark.store.store import Store
from earmark.wire import inspection
from earmark.wire import matters as wire
from earmark_pipelines.claims import Claim
from earmark_pipelines.consent import Refused
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.matters.docket import matter_id, reference_key
from earmark_pipelines.matters.rulings import changes, ruling
from earmark_pipelines.matters.summary import Summaries
from earmark_pipelines.matters.views import Matter
from earmark_pipelines.recall.opening import standing
from earmark_pipelines.recall.primer import opening_primer
from earmark_pipelines.recall.wording.quoting import estimate_tokens
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Call, Turn

Asked = TypeVar("Asked")
Reply = TypeVar("Reply")


class Matters:
    def __init__(
        self,
        store: Store,
        threads: Threads,
        memories: Memories,
        policies: Policies,
        activity: Activity,
        call_ids: CallIds,
    ) -> None:
        self._store = store
        self._threads = threads
        self._memories = memories
        self._policies = policies
        self._activity = activity
        self._call_ids = call_ids

    async def profile(self, tenant: str, request: wire.AskProfile) -> wire.Profile:
        return await self._threads.read(self._profile, tenant, request)

    async def summary(self, tenant: str, request: wire.AskSummary) -> wire.Summary:
        call_id = await self._call_ids.as_stored(tenant, request.call_id)
        return await self._threads.read(self._summary, tenant, request.caller, call_id)

    async def rule(self, tenant: str, request: wire.CreateMatter | wire.AmendMatter) -> inspection.Matter:
        return await self._written(self._rule, tenant, request)

    async def close_promise(self, tenant: str, request: wire.ClosePromise) -> inspection.Promise:
        return await self._written(self._close_promise, tenant, request)

    async def _written(self, work: Callable[[str, Asked], tuple[Caller, Reply]], tenant: str, request: Asked) -> Reply:
        # It reads on the writer's thread too, so that a forget can't come between the reading and the writing.
        caller, reply = await self._threads.write(work, tenant, request)
        self._activity.publish(Happening("remembered", tenant, caller.id))
        return reply

    def _profile(self, tenant: str, request: wire.AskProfile) -> wire.Profile:
        caller, at = self._store.caller_named(tenant, request.caller), request.at
        if caller is None:
            return wire.Profile()
        with self._memories.of(caller) as memory:
            primer, stands = opening_primer(memory, None, request.max_tokens, at), standing(memory, at)
            begun = (turns for turns in memory.transcripts.of_call.values() if at is None or turns[0].said_at <= at)
            last = max(begun, key=lambda turns: turns[0].said_at, default=None)
            return wire.Profile(
                primer=primer.text,
                tokens=estimate_tokens(primer.text),
                name=stands.names[0].value if stands.names else None,
                matters=[views.matter(each) for each in stands.matters],
                overdue=[inspecting.promise(each) for each in stands.overdue],
                promises=[inspecting.promise(each) for each in stands.promised],
                critical=[inspecting.fact(memory, each, None, at) for each in memory.graph(at).critical],
                last_call=_summary(memory, last, at) if last else None,
            )

    def _summary(self, tenant: str, name: str, call_id: str) -> wire.Summary:
        with self._memories.of(self._caller(tenant, name)) as memory:
            if turns := memory.transcripts.of_call.get(call_id):
                return _summary(memory, turns, None)
        raise EarmarkError("not_found", "That caller has no such call, or none of its turns is stored yet.", 404)

    def _rule(self, tenant: str, request: wire.CreateMatter | wire.AmendMatter) -> tuple[Caller, inspection.Matter]:
        for_all, own = self._store.consent.refused(tenant, request.caller)
        if Refused.MEMORY in for_all | own:
            raise EarmarkError("no_consent", "Memory is turned off for that caller, so nothing was stored.", 409)
        sanitise = self._policies.of(tenant).intake.sanitise
        fields = {n: sanitise(v) if n in ("about", "amount") else v for n, v in request.given().items()}
        if request.reference and looks_secret(request.reference, sanitise):
            message = "reference looks like a secret, such as a card number, so nothing was stored."
            raise EarmarkError("bad_request", message, 422)
        target, at, record_id = None, datetime.now(UTC), f"host-{new_id()}"
        if caller := self._store.caller_named(tenant, request.caller):
            with self._memories.of(caller) as memory:
                target, at = _target(memory, request), _after_everything(memory)
        if target is None and isinstance(request, wire.AmendMatter):
            raise EarmarkError("not_found", "That caller has no matter with that id. `inspect` shows them.", 404)
        wanted = target.id if target else matter_id(record_id)
        if target is None or changes(target, fields):
            self._keep(
                tenant,
                request.caller,
                ruling(record_id, wanted, fields | ({"kind": target.kind} if target else {}), at),
            )
        caller = self._caller(tenant, request.caller)
        with self._memories.of(caller) as memory:
            return caller, views.matter(next(each for each in memory.matters() if each.id == wanted))

    def _close_promise(self, tenant: str, request: wire.ClosePromise) -> tuple[Caller, inspection.Promise]:
        def found() -> tuple[Caller, inspection.Promise, datetime]:
            caller = self._caller(tenant, request.caller)
            with self._memories.of(caller) as memory:
                for promise in memory.graph().beliefs.promises:
                    if promise.id == request.promise_id:
                        return caller, inspecting.promise(promise), _after_everything(memory)
            raise EarmarkError("not_found", "That caller has no promise with that id. `inspect` shows them.", 404)

        _, promise, at = found()
        if promise.status == "open":
            kept = Claim(id=new_id(), kind="promise", relation="", value="", state="past", said_at=at)
            self._keep(tenant, request.caller, [replace(kept, record_id=f"host-{kept.id}", amends=promise.id)])
        return found()[:2]

    def _keep(self, tenant: str, name: str, claims: list[Claim]) -> None:
        no_call = Call(call_id=claims[0].id, started_at=claims[0].said_at)
        self._store.journal.add_finished(tenant, name, no_call, Admission(imported=claims))

    def _caller(self, tenant: str, name: str) -> Caller:
        if caller := self._store.caller_named(tenant, name):
            return caller
        raise EarmarkError("not_found", "Nothing is remembered of that caller.", 404)


def looks_secret(reference: str, sanitise: Callable[[str], str]) -> bool:
    """It is judged as if it were said, since any long number with no words around it would be taken for one."""
    said = f"my reference number is {reference}"
    return sanitise(said) != said


def _summary(memory: WorkingSet, turns: list[Turn], at: datetime | None) -> wire.Summary:
    said = [turn for turn in turns if at is None or turn.said_at <= at]
    lines = Summaries(memory.graph(at).beliefs, memory.matters(at)).of(said)
    return wire.Summary(call_id=turns[0].call_id, started_at=turns[0].said_at, lines=views.summary(lines))


def _target(memory: WorkingSet, request: wire.CreateMatter | wire.AmendMatter) -> Matter | None:
    latest = reversed(memory.matters())
    if isinstance(request, wire.AmendMatter):
        return next((each for each in latest if each.id == request.matter_id), None)
    key = reference_key(request.reference or "")
    return next((m for m in latest if key and m.kind == request.kind and key in map(reference_key, m.references)), None)


def _after_everything(memory: WorkingSet) -> datetime:
    """A call's own clock may run ahead of the server's."""
    said = [turns[-1].said_at for turns in memory.transcripts.of_call.values()]
    said += [claim.said_at for claim in memory.claims[-1:]]
    return max([datetime.now(UTC), *(moment + timedelta(milliseconds=1) for moment in said)])
