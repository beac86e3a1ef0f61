"""A finished call, as `remember` receives it, to what the journal should add."""

from dataclasses import replace
from datetime import datetime
from itertools import count

from earmark.engine.resources.policies import TenantRules
from earmark.errors import EarmarkError
from earmark.store.calls.journal import OpenCall
from earmark.store.ledger.callers import new_id
from earmark.wire import verbs
from earmark.wire.base import Prosody
from earmark_pipelines.claims import Claim, imported, retraction
from earmark_pipelines.records import Call, ToolUse, Turn, positional_id

CHARACTERS_A_TURN = 400  # a long turn counts as several


def size_in_turns(request: verbs.Remember) -> float:
    return len(request.facts) + sum(1 + len(said.text) / CHARACTERS_A_TURN for said in request.turns)


def described(found: OpenCall, request: verbs.Remember) -> OpenCall:
    """A call that has only been identified learns its start, language and agent with its first turns."""
    if found.turns or found.call.left_out:
        return found
    given = request.model_dump(include={"started_at", "language", "agent"}, exclude_none=True)
    return replace(found, call=replace(found.call, **given))


def turns_of(request: verbs.Remember, call: Call, stored: list[Turn]) -> list[Turn]:
    """New turns go after all that the call has had, whether it was stored or not."""
    known = {turn.turn_id: turn.number for turn in stored} | call.left_out
    positions = count(max([call.left_out_until, *(turn.position for turn in stored)]) + 1)
    numbers = count(max((number or 0 for number in known.values()), default=0) + 1)
    taken, turns = {turn.turn_id for turn in stored}, []
    for at, said in enumerate(request.turns, 1):
        turn_id = said.id or positional_id(at)
        if turn_id not in known:
            known[turn_id] = next(numbers) if said.speaker == "caller" else None
        turns.append(
            Turn(
                id=new_id(),
                call_id=call.call_id,
                turn_id=turn_id,
                position=0 if turn_id in taken else next(positions),
                number=known[turn_id],
                speaker=said.speaker,
                text=said.text,
                said_at=call.started_at,
                name=said.name,
                agent=call.agent,
                interrupted=said.interrupted,
                prosody=said.prosody.model_dump(include=set(Prosody.model_fields)) if said.prosody else None,
                screen=said.screen.model_dump() if said.screen else None,
                tool=ToolUse(said.tool.name, said.tool.ok) if said.tool and said.speaker == "agent" else None,
            )
        )
    return turns


def claims_of(request: verbs.Remember, at: datetime, rules: TenantRules, known: list[Claim]) -> list[Claim]:
    """A record that has not changed since it was last imported adds nothing, so a nightly import does not pile up."""
    latest = {claim.record_id: claim for claim in known if claim.record_id and claim.said_at <= at}
    claims = []
    for position, fact in enumerate(request.facts):
        if fact.retracted or not (fact.relation and fact.value):
            claim = retraction(id=new_id(), record_id=fact.record_id, at=at)
        elif fact.relation in rules.relations:
            value = rules.intake.sanitise(fact.value)
            said = {"relation": fact.relation, "value": value, "subject": fact.subject, "record_id": fact.record_id}
            claim = imported(id=new_id(), at=at, negated=fact.negated, **said)
        else:
            message = f"facts.{position}.relation is not one of {', '.join(rules.relations)}. Add it to the settings."
            raise EarmarkError("bad_request", message, 422)
        before = latest.get(fact.record_id)
        if before is None or replace(before, id=claim.id, said_at=at, position=0) != claim:
            # Records imported for one moment keep the order in which they came.
            claims.append(replace(claim, position=len(known) + position))
    return claims
