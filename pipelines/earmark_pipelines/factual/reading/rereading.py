"""Turns that an earlier analyser read are read again. What people ruled on, and what is critical, is not lost by it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from earmark_pipelines.claims import Claim
from earmark_pipelines.factual.fold import beliefs
from earmark_pipelines.factual.held import is_critical
from earmark_pipelines.factual.matching import stems
from earmark_pipelines.factual.reading.claiming import numbered
from earmark_pipelines.factual.reading.extraction import Extractor
from earmark_pipelines.factual.relations import CORRECTION, Relations
from earmark_pipelines.language.analysis import Analysis
from earmark_pipelines.records import Turn


def ruled_on(claims: Sequence[Claim], relations: Relations) -> set[str]:
    """The ids of every claim in a fact or a promise that an operator has confirmed, struck out or closed."""
    named = {each for claim in claims if claim.amends for each in (claim.amends, *claim.ends)}
    if not named:
        return set()
    found = beliefs(claims, relations)
    groups = [
        *(fact.claim_ids for fact in found.facts if fact.struck or not named.isdisjoint(fact.claim_ids)),
        *(promise.claim_ids for promise in found.promises if not named.isdisjoint(promise.claim_ids)),
    ]
    return set().union(*groups)


def read_again(analysis: Analysis, earlier: Sequence[Turn], extractor: Extractor, ruled: Collection[str]) -> Turn:
    """The analysed turn, with its new claims."""
    old, new = analysis.turn, extractor.read(analysis, earlier)
    kept = [claim for claim in old.claims if claim.id in ruled or _stands(claim, new, analysis, extractor)]
    return replace(new, claims=_merged(old.claims, kept, new.claims))


def _stands(old: Claim, new: Turn, analysis: Analysis, extractor: Extractor) -> bool:
    """An old claim gives way to a new reading of its words. With none, it goes only if nothing bears it out."""
    if any(_same_words(old, claim) for claim in new.claims):
        return False
    if new.read_by_llm or old.relation == CORRECTION:
        return True
    if old.state == "holds" and is_critical(old, extractor.relations):
        return True
    return any(span.state == old.state and stems(span.words) & stems(old.value) for span in analysis.spans)


def _merged(old: Sequence[Claim], kept: Sequence[Claim], new: Sequence[Claim]) -> tuple[Claim, ...]:
    """A claim that is found again keeps its id, which feedback and hosts know its fact by."""
    claims, free = list(kept), [claim for claim in old if claim not in kept]
    for claim in new:
        if any(_same_words(claim, other) for other in kept):
            continue
        if twin := next((other for other in free if _same_words(claim, other) and other.state == claim.state), None):
            free.remove(twin)
            claims.append(replace(claim, id=twin.id, ordinal=twin.ordinal, revived=twin.revived))
        else:
            claims += numbered([claim], after=[*old, *claims])
    return tuple(claims)


def _same_words(one: Claim, other: Claim) -> bool:
    first, second = stems(one.value), stems(other.value)
    return one.kind == other.kind and (first <= second or second <= first)
