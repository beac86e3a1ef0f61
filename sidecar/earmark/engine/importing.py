"""A finished call, as `remember` receives it, to what the journal should add."""

from dataclasses import replace
from datetime import datetime
from itertools import count, pairwise

from earmark.engine.policies import TenantRules
from earmark.errors import EarmarkError
from earmark.store.callers import new_id
from earmark.store.journal import OpenCall
from earmark.wire import verbs
from earmark.wire.base import Prosody
from earmark_pipelines.claims import Claim, imported, retraction
from earmark_pipelines.forgetting.cuts import unasked
from earmark_pipelines.intake.admission import Admission, Audit, Recent
from earmark_pipelines.intake.exclusions import recent_on_reopening
from earmark_pipelines.records import Call, ToolUse, Turn, positional_id
from earmark_pipelines.redaction import WINDOW
from earmark_pipelines.words import plain_words

CHARACTERS_A_TURN = 400  # a long turn counts as several


def size_in_turns(request: verbs.Remember) -> float:
    return len(request.facts) + sum(1 + len(said.text) / CHARACTERS_A_TURN for said in request.turns)


def turns_of(request: verbs.Remember, call: Call, stored: list[Turn]) -> list[Turn]:
    """New turns go after those already stored. One that is stored keeps its id, so that a later one can erase it."""
    known = {turn.turn_id: turn for turn in stored}
    positions = count(max((turn.position for turn in stored), default=0) + 1)
    numbers = count(max((turn.number or 0 for turn in stored), default=0) + 1)
    turns = []
    for at, said in enumerate(request.turns, 1):
        turn_id = said.id or positional_id(at)
        twin = known.get(turn_id)
        turns.append(
            Turn(
                id=twin.id if twin else new_id(),
                call_id=call.call_id,
                turn_id=turn_id,
                position=twin.position if twin else next(positions),
                number=twin.number if twin else next(numbers) if said.speaker == "caller" else None,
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


def recent_before(turns: list[Turn], found: OpenCall | None) -> list[Recent]:
    """A call that comes a turn at a time is read like one that comes whole."""
    if not found or not turns:
        return []
    first = min(turn.position for turn in turns)
    return recent_on_reopening(found.call, [turn for turn in found.turns if turn.position < first][-WINDOW:])


def without_duplicates(admission: Admission, request: verbs.Remember, stored: list[Turn]) -> Admission:
    """A turn is known by the host's id. Without one it is known by its place, and then its words must agree too."""
    host_ids = {said.id for said in request.turns}
    known = {turn.turn_id: turn for turn in stored}
    added, reworded, repeated = [], list(admission.reworded), set()
    for entry in admission.added:
        turn = entry.record
        if (twin := known.setdefault(turn.turn_id, turn)) is turn:
            added.append(entry)
        elif _is_further_redacted(turn.text, twin.text):  # the turns that now follow it showed it to hold a secret
            reworded.append(replace(entry, record=replace(turn, said_at=twin.said_at)))
        elif turn.turn_id in host_ids or (twin.speaker, twin.text) == (turn.speaker, turn.text):
            repeated.add(turn.turn_id)
        else:
            message = f"That call_id already holds other words at turn {turn.turn_id}. Use a new call_id."
            raise EarmarkError("call_conflict", message, 409)
    repeated -= {entry.record.turn_id for entry in added}
    audits = [Audit(audit.turn_id, "duplicate") if audit.turn_id in repeated else audit for audit in admission.audits]
    return replace(admission, added=added, reworded=reworded, audits=audits)


def without_forgotten(admission: Admission, turn_ids: set[str]) -> Admission:
    """They go only after intake, since redaction reads the other turns by them."""
    answers = {answer.record.id for asked, answer in pairwise(admission.added) if asked.record.turn_id in turn_ids}
    kept = (entry for entry in admission.added if entry.record.turn_id not in turn_ids)
    return replace(
        admission,
        added=[replace(e, record=unasked(e.record), vectors=None) if e.record.id in answers else e for e in kept],
        audits=[Audit(a.turn_id, "forgotten") if a.turn_id in turn_ids else a for a in admission.audits],
    )


def _is_further_redacted(text: str, stored: str) -> bool:
    return "[" in text and set(plain_words(text)) < set(plain_words(stored))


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
