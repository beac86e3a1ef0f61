"""Which hits belong in the primer. A score only compares one memory with another, so the bars here are cosines."""

import re
from collections.abc import Callable, Sequence

from earmark_pipelines.factual.relations import NOTE
from earmark_pipelines.language.small_talk import is_small_talk
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.search.ranking import Hit
from earmark_pipelines.sent_primers import Miss, Test
from earmark_pipelines.words import content_terms, content_words, sentences

HELPS, HELPS_WITH_SHARED_WORD = 0.32, 0.24
ANSWERS, ANSWERS_WITH_SHARED_WORDS = 0.22, 0.15  # the best hit, when callers ask about themselves
HIGHER_FOR_A_QUESTION = 0.1  # what the caller once asked tells less than what they stated
HELPS_AS_LIKING, HELPS_AS_RULE = 0.2, 0.12  # a request for advice barely resembles the tastes that bear on it
HIGHER_IN_THIS_CALL = 0.12  # the agent has this call in its context already
RERANKER_IS_SURE = 0.0
SCORE_MARGIN, ADVICE_MARGIN = 2.0, 4.0  # how far behind the best a hit may be
NEARER = 0.05  # in meaning than the best, which excuses any gap
FARTHER = 0.3  # than the best, which no score excuses without a shared word
MOST_FOR_ADVICE = 3
VAGUE_WORDS = 3
_ASKS_ABOUT_SELF = re.compile(r"\b(?:what|which|who|where|when|why|how)\b.*\b(?:i|me|my|we|our)\b", re.IGNORECASE)


def those_that_help(hits: Sequence[Hit], query: Query, looking_back: bool) -> tuple[list[Hit], dict[str, Miss]]:
    """In the order in which they get the primer's room: earlier calls, then at most one turn of this call.

    Also gives the first test that each of the others failed, by its turn's id.
    """
    misses: dict[str, Miss] = {}

    def passing(among: Sequence[Hit], test: Callable[[Hit], Miss | None]) -> list[Hit]:
        found = {hit.turn.id: miss for hit in among if (miss := test(hit))}
        misses.update(found)
        return [hit for hit in among if hit.turn.id not in found]

    def first(among: list[Hit], most: int, test: Test) -> list[Hit]:
        misses.update({hit.turn.id: Miss(test, place, most) for place, hit in enumerate(among[most:], most + 1)})
        return among[:most]

    asked, advice = content_words(query.text), query.asks_advice
    hits = passing(hits, lambda hit: None if looking_back or not is_small_talk(hit.turn) else Miss("small_talk"))
    earlier = [hit for hit in hits if hit.turn.call_id != query.call_id]
    this_call = [hit for hit in hits if hit.turn.call_id == query.call_id]
    near = passing(earlier, lambda hit: _too_far(hit, advice))
    helping = passing(near, lambda hit: _behind(hit, near[0], ADVICE_MARGIN if advice else SCORE_MARGIN))
    helping = passing(helping, lambda hit: None if advice else _off_the_subject(hit, near[0]))
    if earlier and earlier[0] not in helping and _answers(earlier[0], query):
        helping.insert(0, earlier[0])
    if advice:
        helping = first(helping, MOST_FOR_ADVICE, "advice_limit")
    again = passing(this_call, lambda hit: _below(hit, _bar(hit) + (0 if looking_back else HIGHER_IN_THIS_CALL)))
    if asked and (helping or again):
        return helping + first(again, 1, "this_call_limit"), misses
    # "What did I tell you last time?" resembles nothing, and wants whatever there is.
    if looking_back and len(asked) <= VAGUE_WORDS:
        return earlier + this_call, misses
    return passing([*helping, *again], lambda _: Miss("nothing_asked")), misses


def _too_far(hit: Hit, advice: bool) -> Miss | None:
    if hit.relevance is not None and hit.relevance >= RERANKER_IS_SURE:
        return None
    if hit.similarity == 0:  # it has no vectors: it retired after the day asked about, or waits for a new model's
        return None if hit.word_score > 0 else Miss("shared_words")
    if (advice and hit.firm) or any(claim.relation == NOTE for claim in hit.turn.claims):
        return _below(hit, HELPS_AS_RULE)
    return _below(hit, HELPS_AS_LIKING if advice and hit.turn.intent == "preference" else _bar(hit))


def _below(hit: Hit, bar: float) -> Miss | None:
    return None if hit.similarity >= bar else Miss("similarity", hit.similarity, bar)


def _behind(hit: Hit, best: Hit, margin: float) -> Miss | None:
    close = hit.score >= best.score - margin or hit.similarity > best.similarity + NEARER
    return None if close else Miss("score", hit.score, best.score - margin)


def _off_the_subject(hit: Hit, best: Hit) -> Miss | None:
    return None if hit.word_score or hit.relevance is not None else _below(hit, best.similarity - FARTHER)


def _answers(best: Hit, query: Query) -> bool:
    if _only_asks(best) or not _ASKS_ABOUT_SELF.search(query.text):
        return False
    shared = query.terms & content_terms(best.turn.text)
    return best.similarity >= (ANSWERS_WITH_SHARED_WORDS if len(shared) > 1 else ANSWERS)


def _bar(hit: Hit) -> float:
    return (HELPS_WITH_SHARED_WORD if hit.word_score or hit.firm else HELPS) + HIGHER_FOR_A_QUESTION * _only_asks(hit)


def _only_asks(hit: Hit) -> bool:
    return all(sentence.endswith("?") for sentence in sentences(hit.turn.text))
