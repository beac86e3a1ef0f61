"""Several values of one relation in one line, so that a whole list fits a primer."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from earmark_pipelines.claims import CALLER
from earmark_pipelines.derived import Derived
from earmark_pipelines.factual import Fact
from earmark_pipelines.language.pack import packs, words_in
from earmark_pipelines.recall.indexes.graph import Graph
from earmark_pipelines.recall.memories import Recollection, stated
from earmark_pipelines.recall.wording.quoting import defuse


def lists_asked_for(graph: Graph, query: str, words: set[str]) -> list[Fact]:
    """All that is held under a relation that the query names, of whomever it names, or else of the caller."""
    said = set(words_in(query))
    relations = {relation for pack in packs().values() for relation, names in pack.lists.items() if names & said}
    if not relations:
        return []
    held = [fact for fact in graph.current if fact.relation in relations and not fact.negated]
    subjects = graph.subjects_named(words) or {CALLER}
    listed = [fact for fact in held if fact.subject in subjects]
    return listed or (held if subjects == {CALLER} else [])


def in_lines(facts: Iterable[Fact], graph: Graph) -> list[Recollection]:
    """One that is unconfirmed keeps a line of its own, to say so."""
    groups: defaultdict[object, list[Fact]] = defaultdict(list)
    for fact in facts:
        plain = fact.status == "active" and fact.text.endswith(fact.value)
        groups[(fact.subject, fact.relation) if plain else fact.id].append(fact)
    return [_line(group, graph) for group in groups.values()]


def _line(facts: Sequence[Fact], graph: Graph) -> Recollection:
    first, doses = facts[0], [graph.dose_of(fact) for fact in facts]
    if len(facts) == 1 and not doses[0]:
        return stated(first)
    values = (f"{fact.value} ({dose.value})" if dose else fact.value for fact, dose in zip(facts, doses, strict=True))
    text = first.text.removesuffix(first.value) + ", ".join(values) if first.text.endswith(first.value) else first.text
    kind = "critical" if any(fact.critical for fact in facts) else "fact"
    said_at = max(fact.said_at for fact in facts)
    line = Derived(id=first.id, kind=kind, text=text, said_at=said_at, turns=())
    listed = tuple(fact for fact in (*facts, *doses) if fact)
    return Recollection(line, defuse(text), covers=tuple(fact.id for fact in listed), also=listed)
