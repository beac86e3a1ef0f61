"""An operator's ruling says enough to stand by itself, whichever of the turns behind it are erased."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from earmark_pipelines.claims import Claim
from earmark_pipelines.factual.fold import beliefs
from earmark_pipelines.factual.matching import stems
from earmark_pipelines.factual.relations import Relations, relation_named
from earmark_pipelines.factual.restating import same_choice
from earmark_pipelines.factual.views import Beliefs, Fact


def standing_alone(ruling: Claim, believed: Beliefs, claims: Sequence[Claim], relations: Relations) -> Claim:
    """`believed` is from just before it. What it confirms it repeats, and of what it ends it holds only ids."""
    for promise in believed.promises:
        if ruling.amends in promise.claim_ids:
            return replace(ruling, ends=promise.claim_ids)
    fact = next((fact for fact in believed.facts if ruling.amends in fact.claim_ids), None)
    if fact is None or fact.status == "historical":
        return ruling
    if ruling.state == "retracted":
        relation = relation_named(fact.relation, relations)
        reworded = (other for other in believed.facts if other is not fact and same_choice(fact, other, relation))
        return replace(ruling, ends=_every_saying([fact, *reworded], believed))
    sides = {side for dispute in believed.disputes if fact.id in dispute.fact_ids for side in dispute.fact_ids}
    said = [claim for claim in claims if claim.id in fact.claim_ids]
    return replace(
        ruling,
        subject=fact.subject,
        relation=fact.relation,
        aspect=fact.aspect,
        value=fact.value,
        state="denied" if fact.negated else "holds",
        on=said[0].on,
        until=next((claim.until for claim in reversed(said) if claim.until), None),
        ends=_every_saying([other for other in believed.facts if other.id in sides - {fact.id}], believed),
    )


def completed(claims: Sequence[Claim], relations: Relations) -> Iterator[Claim]:
    """Those stored rulings that name one claim and no more, made to stand alone."""
    for ruling in claims:
        if ruling.amends and not ruling.ends and not ruling.value:
            earlier = [claim for claim in claims if claim.said_at < ruling.said_at]
            if (whole := standing_alone(ruling, beliefs(earlier, relations), earlier, relations)) != ruling:
                yield whole


def _every_saying(struck: Sequence[Fact], believed: Beliefs) -> tuple[str, ...]:
    """An earlier spell of the same value too, which an erasure could make the latest."""
    meanings = set(map(_meaning, struck))
    earlier = (fact for fact in believed.facts if fact.status == "historical" and _meaning(fact) in meanings)
    return tuple(claim for fact in (*struck, *earlier) for claim in fact.claim_ids)


def _meaning(fact: Fact) -> tuple[object, ...]:
    return fact.subject, fact.relation, fact.aspect, stems(fact.value), fact.negated
