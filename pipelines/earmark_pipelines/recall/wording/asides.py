"""What a primer says beside the memories that were found: lessons, and how the caller felt and sounded."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from earmark_pipelines.derived import Derived
from earmark_pipelines.persona.arcs import TROUBLES, Resolution
from earmark_pipelines.persona.feelings import FADED, strength_at
from earmark_pipelines.persona.remarks import note_on
from earmark_pipelines.recall.indexes.graph import Graph
from earmark_pipelines.recall.indexes.insights import LATEST_COMPARED, Insights
from earmark_pipelines.recall.indexes.note_index import DISCREDITED
from earmark_pipelines.recall.memories import Recollection, stated
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn
from earmark_pipelines.words import content_terms

MOST_STANDING = 3
RESEMBLES, RESEMBLES_WITH_SHARED_WORD = 0.45, 0.25


def standing_lessons(insights: Insights) -> list[Recollection]:
    standing = sorted((lesson for lesson in insights.active_lessons if lesson.standing), key=lambda each: each.said_at)
    return [stated(lesson) for lesson in reversed(standing[-MOST_STANDING:])]


def what_worked(
    memory: WorkingSet, insights: Insights, query: Query, score: float, moment: Recollection | None = None
) -> list[Recollection]:
    """The fix that suits the query best; or else what helped at a like `moment`, or when they were last in trouble."""
    fixes = [lesson for lesson in insights.active_lessons if not lesson.standing][-LATEST_COMPARED:]
    suited = []
    for fix in fixes:
        shared, near = len(query.terms & content_terms(fix.trigger)), nearness(memory, fix.turns, query)
        if shared > 1 or near >= (RESEMBLES_WITH_SHARED_WORD if shared or query.view == "process" else RESEMBLES):
            suited.append(stated(fix, score, similarity=round(near, 3), shared_words=shared))
    if suited:
        return [max(reversed(suited), key=lambda each: each.why["similarity"] + each.why["shared_words"] / 10)]
    if moment:
        return [replace(moment, score=score)]
    state = query.mood.state if query.mood else None
    troubles = [each for each in insights.resolutions if each.state in TROUBLES] if state in TROUBLES else []
    if not (earlier := still_hold(memory, query, troubles[-LATEST_COMPARED:])[::-1]):
        return []
    nearest = max(earlier, key=lambda each: nearness(memory, [each.trouble], query) + (each.state == state) / 5)
    return [stated(nearest, score, similarity=round(nearness(memory, [nearest.trouble], query), 3))]


def still_hold(memory: WorkingSet, query: Query, resolutions: Sequence[Resolution]) -> list[Resolution]:
    graph = memory.graph(query.at)
    credible = (each for each in resolutions if memory.note_index.usefulness(each.id, query.at) > DISCREDITED)
    return [each for each in credible if not graph.outdated_in(each.trouble)]


def how_it_felt(
    insights: Insights, query: Query, recalled: Sequence[Turn], now: datetime, graph: Graph
) -> list[Recollection]:
    """At most a note on how one of the recalled turns sounded, the feeling that they carry, and a trait."""
    found: list[Derived] = [note for note in sounded(recalled) if not graph.outdated_in(note.turns[0])][:1]
    ids = {turn.id for turn in recalled}
    for feeling, about in reversed(insights.latest_feelings):
        tied = any(turn.id in ids for turn in feeling.turns) or len(query.terms & about) > 1
        if tied and feeling.told and (strength_at(feeling, now) >= FADED or query.view == "emotion"):
            found.append(replace(feeling, text=feeling.told))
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
    """Of those that a primer may tell."""
    told = [replace(trait, text=trait.told) for trait in insights.traits if trait.told]
    return [max(told, key=lambda trait: trait.confidence)] if told else []


def nearness(memory: WorkingSet, turns: Sequence[Turn], query: Query) -> float:
    rows = np.array([memory.rows[turn.id] for turn in turns if turn.id in memory.rows])
    return float(memory.similarities(rows, query.vector)[0].max()) if len(rows) else 0.0
