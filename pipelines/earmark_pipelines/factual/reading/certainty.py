"""How sure a reading must be. A wrong fact is worse than a missing one, but a missed allergy is worse still."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from earmark_pipelines.factual.relations import Relation, Relations
from earmark_pipelines.language.analysis import Analysis
from earmark_pipelines.language.pack import words_in
from earmark_pipelines.language.spans import Span

BELIEVED = 0.65
BELIEVED_IF_CASUAL = 0.45
# A mistake about one of these costs the caller little, where one about their health, name or bank does harm.
CASUAL = (
    *("likes", "hobby", "volunteering", "favourite", "prefers", "attribute", "language"),
    *("possession", "device", "vehicle", "pet", "family", "household", "occupation", "study"),
)
BELIEVED_IF_CRITICAL = 0.6
TO_DENY_A_CRITICAL_FACT = 0.85
TO_REPEAT_THE_CONTEXT = 0.7  # a value in an earlier turn, which this one has to confirm or deny
QUOTED, QUOTED_FROM_THE_CONTEXT = 0.35, 0.5
# A doubt between two of one group leaves the fact true.
KINDRED = [
    ("likes", "hobby", "favourite", "prefers", "avoids"),
    ("condition", "ailment", "attribute"),
    ("family", "household"),
    ("possession", "device"),
    ("diet", "avoids"),
    ("name", "nickname"),
]
TASTES = ("likes", "prefers")
SUCCESSOR = "successor"
CLEAR_KIND, COULD_BE = 0.6, 0.03


def relation_of(span: Span, relations: Relations) -> tuple[Relation | None, tuple[str, ...]]:
    """Of a change whose kind is unclear, what is already held will decide. Then it also gives the kinds it could be."""
    vague = relations[SUCCESSOR]
    changes = span.switched or span.state != "holds"
    if span.kind == SUCCESSOR or (changes and span.kind in vague.stands_for and span.kinds[span.kind] < CLEAR_KIND):
        could_be = (kind for kind in vague.stands_for if span.kinds.get(kind, 0) >= COULD_BE)
        return vague, tuple(sorted(could_be, key=lambda kind: -span.kinds[kind]))
    return relations.get(span.kind), ()


def with_replacements(spans: Sequence[Span], relations: Relations) -> Iterator[Span]:
    """In "from A to B", a B of unclear kind is of A's."""
    yield from spans[:1]
    for before, span in pairwise(spans):
        ended = relation_of(before, relations)[0] if before.line == span.line and before.state != "holds" else None
        if ended and not ended.critical and span.state == "holds" and span.kinds[span.kind] < CLEAR_KIND:
            alike = {ended.name, *relations[SUCCESSOR].stands_for}
            span = replace(span, kinds={ended.name: sum(span.kinds.get(kind, 0) for kind in alike)})
        yield span


def confidence_in(span: Span, relation: Relation) -> float:
    """That it is such a value, in this state, and whose it is."""
    groups = [relation.stands_for or (span.kind,), *(group for group in KINDRED if span.kind in group)]
    others = span.owners.get("other", 0)
    # "It was never so" and "it is not so" differ only in what becomes of the history.
    state = span.states["holds"] if span.state == "holds" else 1 - span.states["holds"]
    return max(span.chance_of(*group) for group in groups) * state * max(others, 1 - others)


def is_believed(span: Span, confidence: float, relation: Relation, critical: bool, analysis: Analysis) -> bool:
    needed = BELIEVED_IF_CASUAL if relation.name in CASUAL and span.state in ("holds", "denied") else BELIEVED
    if critical:  # a hedged denial ends nothing
        needed = BELIEVED_IF_CRITICAL if span.state == "holds" or span.unsure else TO_DENY_A_CRITICAL_FACT
    return confidence >= (needed if analysis.is_own(span) else max(needed, TO_REPEAT_THE_CONTEXT))


def is_refused(span: Span, analysis: Analysis) -> bool:
    """A bare no confirms nothing that the other side has named."""
    words = set(words_in(analysis.turn.text)) - analysis.pack.fillers
    return not analysis.is_own(span) and span.state == "holds" and bool(words) and words <= analysis.pack.noes


def is_cut_short(span: Span, analysis: Analysis) -> bool:
    """A dislike of shows is not what "I don't watch shows with ghosts" tells."""
    pack, words = analysis.pack, span.words.split()
    following = analysis.turns[span.line].text[span.end :].split(maxsplit=1)[:1]
    narrowed = span.kind in TASTES and span.state == "denied" and not pack.qualifiers.isdisjoint(following)
    return narrowed or (span.kind != "note" and len(words) > 1 and words[-1] in pack.dangling | pack.qualifiers)


def worth_quoting(span: Span, relation: Relation, analysis: Analysis) -> bool:
    needed = QUOTED if analysis.is_own(span) else QUOTED_FROM_THE_CONTEXT
    return span.chance_of(relation.name) * span.states["holds"] >= needed
