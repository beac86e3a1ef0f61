"""How sure a reading must be. A wrong fact is worse than a missing one, but a missed allergy is worse still."""

from earmark_pipelines.factual.relations import Relation, Relations
from earmark_pipelines.language.analysis import Analysis
from earmark_pipelines.language.spans import Span

BELIEVED = 0.6
BELIEVED_IF_CRITICAL = 0.6
TO_DENY_A_CRITICAL_FACT = 0.85
TO_REPEAT_THE_CONTEXT = 0.7  # a value in an earlier turn, which this one has to confirm or deny
QUOTED = 0.2
# A doubt between two of one group leaves the fact true.
KINDRED = [
    ("likes", "hobby", "favourite", "prefers", "avoids"),
    ("condition", "ailment", "attribute"),
    ("family", "household"),
    ("possession", "device"),
    ("diet", "avoids"),
    ("name", "nickname"),
]
SUCCESSOR = "successor"
COULD_BE = 0.03


def relation_of(span: Span, relations: Relations) -> tuple[Relation | None, tuple[str, ...]]:
    """Of a change whose kind is unclear, what is already held will decide. Then it also gives the kinds it could be."""
    vague = relations[SUCCESSOR]
    changes = span.switched or span.state != "holds"
    if span.kind == SUCCESSOR or (changes and span.kind in vague.stands_for and span.kinds[span.kind] < BELIEVED):
        could_be = (kind for kind in vague.stands_for if span.kinds.get(kind, 0) >= COULD_BE)
        return vague, tuple(sorted(could_be, key=lambda kind: -span.kinds[kind]))
    return relations.get(span.kind), ()


def confidence_in(span: Span, relation: Relation) -> float:
    """That it is such a value, in this state, and whose it is."""
    groups = [relation.stands_for or (span.kind,), *(group for group in KINDRED if span.kind in group)]
    others = span.owners.get("other", 0)
    # "It was never so" and "it is not so" differ only in what becomes of the history.
    state = span.states["holds"] if span.state == "holds" else 1 - span.states["holds"]
    return max(span.chance_of(*group) for group in groups) * state * max(others, 1 - others)


def is_believed(span: Span, confidence: float, critical: bool, analysis: Analysis) -> bool:
    if critical:
        return confidence >= (BELIEVED_IF_CRITICAL if span.state == "holds" else TO_DENY_A_CRITICAL_FACT)
    return confidence >= (BELIEVED if analysis.is_own(span) else TO_REPEAT_THE_CONTEXT)


def worth_quoting(span: Span, relation: Relation) -> bool:
    return span.chance_of(relation.name) * span.states["holds"] >= QUOTED
