"""An operator's ruling on a fact or a promise. It is one more claim, so the history before it stands."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from earmark.engine.activity import Happening
from earmark.engine.services import Services
from earmark.errors import EarmarkError
from earmark.inspector.shapes import Amend
from earmark.store.callers import new_id
from earmark_pipelines.claims import Claim, State, imported
from earmark_pipelines.factual import Beliefs, Fact, Promise
from earmark_pipelines.factual.rulings import standing_alone
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.records import Call

STATES: dict[str, State] = {"correct": "retracted", "strike": "retracted", "confirm": "holds", "close": "past"}


async def amend(services: Services, tenant: str, request: Amend) -> None:
    # Read on the writer's thread too, so that a forget can't come between the reading and the writing.
    caller_id = await services.threads.write(_amend, services, tenant, request)
    services.activity.publish(Happening("remembered", tenant, caller_id))


def _amend(services: Services, tenant: str, request: Amend) -> str:
    caller = services.store.caller_named(tenant, request.caller)
    if caller is None:
        raise EarmarkError("not_found", "Nothing is remembered of that caller.", 404)
    with services.memories.of(caller) as memory:
        believed, known = memory.graph().beliefs, list(memory.claims)
        target = _target(believed, request)
        # A call's own clock may run ahead of the server's.
        at = max(datetime.now(UTC), memory.claims[-1].said_at + timedelta(milliseconds=1))
    record_id = f"operator-{new_id()}"
    ruling = Claim(id=new_id(), kind=target.kind, relation="", value="", said_at=at, record_id=record_id)
    claims = [standing_alone(replace(ruling, amends=target.id, state=STATES[request.action]), believed, known)]
    if request.value and isinstance(target, Fact):
        value = services.policies.of(tenant).intake.sanitise(request.value.strip())
        slot = {"subject": target.subject, "relation": target.relation}
        successor = imported(
            id=new_id(), record_id=record_id, value=value, at=at, aspect=target.aspect, negated=target.negated, **slot
        )
        claims.append(replace(successor, position=1))
    no_call = Call(call_id=record_id, started_at=at)
    services.store.journal.add_finished(tenant, request.caller, no_call, Admission(imported=claims))
    return caller.id


def _target(believed: Beliefs, request: Amend) -> Fact | Promise:
    closing = request.action == "close"
    candidates: tuple[Fact | Promise, ...] = believed.promises if closing else believed.facts
    target = next((each for each in candidates if each.id == request.memory_id), None)
    if target is None:
        raise EarmarkError("not_found", f"This caller has no {'promise' if closing else 'fact'} with that id.", 404)
    if target.status in ("historical", "done"):
        raise EarmarkError("already_over", f"That {target.kind} is already {target.status}, so it stays as it is.", 409)
    return target
