"""Joins the graph to the search: beliefs that the query leads to, and what holds now in place of stale words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

import numpy as np

from earmark_pipelines.factual import Fact
from earmark_pipelines.recall.indexes.graph import Belief, Graph
from earmark_pipelines.recall.indexes.note_index import DISCREDITED
from earmark_pipelines.recall.memories import Item, Recollection, facts_in, said_at, stated
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.wording.lists import lists_asked_for
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn
from earmark_pipelines.words import content_terms

MOST_ROUTED = 3
SOURCE_RESEMBLES = 0.25  # one shared word is not enough: "my card doesn't work" is not about a job
ONE_STATEMENT_WORDS = 14  # a turn this short says no more than its facts do
_ABOUT_THE_PAST = re.compile(
    r"\b(?:before|previous(?:ly)?|former(?:ly)?|used? to|old|earlier|originally|last|ago|history|did|was|were)\b",
    re.IGNORECASE,
)


class Routing:
    def __init__(self, memory: WorkingSet, query: Query) -> None:
        self._memory = memory
        self._query = query
        self.graph: Graph = memory.graph(query.at)
        self._words = self.graph.words_of(query.text)
        self._names_a_speaker = bool(memory.names & query.words)
        self._about_the_past = bool(_ABOUT_THE_PAST.search(query.text))

    def beliefs(self, score: float, *, only_named: bool) -> list[Recollection]:
        """The few that the query's own words lead to, best first. `only_named` asks for more than a shared word."""
        found = []
        for belief, named in dict(self.graph.route(self._words, self._memory.names)).items():
            imported = belief.sources[0].record_id
            if only_named and not (named or imported):
                continue
            sources = [source.episode_id for source in belief.sources if source.call_id != self._query.call_id]
            if imported:
                sources = [None]
            similarity = self._resemblance(sources)
            if sources and (named or similarity is None or similarity >= SOURCE_RESEMBLES):
                shared = len(self._words & content_terms(belief.text))
                found.append((shared + named + (similarity or 0), belief))
        found.sort(key=lambda each: (each[0], _changed_at(each[1])), reverse=True)
        spread = (stated(b, score, graph=round(weight, 3)) for weight, belief in found for b in self._as_of_now(belief))
        return unique(each for each in spread if self._may_be_told(each.item))[:MOST_ROUTED]

    def listed(self) -> list[Fact]:
        return lists_asked_for(self.graph, self._query.text, self._words)

    def clustered_with(self, chosen: Iterable[Recollection], score: float) -> list[Recollection]:
        """The facts that have come to be recalled together with these."""
        if not self._memory.note_index.clusters:
            return []
        own = [fact for each in chosen for fact in facts_in(each.item, self.graph)]
        ids = (other for fact in own for other in self._memory.note_index.recalled_with(fact.id, self._query.at))
        mates = (mate for other in ids if (mate := self.graph.facts.get(other)) and mate not in own)
        current = (mate for mate in mates if mate.status != "historical" and self._may_be_told(mate))
        return unique(stated(mate, score, cluster=1.0) for mate in current)[:MOST_ROUTED]

    def updated(self, found: Recollection) -> list[Recollection]:
        """An episode as it should be told today: itself, or the facts that now stand for it."""
        turn = found.item
        assert isinstance(turn, Turn)
        facts, outdated = self.graph.facts_of(turn), self.graph.outdated_in(turn)
        if len(turn.text.split()) <= ONE_STATEMENT_WORDS and (outdated or any(fact.critical for fact in facts)):
            return unique(
                stated(b, found.score, **found.why) for fact in (*facts, *outdated) for b in self._as_of_now(fact)
            )
        if outdated:
            now = unique(stated(b) for fact in outdated for b in self.graph.successors(fact) or [fact])[:2]
            how = "may have changed" if all(fact.revived for fact in outdated) else "since changed"
            text = f"{found.text} ({how}: {'; '.join(each.text for each in now)})"
            return [replace(found, text=text, also=tuple(each.item for each in now))]
        return [found]

    def _may_be_told(self, item: Item) -> bool:
        if not isinstance(item, Fact):
            return True
        discredited = self._memory.note_index.usefulness(item.id, self._query.at) <= DISCREDITED
        return not (discredited or self._memory.is_retired(item, self._query.at))

    def _as_of_now(self, belief: Belief) -> Iterator[Belief]:
        """What holds comes first. What no longer does is told if it is asked about, or if nothing took its place."""
        if not isinstance(belief, Fact):
            yield belief
        elif belief.status != "historical":
            yield belief
            yield from self.graph.predecessors(belief) if self._about_the_past else ()
        else:
            yield from (successors := self.graph.successors(belief))
            if (
                (self._about_the_past and not belief.struck)
                or not successors
                or content_terms(belief.value) & self._words
            ):
                yield belief

    def _resemblance(self, episode_ids: list[str | None]) -> float | None:
        """None for what no episode said: the host's records, and the agent's promises."""
        rows = [self._memory.rows[found] for found in episode_ids[-3:] if found and found in self._memory.rows]
        if not rows:
            return None
        plain, distinct = self._memory.similarities(np.array(rows), self._query.vector, self._query.sought)
        # A turn's vector has its speaker's name, so a query that names them resembles all that they said.
        return float((distinct if self._names_a_speaker else plain).max())


def _changed_at(belief: Belief) -> datetime:
    return (belief.valid_to or belief.last_said_at) if isinstance(belief, Fact) else said_at(belief)


def unique(memories: Iterable[Recollection]) -> list[Recollection]:
    first: dict[str, Recollection] = {}
    for memory in memories:
        first.setdefault(memory.id, memory)
    return list(first.values())
