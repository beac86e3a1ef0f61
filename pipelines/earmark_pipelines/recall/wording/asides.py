"""What a primer says beside the memories that were found: lessons, and how the caller felt and sounded."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from earmark_pipelines.derived import Derived
from earmark_pipelines.persona.engrams import note_on
from earmark_pipelines.persona.feelings import FADED, strength_at
from earmark_pipelines.recall.indexes.graph import Graph
from earmark_pipelines.recall.indexes.insights import LATEST_COMPARED, Insights
from earmark_pipelines.recall.memories import Recollection, stated
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn
from earmark_pipelines.words import content_terms

MOST_STANDING = 3
RESEMBLES, RESEMBLES_WITH_SHARED_WORD = 0.45, 0.25
TROUBLED = ("frustrated", "confused")


def standing_lessons(insights: Insights) -> list[Recollection]:
    standing = sorted((lesson for lesson in insights.active_lessons if lesson.standing), key=lambda each: each.said_at)
    return [stated(lesson) for lesson in reversed(standing[-MOST_STANDING:])]


def what_worked(memory: WorkingSet, insights: Insights, query: Query, score: float) -> list[Recollection]:
    """The fix that suits the query best, and for a caller in trouble again, what resolved it last time."""
    fixes = [lesson for lesson in insights.active_lessons if not lesson.standing][-LATEST_COMPARED:]
    suited = []
    for fix in fixes:
        shared, nearness = len(query.terms & content_terms(fix.trigger)), _nearness(memory, fix.turns, query)
        if shared > 1 or nearness >= (RESEMBLES_WITH_SHARED_WORD if shared or query.view == "process" else RESEMBLES):
            suited.append(stated(fix, score, similarity=round(nearness, 3), shared_words=shared))
    if suited:
        return [max(reversed(suited), key=lambda each: each.why["similarity"] + each.why["shared_words"] / 10)]
    state = query.mood.state if query.mood else None
    if state not in TROUBLED or not insights.resolutions:
        return []
    earlier = reversed(insights.resolutions[-LATEST_COMPARED:])
    nearest = max(earlier, key=lambda each: _nearness(memory, [each.trouble], query) + (each.state == state) / 5)
    return [stated(nearest, score, similarity=round(_nearness(memory, [nearest.trouble], query), 3))]


def how_it_felt(
    insights: Insights, query: Query, recalled: Sequence[Turn], now: datetime, graph: Graph
) -> list[Recollection]:
    """At most a note on how one of the recalled turns sounded, the feeling that they carry, and a trait."""
    found: list[Derived] = [note for note in sounded(recalled) if not graph.outdated_in(note.turns[0])][:1]
    ids = {turn.id for turn in recalled}
    for feeling, about in reversed(insights.latest_feelings):
        tied = any(turn.id in ids for turn in feeling.turns) or len(query.terms & about) > 1
        if tied and (strength_at(feeling, now) >= FADED or query.view == "emotion"):
            found.append(feeling)
            break
    if query.mood and query.mood.feeling:
        found += strongest_trait(insights)
    return [stated(each) for each in found]


def sounded(turns: Sequence[Turn]) -> list[Derived]:
    """Notes on those that did not sound firm."""
    return [note for turn in turns if turn.sounded != "confident" and (note := note_of(turn))]


def note_of(turn: Turn) -> Derived | None:
    text = None if turn.instruction else note_on(turn)
    return Derived(id=f"{turn.id}-note", kind="note", text=text, said_at=turn.said_at, turns=(turn,)) if text else None


def strongest_trait(insights: Insights) -> list[Derived]:
    return [max(insights.traits, key=lambda trait: trait.confidence)] if insights.traits else []


def _nearness(memory: WorkingSet, turns: Sequence[Turn], query: Query) -> float:
    rows = np.array([memory.rows[turn.id] for turn in turns if turn.id in memory.rows])
    return float(memory.similarities(rows, query.vector)[0].max()) if len(rows) else 0.0
