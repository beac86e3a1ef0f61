"""Beliefs as a pure function of claims, so that any moment, any subset and any order of arrival can be replayed."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from earmark_pipelines.claims import CALLER, Claim, spoken_order
from earmark_pipelines.factual.acquaintances import Acquaintances
from earmark_pipelines.factual.held import Belief, plain_name
from earmark_pipelines.factual.reading.promises import best_match
from earmark_pipelines.factual.relations import ASPECT, VALUE, Relations
from earmark_pipelines.factual.revision import TIME_PASSED, Revision
from earmark_pipelines.factual.views import Beliefs, Dispute, Fact, Promise, Source
from earmark_pipelines.language.dates import written

HEDGED_WEIGHT = 0.6
OPEN_PROMISES_COMPARED = 20  # the latest of each kind of action


def beliefs(
    claims: Iterable[Claim], relations: Relations, at: datetime | None = None, now: datetime | None = None
) -> Beliefs:
    """What was believed at `at`, or after the last claim. Of two claims with one id, the later given is used.

    Whatever ends by itself has ended if its time passed before `at`, or else before `now`.
    """
    unique = {claim.id: claim for claim in claims}.values()
    ordered = sorted((claim for claim in unique if at is None or claim.said_at <= at), key=spoken_order)
    people = Acquaintances(ordered)
    revision = Revision(relations, people)
    for claim in ordered:
        if claim.kind == "fact":
            revision.apply(claim)
    if moment := at or now:
        revision.expire(moment)
    passing = (belief for belief in revision.all if not belief.ended_at or belief.reason == TIME_PASSED)
    return Beliefs(
        facts=tuple(_fact(belief, people) for belief in revision.all),
        expiries=tuple(sorted(belief.expires_at for belief in passing if belief.expires_at)),
        promises=_promises([claim for claim in ordered if claim.kind == "promise"]),
        disputes=tuple(_disputes(revision.all, people)),
    )


def _sources(claims: Sequence[Claim]) -> tuple[Source, ...]:
    places = dict.fromkeys((claim.call_id, claim.turn_id, claim.episode_id, claim.record_id) for claim in claims)
    return tuple(Source(call_id=c, turn_id=t, episode_id=e, record_id=r) for c, t, e, r in places)


def _phrase(belief: Belief, people: Acquaintances) -> str:
    relation, name = belief.relation, belief.relation.name.replace("_", " ")
    held = relation.text or f"{name}: {VALUE}"
    template = (relation.negated_text or f"not so: {held}") if belief.negated else held
    if belief.struck:
        template = f"struck out as untrue: {template}"
    elif belief.ended_at:
        template = (not belief.negated and relation.past_text) or f"previously: {template}"
    value = plain_name(belief.value, relation) if relation.shows_alias else belief.value
    if day := belief.claims[0].on:
        value = f"{value} ({written(day)})"
    elif relation.dated and not belief.negated:
        value = f"{value} (as of {written(_worded_by(belief).said_at.date())})"
    phrase = template.replace(ASPECT, belief.aspect or "").replace(VALUE, value).strip()
    if quote := _doubtful_words(belief):
        phrase = f"possible {name}, so ask. Said: {quote}"
    if belief.subject == CALLER:
        return phrase
    return f"{belief.subject if relation.name == 'name' else people.label(belief.subject)}: {phrase}"


def _worded_by(belief: Belief) -> Claim:
    return next(claim for claim in reversed(belief.claims) if claim.value == belief.value)


def _doubtful_words(belief: Belief) -> str | None:
    """A paraphrase of an unsure reading could be its opposite."""
    unsure = not belief.ended_at and all(claim.quote for claim in belief.claims)
    return belief.claims[-1].quote if unsure else None


def _fact(belief: Belief, people: Acquaintances) -> Fact:
    first, text = belief.claims[0], _phrase(belief, people)
    disputed = not belief.ended_at and bool(belief.contenders or belief.questioned)
    revived = not belief.ended_at and belief.claims[-1].revived
    if disputed or revived or (all(claim.hedged for claim in belief.claims) and not belief.struck and not first.quote):
        text += " (unconfirmed)"
    # Saying it twice in one call is no more evidence than saying it once.
    by_call: defaultdict[str | None, float] = defaultdict(float)
    for claim in belief.claims:
        by_call[claim.call_id] = max(by_call[claim.call_id], claim.confidence * (HEDGED_WEIGHT if claim.hedged else 1))
    return Fact(
        id=first.id,
        text=text[:1].upper() + text[1:],
        sources=_sources(belief.claims),
        subject=belief.subject,
        relation=belief.relation.name,
        schema=belief.relation.schema,
        aspect=belief.aspect,
        value=belief.value,
        negated=belief.negated,
        status="historical" if belief.ended_at else "disputed" if disputed else "active",
        valid_from=None if first.state == "past" else first.said_at,
        valid_to=belief.ended_at,
        said_at=next((claim for claim in reversed(belief.claims) if not claim.amends), first).said_at,
        last_said_at=belief.claims[-1].said_at,
        confidence=round(1 - math.prod(1 - confidence for confidence in by_call.values()), 3),
        struck=belief.struck,
        revived=revived,
        critical=belief.critical,
        news_until=first.said_at + timedelta(days=days) if (days := belief.relation.news_days) else None,
        reason="What had ended it was forgotten" if revived else belief.reason,
        agent=first.agent,
        record_id=next(iter(belief.records), first.record_id),
        claim_ids=tuple(claim.id for claim in belief.claims),
    )


def _disputes(everything: Sequence[Belief], people: Acquaintances) -> Iterator[Dispute]:
    told: set[Belief] = set()
    for belief in everything:
        if belief not in told and not belief.ended_at and (belief.contenders or belief.questioned):
            sides = [belief, *belief.contenders]
            told.update(sides)
            ask = "Ask which is right" if belief.contenders else "Ask whether this still holds"
            text = f"{ask}: {'; or '.join(_phrase(side, people) for side in sides)}"
            yield Dispute(fact_ids=tuple(side.claims[0].id for side in sides), text=text)


def _promises(claims: Sequence[Claim]) -> tuple[Promise, ...]:
    made: list[list[Claim]] = []
    done_at: dict[str, datetime] = {}
    waiting: defaultdict[str, list[list[Claim]]] = defaultdict(list)
    for claim in claims:
        if claim.amends:
            for said in (said for said in made if any(each.id in (claim.amends, *claim.ends) for each in said)):
                if claim.state == "holds" and said[0].id in done_at:  # reopened
                    del done_at[said[0].id]
                    waiting[said[0].relation].append(said)
                elif claim.state != "holds" and said[0].id not in done_at:
                    done_at[said[0].id] = claim.said_at
                    waiting[said[0].relation].remove(said)
            continue
        recent = waiting[claim.relation][-OPEN_PROMISES_COMPARED:]
        if claim.state == "holds":
            recent = [said for said in recent if said[0].subject == claim.subject]
        else:
            # Either side may report that it was done, but not in the breath that promised it.
            recent = [said for said in recent if said[-1].episode_id != claim.episode_id]
        match = best_match(claim.value, [said[0].value for said in recent])
        if match is None:
            if claim.state == "holds":
                made.append([claim])
                waiting[claim.relation].append(made[-1])
        elif claim.state == "holds":
            recent[match].append(claim)
        else:
            done_at[recent[match][0].id] = claim.said_at
            waiting[claim.relation].remove(recent[match])
    return tuple(_promise(said, done_at.get(said[0].id)) for said in made)


def _promise(claims: Sequence[Claim], done_at: datetime | None) -> Promise:
    first = claims[0]
    dated = next((claim for claim in reversed(claims) if claim.on), first)  # a new date puts it off
    text = f'{first.subject[:1].upper()}{first.subject[1:]} promised: "{dated.value}"'
    if done_at or dated.on:
        text += f" (due {written(dated.on)})" if dated.on and not done_at else " (done)"
    return Promise(
        id=first.id,
        text=text,
        sources=_sources(claims),
        by=first.subject,
        due=dated.on,
        status="done" if done_at else "open",
        made_at=first.said_at,
        done_at=done_at,
        agent=first.agent,
        claim_ids=tuple(claim.id for claim in claims),
    )
