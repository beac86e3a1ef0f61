"""The evidence for each candidate, before any weight: in itself, in its surroundings, and in its kind."""

import math

import numpy as np

from earmark_pipelines.ports import Vector
from earmark_pipelines.recall.indexes.columns import NO_ROW, Columns, Rows, Table
from earmark_pipelines.recall.indexes.word_index import Matches
from earmark_pipelines.recall.search.candidates import on_named_dates
from earmark_pipelines.recall.search.query import HYBRID, Query
from earmark_pipelines.recall.working_set import WorkingSet

Signals = dict[str, Table]  # named as the recipe's weights are
NORM_SAMPLE = 64
# A caller with few memories has too few scores to judge one against, so these are mixed in.
SIMILARITY_SPREAD, WORD_SPREAD, PRIOR_WEIGHT = 0.1, 0.5, 8
ONLY_ASKED = 0.5  # of a word's worth, where the turn asks with it and does not state it
LATEST_HALF_LIFE_DAYS = 14
TURNS_ON_A_TOPIC = 4


def signals_for(memory: WorkingSet, query: Query, rows: Rows, matches: Matches) -> tuple[Signals, Vector]:
    """And the candidates' plain cosines."""
    columns = memory.columns
    unretired = np.flatnonzero(np.isinf(columns["retired_at"]))
    sample = unretired[:: max(1, len(unretired) // NORM_SAMPLE)] if len(unretired) else rows
    compared = np.union1d(rows, sample)
    found, sampled = compared.searchsorted(rows), compared.searchsorted(sample)
    cosines, distinct = memory.similarities(compared, query.vector, query.sought)
    cosines = cosines[found]
    signals = {
        "meaning": _standardise(distinct[found], distinct[sampled], SIMILARITY_SPREAD),
        "call_words": _standardise(matches.of_calls[columns["call"][rows]], matches.of_calls, WORD_SPREAD),
        **_of_words(memory, query, rows, sample),
        **_of_the_turn(memory, query, rows),
    }
    words_lend = HYBRID.words * (query.mode != "semantic")
    signals |= _lent(columns, rows, HYBRID.meaning * signals["meaning"] + words_lend * signals["words"], query)
    if query.view:
        viewed = memory.view_similarities(rows, query.view, query.sought)
        signals["view"] = np.maximum(_standardise(viewed, viewed, SIMILARITY_SPREAD), 0)
        cosines = np.maximum(cosines, viewed)
    if memory.note_index.feedback:
        ids = (memory.episodes[row].turn.id for row in rows.tolist())
        useful = np.array([memory.note_index.usefulness(each, query.at) for each in ids])
        signals["feedback"] = np.sign(useful) * np.log2(1 + np.abs(useful))
    return signals, cosines


def _standardise(scores: Vector, population: Vector, usual_spread: float) -> Vector:
    share = len(population) / (len(population) + PRIOR_WEIGHT)
    mean = float(population.sum()) / len(population)  # `mean` and `std` cost many times this on so few
    apart = population - mean
    spread = share * math.sqrt(apart @ apart / len(population)) + (1 - share) * usual_spread
    return (scores - share * mean) / spread


def _of_words(memory: WorkingSet, query: Query, rows: Rows, sample: Rows) -> Signals:
    """Each of the query's terms counts once: by the turn's own nearest word, and by what a neighbour has beyond it."""
    columns = memory.columns
    before = columns.neighbours(rows, "before")
    around = np.stack([before, columns.neighbours(before, "before"), columns.neighbours(rows, "after")])
    around = np.where(around == NO_ROW, rows, around)
    read = np.unique(np.concatenate([rows, sample, *around]))
    terms = query.terms_beside(memory.names)
    echoes = memory.words.echoes(terms, read, query.lexicon)
    of_read = np.maximum(echoes.stated, ONLY_ASKED * echoes.asked)
    own, places = of_read[read.searchsorted(rows)], read.searchsorted(around)
    usual = of_read[read.searchsorted(sample)].sum() / (len(sample) + PRIOR_WEIGHT)
    in_question = echoes.asked[places[0]] * (before != NO_ROW)[:, None]
    nearby = np.maximum(of_read[places].max(axis=0), in_question)
    by_chance = math.sqrt(len(terms) or 1)  # a long query's sums spread this much wider
    return {
        "words": (own.sum(axis=1) - usual) / by_chance,
        "nearby_words": np.maximum(nearby - own, 0).sum(axis=1) / by_chance,
        "question_words": np.maximum(in_question - own, 0).sum(axis=1) / by_chance,
    }


def _lent(columns: Columns, rows: Rows, own: Table, query: Query) -> Signals:
    lent = np.zeros(len(columns["call"]) + 1, np.float32)  # the last is for NO_ROW
    lent[rows] = np.maximum(own, 0)
    before, after = (lent[columns.neighbours(rows, side)] for side in ("before", "after"))
    calls = columns["call"][rows]
    best_of_call = np.zeros(calls.max() + 1, np.float32)
    np.maximum.at(best_of_call, calls, own)
    return {
        "from_question": columns["asks"][columns.neighbours(rows, "before")] * before,
        "next_to": {"before": after, "after": before}.get(query.around[0] or "", np.maximum(before, after)),
        "same_call": best_of_call[calls],
    }


def _of_the_turn(memory: WorkingSet, query: Query, rows: Rows) -> Signals:
    turn = memory.columns.of(rows)
    days_older = (turn["said_at"].max() - turn["said_at"]) / 86400
    signals = {
        "specifics": np.log1p(turn["specifics"]),
        "new_topic": -memory.likeness_to_last(rows, TURNS_ON_A_TOPIC),
        "news": np.sum(
            [turn["before"] == NO_ROW, turn["about_self"], turn["tells_when"], ~turn["ends_asking"]], axis=0
        ),
        "recency": -np.log1p(days_older),
        "latest": 0.5 ** (days_older / LATEST_HALF_LIFE_DAYS),
        "answers_when": turn["tells_when"] * query.asks_when,
        "preference": np.sum([turn["preference"], turn["firm"]], axis=0),
        "critical": turn["critical"],
    }
    if query.dates:
        in_month, near_day = on_named_dates(memory.columns, query)
        signals |= {"named_month": in_month[rows], "named_day": near_day[rows]}
    if names := query.words & memory.names:
        signals["named_speaker"] = memory.columns.said_by(names)[rows]
    return signals
