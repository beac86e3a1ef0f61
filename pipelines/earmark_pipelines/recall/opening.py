"""What an agent should know before the caller has said a word."""

from dataclasses import dataclass, replace
from datetime import datetime

from earmark_pipelines.claims import CALLER
from earmark_pipelines.factual import Fact, Promise
from earmark_pipelines.language.small_talk import is_small_talk
from earmark_pipelines.matters.views import Matter
from earmark_pipelines.recall.indexes.graph import Graph
from earmark_pipelines.recall.indexes.insights import Insights
from earmark_pipelines.recall.memories import Recollection, quote, stated
from earmark_pipelines.recall.open_matters import MOST_TOLD, leading
from earmark_pipelines.recall.wording import asides
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.words import content_words

OPENING_PROMISES = 3


@dataclass(frozen=True, slots=True)
class Standing:
    """Who the caller is, and what is outstanding."""

    names: list[Fact]  # what they ask to be called comes first
    matters: list[Matter]
    overdue: list[Promise]
    promised: list[Promise]  # open, and not yet overdue

    def first(self) -> list[Recollection]:
        late = (stated(promise) for promise in self.overdue[-OPENING_PROMISES:])
        told: list[Fact | Matter] = [*self.names, *self.matters[:MOST_TOLD]]
        return [*map(stated, told), *(replace(each, text=f"Overdue. {each.text}") for each in late)]


def standing(memory: WorkingSet, at: datetime | None = None) -> Standing:
    graph, now = memory.graph(at), at or memory.now
    own = {f.relation: f for f in graph.current if f.subject == CALLER and f.status == "active" and not f.negated}
    overdue = [p for p in graph.open_promises if now and p.due and p.due < now.astimezone(p.made_at.tzinfo).date()]
    return Standing(
        names=[own[relation] for relation in ("nickname", "name") if relation in own],
        matters=leading(memory.matters(at), now),
        overdue=overdue,
        promised=[promise for promise in graph.open_promises if promise not in overdue],
    )


def background(
    memory: WorkingSet, graph: Graph, insights: Insights, stands: Standing, call_id: str | None, at: datetime | None
) -> list[Recollection]:
    """For whatever room is left: the other promises, and the last call in a line."""
    promises = [stated(promise) for promise in stands.promised[-OPENING_PROMISES:]]
    trait = [stated(each) for each in asides.strongest_trait(insights)]
    # A matter tells its turns better than they do, and they may name a day that has since been moved.
    in_matters = {turn.id for matter in memory.matters(at) for turn in matter.turns}
    earlier = (call.rows for other, call in memory.calls.items() if other != call_id)
    for rows in sorted(earlier, key=lambda rows: memory.episodes[rows[-1]].turn.said_at, reverse=True):
        said = [turn for row in rows if (turn := memory.episodes[row].turn) and (at is None or turn.said_at <= at)]
        stale = (turn for turn in said if graph.outdated_in(turn) or memory.note_index.retired_at(turn.id, at))
        left_out = {turn.id for turn in stale}
        if turns := [turn for turn in said if not (turn.instruction or turn.id in left_out or is_small_talk(turn))]:
            others = [turn for turn in turns if turn.id not in in_matters]
            fullest = sorted(others, key=lambda turn: -len(content_words(turn.text)))[:1]
            unsure = [stated(note) for note in asides.sounded(turns)[-1:]]
            return [*promises, *(Recollection(turn, quote(turn)) for turn in fullest), *unsure, *trait]
    return [*promises, *trait]
