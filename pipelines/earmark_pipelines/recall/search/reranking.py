"""A second opinion on the best few hits, from a model that reads each one with the query."""

from collections.abc import Sequence
from dataclasses import replace

from earmark_pipelines.episodes import searchable_text
from earmark_pipelines.ports import Reranker
from earmark_pipelines.recall.search.ranking import Hit
from earmark_pipelines.recall.wording.quoting import shorten

# The model's work grows with the words it reads, so these three bound its time.
RERANKED, PASSAGE_WORDS, QUERY_WORDS = 10, 40, 24
WEIGHT = 0.15  # of a logit, against the first ranking's standard deviations


def rerank(hits: Sequence[Hit], query: str, reranker: Reranker) -> list[Hit]:
    """It needs no working set, so it can run with no lock held."""
    if not hits:
        return []
    read, rest = hits[:RERANKED], hits[RERANKED:]
    logits = reranker.relevance(" ".join(query.split()[-QUERY_WORDS:]), [_passage(hit, query) for hit in read])
    # Counted from the lowest, so that none falls behind the hits that were not read.
    gains = WEIGHT * (logits - logits.min())
    rescored = [
        replace(hit, score=hit.score + float(gain), relevance=float(logit))
        for hit, gain, logit in zip(read, gains, logits, strict=True)
    ]
    return [*sorted(rescored, key=lambda hit: -hit.score), *rest]


def _passage(hit: Hit, query: str) -> str:
    text = shorten(searchable_text(hit.turn), query, PASSAGE_WORDS)
    return f"{hit.turn.name}: {text}" if hit.turn.name else text
