"""An LLM's answer is not trusted: a fact counts only if the turn's own words bear it out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field, OnErrorOmit

from earmark_pipelines.claims import CALLER, Claim
from earmark_pipelines.factual.held import is_critical
from earmark_pipelines.factual.matching import stems
from earmark_pipelines.factual.reading.claiming import blank_claim, numbered
from earmark_pipelines.factual.reading.llm_prompt import Excerpt
from earmark_pipelines.factual.relations import ASPECT, Relations
from earmark_pipelines.factual.revision import SURE_ENOUGH_TO_END_CRITICAL
from earmark_pipelines.intake.classify import question_in
from earmark_pipelines.language.dates import find_dates
from earmark_pipelines.language.numbers import quantity
from earmark_pipelines.language.pack import language_of
from earmark_pipelines.records import Turn, UnderstoodTurn
from earmark_pipelines.words import plain_words, sentences

CONFIDENCE = SURE_ENOUGH_TO_END_CRITICAL - 0.05  # so an LLM can dispute a critical fact, and never close one
MOST_WORDS, MOST_FACTS_A_TURN = 8, 12
# With no brackets, it can hold neither a redaction placeholder nor markup.
PLAIN_PHRASE = re.compile(r"[\w .,:'\u2019&/%+-]{1,80}")


class Proposal(BaseModel):
    turn: int
    subject: str = CALLER
    relation: str
    aspect: str | None = None
    value: str = Field(coerce_numbers_to_str=True)
    state: Literal["holds", "denied", "past"] = "holds"
    hedged: bool = False


class Answer(BaseModel):
    facts: list[OnErrorOmit[Proposal]]


def proposals_in(content: str) -> list[Proposal]:
    """Raises ValueError unless it has a list of facts. One that is misshapen is left out, and the rest stand."""
    return Answer.model_validate_json(content).facts


def reviewed(batch: Sequence[Excerpt], proposals: Sequence[Proposal], relations: Relations) -> list[Turn]:
    """Every turn of the batch, marked as read, with the valid proposals among its claims."""
    turns = []
    for excerpt in batch:
        own = [proposal for proposal in proposals if proposal.turn == excerpt.turn.position][:MOST_FACTS_A_TURN]
        valid = [claim for proposal in own if (claim := _claim(proposal, excerpt, relations))]
        turns.append(replace(excerpt.turn, claims=_merged(excerpt.turn, valid, relations), read_by_llm=True))
    return turns


def _claim(proposal: Proposal, excerpt: Excerpt, relations: Relations) -> Claim | None:
    turn, relation = excerpt.turn, relations.get(proposal.relation)
    value, subject = proposal.value.strip(), proposal.subject.strip()
    if relation is None or (relation.numeric and quantity(value) is None):
        return None
    aspect = (proposal.aspect or "").strip() if ASPECT in relation.text else None
    is_speaker = subject.casefold() == CALLER
    said = _stated_words(excerpt)
    if not all(_was_said(part, said) for part in (value, aspect, None if is_speaker else subject) if part is not None):
        return None
    dates = find_dates(value, turn.said_at, language_of(turn.text)) if relation.schema == "events" else []
    return replace(
        blank_claim(turn),
        subject=(turn.name or CALLER) if is_speaker else subject,
        relation=relation.name,
        aspect=aspect,
        value=value,
        state=proposal.state,
        hedged=proposal.hedged,
        confidence=round(CONFIDENCE * turn.trust, 3),
        on=next((mention.day for mention in dates if mention.precision == "day"), None),
        until=dates[0].last_day if dates else None,
    )


def _stated_words(excerpt: Excerpt) -> set[str]:
    """A small model finds a fact in anything, so what the caller only asks bears none out, and answers no question."""
    stated = [sentence for sentence in sentences(excerpt.said) if not question_in(sentence)]
    return set(plain_words(" ".join([excerpt.question, *stated]))) if stated else set()


def _was_said(phrase: str, said: set[str]) -> bool:
    words = plain_words(phrase)
    return bool(PLAIN_PHRASE.fullmatch(phrase)) and 0 < len(words) <= MOST_WORDS and said.issuperset(words)


def _merged(turn: UnderstoodTurn, proposed: Sequence[Claim], relations: Relations) -> tuple[Claim, ...]:
    claims = {claim.id: claim for claim in turn.claims}
    local = [claim for claim in turn.claims if claim.kind == "fact"]
    news = {_meaning(claim): claim for claim in proposed}
    unconfirmed = [claim for claim in local if news.pop(_meaning(claim), None) is None]
    settled = {stems(claim.value) for claim in local if _is_settled(claim, relations)}
    for new in news.values():
        if stems(new.value) in settled:
            continue
        if old := next((claim for claim in unconfirmed if stems(claim.value) == stems(new.value)), None):
            unconfirmed.remove(old)
            # It keeps its id, which a host may already have seen as a fact's.
            dated = new if new.until else old
            claims[old.id] = replace(
                new,
                id=old.id,
                ordinal=old.ordinal,
                on=dated.on,
                until=dated.until,
                switched=old.switched,
                revived=old.revived,
            )
        else:
            (added,) = numbered([new], after=claims.values())
            claims[added.id] = added
    return tuple(claims.values())


def _meaning(claim: Claim) -> tuple[object, ...]:
    subject, aspect, value = (stems(part or "") for part in (claim.subject, claim.aspect, claim.value))
    return subject, claim.relation, aspect, value, claim.state, claim.hedged


def _is_settled(claim: Claim, relations: Relations) -> bool:
    """What is critical, and what the caller took back, is not the LLM's to change."""
    return (is_critical(claim, relations) and claim.state != "denied") or claim.state == "retracted"
