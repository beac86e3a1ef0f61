"""Chooses what goes in a primer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice

from earmark_pipelines.claims import Claim
from earmark_pipelines.directives import asks_what_was_said
from earmark_pipelines.recall.indexes.graph import Belief, Graph
from earmark_pipelines.recall.indexes.note_index import DISCREDITED
from earmark_pipelines.recall.memories import Recollection, quote, stated
from earmark_pipelines.recall.open_matters import asked_after
from earmark_pipelines.recall.opening import background, standing
from earmark_pipelines.recall.search.helpfulness import those_that_help
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.search.ranking import Hit, rank
from earmark_pipelines.recall.search.routing import Routing, unique
from earmark_pipelines.recall.summarised import overview, without_repeats
from earmark_pipelines.recall.wording import asides
from earmark_pipelines.recall.wording.composition import Composed, Line, compose
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Considered, Turn
from earmark_pipelines.sent_primers import Miss

RANKED = 16


@dataclass(frozen=True, slots=True)
class Primer:
    lines: Sequence[Line] = ()
    memories: Sequence[Recollection] = ()  # best first, whether or not they are in the text
    used: Sequence[str] = ()  # the ids of what is in the text
    considered: Sequence[Considered] = ()
    weighed: Sequence[tuple[Recollection, Miss | None]] = ()  # every candidate, ranked or not, and why it was left out
    claims: Sequence[Claim] = ()  # those that its beliefs were folded from

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def persona_words(self) -> list[str]:
        return [line.text for line in self.lines if line.persona]


def primer_for(
    memory: WorkingSet,
    query: Query,
    limit: int = 5,
    max_tokens: int | None = None,
    *,
    now: datetime,
    advice: str | None = None,
    with_opening: bool = False,
    hits: Sequence[Hit] | None = None,
    moment: Recollection | None = None,
) -> Primer:
    """`hits` are those of `hits_for`, where they were reranked in between. Any erased since then is dropped.

    `moment` is from `like_moment`.
    """
    routing, insights = Routing(memory, query), memory.insights(query.at, query.call_id)
    helping, chosen, others, misses = _search(
        memory, query, routing, hits_for(memory, query, limit) if hits is None else hits, limit
    )
    best = max((each.score for each in (*chosen, *others)), default=0.0)
    summaries = [stated(summary, best) for summary in overview(memory, query.text, query.at)]
    matters = asked_after(memory.matters(query.at), query, {turn.id for turn in helping}, query.at or now, best)
    worked = asides.what_worked(memory, insights, query, best, moment)
    chosen = unique([*matters, *worked, *summaries, *chosen])
    misses |= {each.id: Miss("limit", place, limit) for place, each in enumerate(chosen[limit:], limit + 1)}
    chosen = chosen[:limit]
    ranked = sorted(unique([*chosen, *others])[:limit], key=lambda each: -each.score)

    earlier = [turn for turn in helping if turn.call_id != query.call_id]
    felt = asides.how_it_felt(insights, query, earlier, now, routing.graph)
    stands = standing(memory, query.at) if with_opening else None
    first = stands.first() if stands else []
    rest = background(memory, routing.graph, insights, stands, query.call_id, query.at) if stands else []
    news = map(stated, routing.graph.news(query.at or now))
    wanted = [*asides.standing_lessons(insights), *chosen[:2], *first, *news, *felt, *chosen[2:], *rest]
    composed = compose(routing.graph, wanted, query.call_id, max_tokens, advice, routing.listed())
    candidates = unique([*ranked, *wanted, *others])
    cut = {memory_id for memory_id, miss in composed.misses.items() if miss.test in ("words", "tokens")}
    considered = [
        Considered(
            each.id,
            round(each.score, 3),
            each.why,
            "told" if each.id in composed.used else "over_budget" if each.id in cut else "no_help",
        )
        for each in candidates
    ]
    return replace(_primer(routing.graph, composed, candidates, misses), memories=ranked, considered=considered)


def hits_for(memory: WorkingSet, query: Query, limit: int = 5) -> list[Hit]:
    """More than `limit`, since some may prove to have nothing that can be quoted."""
    return rank(memory, query, max(limit, RANKED))


def opening_primer(
    memory: WorkingSet, call_id: str | None, max_tokens: int | None = None, at: datetime | None = None
) -> Primer:
    """For before the caller has said a word: critical facts, their name, what is open, lessons, and the last call."""
    graph, insights, stands = memory.graph(at), memory.insights(at, call_id), standing(memory, at)
    news, rest = map(stated, graph.news(at or memory.now)), background(memory, graph, insights, stands, call_id, at)
    wanted = [*stands.first(), *asides.standing_lessons(insights), *news, *rest]
    return _primer(graph, compose(graph, wanted, call_id, max_tokens), wanted, {})


def _primer(graph: Graph, composed: Composed, candidates: Sequence[Recollection], misses: dict[str, Miss]) -> Primer:
    misses = misses | composed.misses
    weighed = [
        (each, None if each.id in composed.used else misses.get(each.id, Miss("already_told")))
        for each in unique([*candidates, *composed.offered])
    ]
    return Primer(lines=composed.lines, used=composed.used, weighed=weighed, claims=graph.claims)


def _search(
    memory: WorkingSet, query: Query, routing: Routing, hits: Sequence[Hit], limit: int
) -> tuple[list[Turn], list[Recollection], list[Recollection], dict[str, Miss]]:
    """The turns that help, the memories to tell for them and for the graph, all that was found, and what it missed."""
    looking_back = asks_what_was_said(query.text)
    current = [hit for hit in hits if (turn := memory.turns.get(hit.turn.id)) and turn.text == hit.turn.text]
    current = without_repeats(memory, current, query.at)

    def best(of_this_call: bool) -> list[tuple[Hit, str]]:
        group = (hit for hit in current if (hit.turn.call_id == query.call_id) == of_this_call)
        quoted = ((hit, quote(hit.turn, query.text, verbatim=looking_back)) for hit in group)
        return list(islice(((hit, text) for hit, text in quoted if text), limit))

    quoted = [*best(False), *best(True)]
    found = {
        hit.turn.id: routing.updated(Recollection(hit.turn, text, hit.score, _evidence(hit))) for hit, text in quoted
    }
    feedback = {turn_id: memory.note_index.usefulness(turn_id, query.at) for turn_id in found}
    credible = [hit for hit, _ in quoted if feedback[hit.turn.id] > DISCREDITED]
    helping, missed = those_that_help(credible, query, looking_back)
    missed |= {turn_id: Miss("feedback", net, DISCREDITED) for turn_id, net in feedback.items() if net <= DISCREDITED}
    # A fact that several turns said is judged by the best of them.
    misses = {each.id: missed[turn_id] for turn_id in reversed(found) if turn_id in missed for each in found[turn_id]}
    chosen = [each for hit in helping for each in found[hit.turn.id]]
    others = [each for group in found.values() for each in group]
    score = min((each.score for each in chosen), default=others[0].score if others else 0.0)
    if not query.asks_advice:
        # Where search has found several answers, a belief that merely shares a word would only push one out.
        chosen += [_in_own_words(routed, others) for routed in routing.beliefs(score, only_named=len(helping) > 1)]
    return [hit.turn for hit in helping], [*chosen, *routing.clustered_with(chosen, score)], others, misses


def _in_own_words(routed: Recollection, found: list[Recollection]) -> Recollection:
    """Where search found the turn that a belief came from, the caller's own words are the surer telling."""
    belief = routed.item
    assert isinstance(belief, Belief)
    sources = {source.episode_id for source in belief.sources} if belief.status != "historical" else set()
    return next((each for each in found if each.id in sources), routed)


def _evidence(hit: Hit) -> dict[str, float]:
    evidence = {**hit.channels, "similarity": hit.similarity, "reranker": hit.relevance}
    return {channel: round(value, 3) for channel, value in evidence.items() if value is not None}
