"""Scores the candidates: each on its own, then with its neighbours and its call, then by what kind of turn it is."""

import math
from dataclasses import dataclass

import numpy as np

from earmark_pipelines.ports import Vector
from earmark_pipelines.recall.indexes.columns import NO_ROW, Columns, Rows, Table
from earmark_pipelines.recall.indexes.word_index import Matches
from earmark_pipelines.recall.search.candidates import candidates, on_named_dates
from earmark_pipelines.recall.search.query import Query, Recipe
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn
from earmark_pipelines.words import plain_words, terms

NORM_SAMPLE = 64
# A caller with few memories has too few scores to judge one against, so these are mixed in.
SIMILARITY_SPREAD, WORD_SPREAD, PRIOR_WEIGHT = 0.1, 0.5, 8
RECENCY_HALF_LIFE_S = 14 * 86400
FULL_TURN_TERMS = 30


@dataclass(frozen=True, slots=True)
class Hit:
    turn: Turn
    score: float
    channels: dict[str, float]  # what the score is a weighted sum of
    similarity: float  # a cosine, halfway between the whole turn's and its nearest part's
    word_score: float
    firm: bool = False  # it states a rule or an aversion
    relevance: float | None = None  # the reranker's logit, if it read this one


def rank(memory: WorkingSet, query: Query, limit: int) -> list[Hit]:
    """Best first: up to `limit` from earlier calls, and as many again from the call that asks."""
    if not memory.episodes:
        return []
    columns, recipe = memory.columns, query.recipe
    names = memory.names.intersection(plain_words(query.text))
    matches = memory.words.match(set(terms(query.text)) - set(terms(" ".join(names))), columns["call"])
    rows = candidates(memory, query, matches.of_rows, limit)
    if not len(rows):
        return []
    turns = [memory.episodes[row].turn for row in rows.tolist()]
    channels, cosines = _channels(memory, query, rows, matches)
    if names:
        named = {name for name in {turn.name for turn in turns} if name and names.intersection(plain_words(name))}
        channels["kind"] += recipe.named_speaker * np.array([turn.name in named for turn in turns])
    if memory.note_index.feedback:
        useful = np.array([memory.note_index.usefulness(turn.id, query.at) for turn in turns])
        channels["feedback"] = recipe.feedback * np.sign(useful) * np.log2(1 + np.abs(useful))
    scores = np.sum([query.weights.get(name, 1) * channel for name, channel in channels.items()], axis=0)

    order = np.argsort(-scores, kind="stable")
    in_this_call = np.array([turn.call_id == query.call_id for turn in turns])[order]
    place = np.where(in_this_call, in_this_call.cumsum(), (~in_this_call).cumsum())
    word_scores, firm = matches.of_rows[rows], columns["firm"][rows]
    best = order[place <= limit]
    table = np.column_stack([scores, cosines, word_scores, firm, *channels.values()])[best].tolist()
    return [
        Hit(turns[at], score, dict(zip(channels, by_channel, strict=True)), cosine, word_score, bool(is_firm))
        for at, (score, cosine, word_score, is_firm, *by_channel) in zip(best.tolist(), table, strict=True)
    ]


def _channels(memory: WorkingSet, query: Query, rows: Rows, matches: Matches) -> tuple[dict[str, Table], Vector]:
    """Each channel's scores before the learned weights, and the cosines."""
    columns, recipe = memory.columns, query.recipe
    unretired = np.flatnonzero(np.isinf(columns["retired_at"]))
    sample = unretired[:: max(1, len(unretired) // NORM_SAMPLE)] if len(unretired) else rows
    compared = np.union1d(rows, sample)
    cosines, distinct = memory.similarities(compared, query.vector)
    found, sampled = compared.searchsorted(rows), compared.searchsorted(sample)
    cosines = cosines[found]
    meaning = recipe.meaning * _standardise(distinct[found], distinct[sampled], SIMILARITY_SPREAD)
    words = recipe.words * _standardise(matches.of_rows[rows], matches.of_rows, WORD_SPREAD)
    own = query.weights["meaning"] * meaning + query.weights["words"] * words
    channels = {
        "meaning": meaning,
        "words": words,
        "words_around": _from_words_around(columns, rows, matches, recipe),
        "neighbours": _from_context(columns, rows, own, recipe),
        "kind": _priors(memory, rows, query),
    }
    if view := query.view:
        viewed = memory.view_similarities(rows, view, query.vector)
        channels[view] = recipe.view * np.maximum(_standardise(viewed, viewed, SIMILARITY_SPREAD), 0)
        cosines = np.maximum(cosines, viewed)
    return channels, cosines


def _standardise(scores: Vector, population: Vector, usual_spread: float) -> Vector:
    share = len(population) / (len(population) + PRIOR_WEIGHT)
    mean = float(population.sum()) / len(population)  # `mean` and `std` cost many times this on so few
    apart = population - mean
    spread = share * math.sqrt(apart @ apart / len(population)) + (1 - share) * usual_spread
    return (scores - share * mean) / spread


def _from_context(columns: Columns, rows: Rows, own: Vector, recipe: Recipe) -> Table:
    lent = np.zeros(len(columns["call"]) + 1, np.float32)  # the last is for NO_ROW
    lent[rows] = np.maximum(own, 0)
    before, after = columns.neighbours(rows, "before"), columns.neighbours(rows, "after")
    from_before = np.where(columns["asks"][before], recipe.from_question, recipe.from_neighbour) * lent[before]
    from_others = recipe.from_neighbour * (lent[after] + lent[columns.neighbours(before, "before")])
    calls = columns["call"][rows]
    best_of_call = np.zeros(calls.max() + 1, np.float32)
    np.maximum.at(best_of_call, calls, own)
    return np.asarray(from_before + from_others + recipe.same_call * best_of_call[calls])


def _from_words_around(columns: Columns, rows: Rows, matches: Matches, recipe: Recipe) -> Vector:
    before = columns.neighbours(rows, "before")
    around = np.stack([rows, before, columns.neighbours(before, "before"), columns.neighbours(rows, "after")])
    nearby = _standardise(matches.in_any_of(around) - matches.of_rows[rows], matches.of_rows, WORD_SPREAD)
    in_call = _standardise(matches.of_calls[columns["call"][rows]], matches.of_calls, WORD_SPREAD)
    return recipe.nearby_words * nearby + recipe.call_words * in_call


def _priors(memory: WorkingSet, rows: Rows, query: Query) -> Table:
    recipe = query.recipe
    said_at, before, tells_when, about_self, preference, firm, critical = (
        memory.columns[name][rows]
        for name in ("said_at", "before", "tells_when", "about_self", "preference", "firm", "critical")
    )
    in_month, near_day = on_named_dates(memory.columns, query)
    return np.asarray(
        recipe.named_month * in_month[rows]
        + recipe.named_day * near_day[rows]
        + recipe.answers_when * query.asks_when * tells_when
        + recipe.substance * np.log1p(np.minimum(memory.words.lengths[rows], FULL_TURN_TERMS))
        + recipe.news * np.sum([before == NO_ROW, about_self, tells_when], axis=0)
        + recipe.preference * np.sum([preference, firm], axis=0)
        + recipe.critical * critical
        + recipe.recency * 0.5 ** ((said_at.max() - said_at) / RECENCY_HALF_LIFE_S)
    )
