"""A second opinion on the best few hits, from a model that reads each one with the query."""

from collections.abc import Sequence
from dataclasses import replace

from earmark_pipelines.episodes import searchable_text
from earmark_pipelines.ports import Reranker
from earmark_pipelines.recall.search.ranking import Hit
from earmark_pipelines.recall.wording.quoting import shorten
from earmark_pipelines.records import Turn

# The model's work grows with the words it reads, so these bound its time.
RERANKED, PASSAGE_WORDS, LEAD_IN_WORDS, QUERY_WORDS = 12, 60, 20, 24
WEIGHT = 0.25  # of a logit, against the first ranking's score


def rerank(hits: Sequence[Hit], query: str, reranker: Reranker) -> list[Hit]:
    """It needs no working set, so it can run with no lock held."""
    if not hits:
        return []
    logits = reranker.relevance(_end_of(query, QUERY_WORDS), [_passage(hit, query) for hit in hits[:RERANKED]])
    read, rest = hits[: len(logits)], hits[len(logits) :]
    # Counted from the lowest, so that none falls behind the hits that were not read.
    gains = WEIGHT * (logits - logits.min())
    rescored = [
        replace(hit, score=hit.score + float(gain), relevance=float(logit))
        for hit, gain, logit in zip(read, gains, logits, strict=True)
    ]
    return [*sorted(rescored, key=lambda hit: -hit.score), *rest]


def _passage(hit: Hit, query: str) -> str:
    """A reply is read after the end of what it replies to."""
    own, before = _said_by(hit.turn, shorten(searchable_text(hit.turn), query, PASSAGE_WORDS)), hit.follows
    if before and before.name != hit.turn.name:
        return f"{_said_by(before, _end_of(before.text, LEAD_IN_WORDS))} {own}"
    return own


def _said_by(turn: Turn, text: str) -> str:
    return f"{turn.name}: {text}" if turn.name else text


def _end_of(text: str, words: int) -> str:
    return " ".join(text.split()[-words:])
