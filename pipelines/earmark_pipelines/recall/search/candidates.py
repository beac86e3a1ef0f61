"""The episodes worth scoring. There are only so many, however long the caller's history is."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from earmark_pipelines.ports import Vector
from earmark_pipelines.recall.indexes.columns import NO_ROW, Columns, Rows, best_rows
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.working_set import WorkingSet

Marks = NDArray[np.bool_]
PER_SOURCE = 24
LATEST_VIEWED = 500  # views have no sketches, so without Qdrant only so many are read
SKETCHES_PER_CANDIDATE = 4  # a sketch is rough, so the vectors choose among several
DAYS_TO_TELL = 7  # a caller speaks of a day on that day or soon after


def candidates(memory: WorkingSet, query: Query, word_scores: Vector, limit: int) -> Rows:
    columns, recipe, most = memory.columns, query.recipe, max(PER_SOURCE, limit)
    said = _said_before(memory, query)
    earlier = said.copy()
    if query.call_id in memory.calls:
        earlier[memory.calls[query.call_id].rows] = False
    agreement = cache(lambda: memory.sketches.agreement(query.sought))

    def nearest(among: Marks) -> Rows:
        rows = np.flatnonzero(among)
        if len(rows) > most * SKETCHES_PER_CANDIDATE:
            rows = memory.sketches.nearest(agreement(), among, most * SKETCHES_PER_CANDIDATE)
        if len(rows) <= most:
            return rows
        return rows[np.argpartition(memory.similarities(rows, query.sought)[0], -most)[-most:]]

    proposed = np.array([memory.rows[found] for found in query.proposed or () if found in memory.rows], np.intp)
    # What Qdrant proposed from after `at` may have crowded out what was said before.
    index_suffices = query.proposed is not None and earlier[proposed].all()
    found = [
        proposed,
        nearest(earlier & columns["unindexed"] if index_suffices else earlier),
        nearest(said & ~earlier),
        best_rows(word_scores * earlier, most),
    ]
    if query.view and not index_suffices and earlier.any():
        latest = best_rows(columns["said_at"] * earlier, LATEST_VIEWED)
        found.append(latest[best_rows(memory.view_similarities(latest, query.view, query.sought), most)])
    if query.dates:
        found += [nearest(earlier & marks) for marks in on_named_dates(columns, query)]
    rows = np.concatenate(found)
    found += [columns.neighbours(rows, "before"), columns.neighbours(rows, "after")]
    if names := query.words & memory.names:
        theirs = earlier & columns.said_by(names)
        found += [nearest(theirs), best_rows(word_scores * theirs, most)]
    if recipe.preference or not index_suffices:
        found += [nearest(earlier & columns["preference"]), nearest(earlier & columns["firm"])]
    if recipe.critical:
        found.append(nearest(earlier & columns["critical"]))
    if recipe.latest:
        found.append(best_rows(columns["said_at"] * earlier, most))
    rows = np.unique(np.concatenate(found))
    return np.compress((rows != NO_ROW) & said[rows], rows)


def on_named_dates(columns: Columns, query: Query) -> tuple[Marks, Marks]:
    """The episodes from a month that the query names, and those from just after a day that it names."""
    in_month = np.zeros(len(columns["day"]), np.bool_)
    near_day = in_month.copy()
    for named in query.dates:
        in_month |= (columns["month"] == named.month) & (columns["year"] == (named.year or columns["year"]))
        if day := named.ordinal(query.at.year if query.at else int(columns["year"].max())):
            near_day |= (columns["day"] >= day) & (columns["day"] <= day + DAYS_TO_TELL)
    return in_month | near_day, near_day


def _said_before(memory: WorkingSet, query: Query) -> Marks:
    until = query.at.timestamp() if query.at else np.finfo(float).max
    said: Marks = memory.columns["said_at"] <= until
    said &= memory.columns["retired_at"] > until
    for row in memory.calls[query.call_id].rows if query.call_id in memory.calls else ():
        turn = memory.episodes[row].turn
        said[row] &= turn.number != query.turn_number and turn.text not in query.text
    return said
