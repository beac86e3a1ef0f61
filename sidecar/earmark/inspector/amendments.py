"""An operator's ruling on a fact or a promise. It is one more claim, so the history before it stands."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from earmark.engine.engine import Engine
from earmark.engine.resources.activity import Happening
from earmark.errors import EarmarkError
from earmark.inspector.shapes import Amend, Amended
from earmark.store.ledger.callers import new_id
from earmark.store.ledger.spellings import plain_spelling
from earmark.wire.verbs import Affected
from earmark_pipelines.claims import OPERATOR, Claim, State, imported
from earmark_pipelines.factual import Beliefs, Fact, Promise, beliefs
from earmark_pipelines.factual.rulings import standing_alone
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.records import Call

STATES: dict[str, State] = {
    "correct": "retracted",
    "strike": "retracted",
    "confirm": "holds",
    "close": "past",
    "reopen": "holds",
}


async def amend(engine: Engine, tenant: str, request: Amend) -> Amended:
    # Read on the writer's thread too, so that a forget can't come between the reading and the writing.
    thread = engine.threads.bulk if request.dry_run else engine.threads.write
    caller_id, amended = await thread(_amend, engine, tenant, request)
    if not request.dry_run:
        engine.activity.publish(Happening("remembered", tenant, caller_id))
    return amended


def _amend(engine: Engine, tenant: str, request: Amend) -> tuple[str, Amended]:
    caller, policy = engine.store.caller_named(tenant, request.caller), engine.policies.of(tenant)
    if caller is None:
        raise EarmarkError("not_found", "Nothing is remembered of that caller.", 404)
    with engine.memories.of(caller) as memory:
        believed, known = memory.graph().beliefs, list(memory.claims)
        target = _target(believed, request)
        # A call's own clock may run ahead of the server's.
        said = [known[-1].said_at, *(turns[-1].said_at for turns in memory.transcripts.of_call.values())]
        at, now = max(datetime.now(UTC), max(said) + timedelta(milliseconds=1)), memory.now
    record_id = OPERATOR + new_id()
    ruling = Claim(id=new_id(), kind=target.kind, relation="", value="", said_at=at, record_id=record_id)
    ruling = replace(ruling, amends=target.id, state=STATES[request.action])
    claims = [standing_alone(ruling, believed, known, policy.relations)]
    if request.value and isinstance(target, Fact):
        value = policy.intake.sanitise(_new_value(request.value, target))
        slot = {"subject": target.subject, "relation": target.relation}
        successor = imported(
            id=new_id(), record_id=record_id, value=value, at=at, aspect=target.aspect, negated=target.negated, **slot
        )
        claims.append(replace(successor, position=1))
    if not request.dry_run:
        no_call = Call(call_id=record_id, started_at=at)
        engine.store.journal.add_finished(tenant, request.caller, no_call, Admission(imported=claims))
    return caller.id, Amended(changed=_changes(believed, beliefs([*known, *claims], policy.relations, now=now)))


def _target(believed: Beliefs, request: Amend) -> Fact | Promise:
    of_promise = request.action in ("close", "reopen")
    candidates: tuple[Fact | Promise, ...] = believed.promises if of_promise else believed.facts
    target = next((each for each in candidates if each.id == request.memory_id), None)
    if target is None:
        raise EarmarkError("not_found", f"This caller has no {'promise' if of_promise else 'fact'} with that id.", 404)
    if request.action == "reopen" and target.status == "open":
        raise EarmarkError("already_open", "That promise is already open.", 409)
    if request.action != "reopen" and target.status in ("historical", "done"):
        raise EarmarkError("already_over", f"That {target.kind} is already {target.status}, so it stays as it is.", 409)
    return target


def _new_value(typed: str, fact: Fact) -> str:
    value = " ".join(plain_spelling(typed).split())
    if not any(map(str.isalnum, value)):
        raise EarmarkError("bad_request", "Type the right value. To leave none, strike the fact out.", 422)
    if value == fact.value:
        raise EarmarkError("unchanged", "That is the value that it has, so nothing was changed.", 409)
    return value


def _changes(before: Beliefs, after: Beliefs) -> list[Affected]:
    """As they will be, the critical ones first."""
    old: tuple[Fact | Promise, ...] = (*before.facts, *before.promises)
    new: tuple[Fact | Promise, ...] = (*after.facts, *after.promises)
    same = {(each.id, each.text, each.status) for each in old}
    changed = (
        Affected(id=each.id, kind=each.kind, text=each.text, critical=isinstance(each, Fact) and each.critical)
        for each in new
        if (each.id, each.text, each.status) not in same
    )
    return sorted(changed, key=lambda each: not each.critical)
