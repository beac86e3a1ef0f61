"""Finds the connected facts that keep being recalled together."""

from collections import defaultdict
from datetime import datetime
from itertools import combinations

from earmark_pipelines.claims import CALLER
from earmark_pipelines.factual import Fact
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.words import content_terms

FEWEST_CALLS = 3
COHERENCE = 0.5  # of the calls that recalled either, the share that recalled both in one primer
LARGEST = 6


def clusters(memory: WorkingSet, at: datetime) -> list[tuple[Fact, ...]]:
    """What a cluster itself brought into a primer does not count, or it would keep itself alive."""
    graph = memory.graph(at)
    calls_of: defaultdict[str, set[str]] = defaultdict(set)
    calls_of_pair: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for turn in memory.turns.values():
        told = [each.id for each in turn.considered if each.fate == "told" and "cluster" not in each.why]
        said = (fact for each in told if each in memory.turns for fact in graph.facts_of(memory.turns[each]))
        facts = [*said, *(graph.facts[each] for each in told if each in graph.facts)] if turn.said_at <= at else []
        ids = sorted({fact.id for fact in facts if _is_relevant(memory, fact, at)})
        for fact_id in ids:
            calls_of[fact_id].add(turn.call_id)
        for pair in combinations(ids, 2):
            calls_of_pair[pair].add(turn.call_id)

    group_of: dict[str, frozenset[str]] = {}
    for (one, other), together in sorted(calls_of_pair.items(), key=lambda each: (-len(each[1]), each[0])):
        coherent = len(together) >= max(FEWEST_CALLS, COHERENCE * len(calls_of[one] | calls_of[other]))
        joined = group_of.get(one, frozenset([one])) | group_of.get(other, frozenset([other]))
        if coherent and len(joined) <= LARGEST and _are_connected(graph.facts[one], graph.facts[other]):
            group_of |= dict.fromkeys(joined, joined)
    return [tuple(graph.facts[each] for each in group) for group in sorted(map(sorted, set(group_of.values())))]


def _is_relevant(memory: WorkingSet, fact: Fact, at: datetime) -> bool:
    """A critical fact is in every primer, and so is recalled with everything."""
    current = fact.status != "historical" and not memory.is_retired(fact, at)
    return current and not fact.critical and memory.note_index.usefulness(fact.id, at) >= 0


def _are_connected(one: Fact, other: Fact) -> bool:
    return (
        one.schema == other.schema
        or one.subject == other.subject != CALLER
        or bool(content_terms(one.value) & content_terms(other.value))
        or bool({source.call_id for source in one.sources} & {source.call_id for source in other.sources})
    )
