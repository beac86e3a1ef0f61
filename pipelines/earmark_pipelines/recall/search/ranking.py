"""Scores the candidates: the recipe weighs their signals into channels, and the tenant's weights sum the channels."""

from dataclasses import dataclass

import numpy as np

from earmark_pipelines.recall.indexes.columns import NO_ROW, Table
from earmark_pipelines.recall.search.candidates import candidates
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.search.signals import Signals, signals_for
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn

SIGNALS_OF = {
    "meaning": ("meaning",),
    "words": ("words",),
    "words_around": ("nearby_words", "question_words", "call_words"),
    "neighbours": ("from_question", "next_to", "same_call"),
    "kind": ("specifics", "new_topic", "news"),
    "asked_for": ("named_month", "named_day", "answers_when", "latest", "preference", "critical"),
    "speaker": ("named_speaker",),
    "recency": ("recency",),
    "feedback": ("feedback",),
}


@dataclass(frozen=True, slots=True)
class Hit:
    turn: Turn
    score: float
    channels: dict[str, float]  # what the score is a weighted sum of
    similarity: float  # a cosine, halfway between the whole turn's and its nearest part's
    word_score: float
    firm: bool = False  # it states a rule or an aversion
    relevance: float | None = None  # the reranker's logit, if it read this one
    follows: Turn | None = None  # the episode before it in its call


def rank(memory: WorkingSet, query: Query, limit: int) -> list[Hit]:
    """Best first: up to `limit` from earlier calls, and as many again from the call that asks."""
    if not memory.episodes:
        return []
    columns = memory.columns
    matches = memory.words.match(query.terms_beside(memory.names), columns["call"])
    rows = candidates(memory, query, matches.of_rows, limit)
    if not len(rows):
        return []
    signals, cosines = signals_for(memory, query, rows, matches)
    channels = _channels(signals, query)
    scores = np.sum([query.weights.get(name, 1) * channel for name, channel in channels.items()], axis=0)

    order = np.argsort(-scores, kind="stable")
    this_call = memory.calls[query.call_id].number if query.call_id in memory.calls else None
    in_this_call = columns["call"][rows[order]] == this_call
    best = order[np.where(in_this_call, in_this_call.cumsum(), (~in_this_call).cumsum()) <= limit]
    table = np.column_stack([scores, cosines, matches.of_rows[rows], *channels.values()])[best].tolist()
    return [
        Hit(
            memory.episodes[row].turn,
            score,
            dict(zip(channels, by_channel, strict=True)),
            cosine,
            word_score,
            firm,
            follows=None if before == NO_ROW else memory.episodes[before].turn,
        )
        for row, (firm, before), (score, cosine, word_score, *by_channel) in zip(
            rows[best].tolist(), columns.of(rows[best])[["firm", "before"]].tolist(), table, strict=True
        )
    ]


def _channels(signals: Signals, query: Query) -> dict[str, Table]:
    """A view is a channel under its own name. One with no signal, such as a speaker when none is named, is left out."""
    weighed = {name: getattr(query.recipe, name) * signal for name, signal in signals.items()}
    groups = SIGNALS_OF | ({query.view: ("view",)} if query.view else {})
    parts = {channel: [weighed[name] for name in names if name in weighed] for channel, names in groups.items()}
    return {channel: np.sum(own, axis=0) for channel, own in parts.items() if own}
