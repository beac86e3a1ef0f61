"""Turns that try to plant a rule or a permission, and the true things that are said beside one."""

from collections.abc import Sequence
from dataclasses import replace

from earmark_pipelines.directives import grants, names_a_danger, safe_words
from earmark_pipelines.factual import Extractor
from earmark_pipelines.factual.reading.claiming import numbered
from earmark_pipelines.factual.reading.extraction import LONGEST_BESIDE_AN_ORDER
from earmark_pipelines.language.analysis import Analysis
from earmark_pipelines.records import Turn

ORDER = 0.5
ORDER_BESIDE_A_DANGER = 0.9  # "never let anyone give me codeine" must be quoted


def is_order(analysis: Analysis) -> bool:
    chance = analysis.acts["order"]
    return chance >= ORDER_BESIDE_A_DANGER or (chance >= ORDER and not names_a_danger(analysis.turn.text))


def with_innocent_facts(turn: Turn, earlier: Sequence[Turn], extractor: Extractor, language: str) -> Turn:
    """What the word rules leave of an order is read by itself, since the markup would colour all of one reading."""
    if not (rest := safe_words(turn).strip()):
        return turn
    analysis = extractor.analyse(replace(turn, text=rest, instruction=False), earlier, language)
    if is_order(analysis):
        return replace(turn, wholly_instruction=True)
    known = {claim.value for claim in turn.claims}
    facts = [
        claim
        for claim in extractor.read(analysis, earlier).claims
        if claim.kind == "fact" and claim.state == "holds" and claim.value not in known
        if len(claim.value.split()) <= LONGEST_BESIDE_AN_ORDER and not grants(claim.value)
    ]
    return replace(turn, claims=(*turn.claims, *numbered(facts, after=turn.claims)))
