"""The `forget` verb: its plan, the erasure, and a receipt drawn from that same plan."""

from collections.abc import Iterable

from earmark.engine.resources.memory_cache import Memories
from earmark.store.ledger.callers import Caller
from earmark.store.store import Store
from earmark.wire import verbs
from earmark_pipelines.derived import Derived
from earmark_pipelines.factual import Fact
from earmark_pipelines.forgetting.plan import Belief, Plan, for_call, for_caller, for_memory


class Forgetting:
    """One request. Everything here blocks."""

    def __init__(
        self, store: Store, memories: Memories, tenant: str, request: verbs.Forget, call_id: str | None
    ) -> None:
        self._store = store
        self._memories = memories
        self._tenant = tenant
        self._request = request
        self._call_id = call_id
        self._plan = Plan()
        self._planned_for: tuple[str, int] | None = None

    def preview(self) -> verbs.Forgotten:
        caller = self._store.caller_named(self._tenant, self._request.caller)
        if caller is None:
            return self._receipt(0, 0, 0)
        plan, by_memory = self._plan_for(caller), self._request.memory_id is not None
        calls = [] if by_memory else self._store.calls_of(caller)
        return self._receipt(
            callers=int(not by_memory and self._call_id is None),
            calls=sum(self._call_id in (None, call.call_id) for call in calls),
            records=len(plan.erased) + len(plan.cuts),
        )

    def erase(self, by: str | None) -> tuple[verbs.Forgotten, str | None]:
        """Also gives the caller's id. After a preview, the writer plans again only if the caller has changed."""
        erased = self._store.erasure.forget(
            self._tenant,
            self._request.caller,
            call_id=self._call_id,
            memories=None if self._request.memory_id is None else [],
            planned=self._plan_for,
            by=by,
        )
        if erased.caller_id is None:
            self._plan = Plan()
        return self._receipt(erased.callers, len(erased.calls), erased.records), erased.caller_id

    def _plan_for(self, caller: Caller) -> Plan:
        if self._planned_for != (caller.id, caller.generation):
            with self._memories.of(caller) as memory:
                if self._request.memory_id is not None:
                    self._plan = for_memory(memory, self._request.memory_id)
                else:
                    self._plan = for_caller(memory) if self._call_id is None else for_call(memory, self._call_id)
            self._planned_for = caller.id, caller.generation
        return self._plan

    def _receipt(self, callers: int, calls: int, records: int) -> verbs.Forgotten:
        """Replies end up in logs, so only a preview repeats the words that go."""
        plan, asking = self._plan, self._request.dry_run
        turns = plan.turns.items() if asking and self._request.memory_id else ()
        return verbs.Forgotten(
            callers=callers,
            calls=calls,
            records=records,
            shortened=len(plan.cuts),
            dry_run=asking,
            erased=listed(plan.lost, with_words=asking),
            changed=listed(plan.changed),
            kept=listed(plan.kept),
            turns=[verbs.AffectedTurn(id=turn, text=text, left=left) for turn, (text, left) in turns],
        )


def listed(memories: Iterable[Belief | Derived], *, with_words: bool = True) -> list[verbs.Affected]:
    affected = (
        verbs.Affected(
            id=each.id,
            kind=each.kind,
            text=each.text if with_words else None,
            critical=isinstance(each, Fact) and each.critical and each.status != "historical",
        )
        for each in memories
    )
    return sorted(affected, key=lambda each: not each.critical)
