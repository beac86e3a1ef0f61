"""Which of a caller's matters a primer tells."""

from collections.abc import Collection, Sequence
from datetime import datetime

from earmark_pipelines.language.matter_words import chased_in, nouns_in, nouns_of, things_in, topic_terms
from earmark_pipelines.language.pack import language_of, words_in
from earmark_pipelines.matters.docket import COMPARED, answers_to, reference_key
from earmark_pipelines.matters.views import LIVE, TROUBLES, Matter
from earmark_pipelines.recall.memories import Recollection, stated
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.words import sentences

MOST_TOLD = 3
SHORTEST_REFERENCE = 4  # characters, or it would be found in any number


def leading(matters: Sequence[Matter], now: datetime | None) -> list[Matter]:
    """Those that are open: the soonest first, and then those with no day, the latest first."""
    latest_first = sorted((each for each in matters if each.leads(now)), key=lambda each: each.said_at, reverse=True)
    return sorted(latest_first, key=lambda each: (each.when is None, each.when or ""))


def asked_after(
    matters: Sequence[Matter], query: Query, helping: Collection[str], now: datetime, score: float
) -> list[Recollection]:
    """`helping` has the ids of the turns that search found. What only the live call said, the agent has already."""
    if not matters:
        return []
    earlier = [m for m in matters if m.rulings or any(turn.call_id != query.call_id for turn in m.turns)]
    latest = sorted(earlier, key=lambda each: (each.status in LIVE, each.said_at), reverse=True)[:COMPARED]
    said, nouns = reference_key(query.text), nouns_in(query.text, language_of(query.text))
    quoted = [
        m for m in earlier if any(len(k) >= SHORTEST_REFERENCE and k in said for k in map(reference_key, m.references))
    ]
    named = _open_or_else_last([each for each in latest if _is_named(each, nouns)])
    found = [each for each in latest if any(turn.id in helping for turn in each.turns)]
    told = dict.fromkeys([*quoted, *named, *found] or _chased(latest, query.text, now))
    return [stated(each, score, matter=1.0) for each in list(told)[:MOST_TOLD]]


def _is_named(matter: Matter, nouns: Sequence[str]) -> bool:
    things = things_in(nouns)
    if things and len(things) == len(nouns):  # "the doctor" may have nothing to do with the booking
        return not matter.nouns.isdisjoint(things) or not set(things).isdisjoint(words_in(matter.about or ""))
    visit = matter.status == "booked" and matter.kind in TROUBLES and nouns_of(nouns, "appointment")
    return bool(visit) or answers_to(matter.kind, matter.nouns, nouns)


def _chased(latest: Sequence[Matter], text: str, now: datetime) -> list[Matter]:
    """By a sentence that asks after something and names no other subject: not "any news of the election?"."""
    kinds: set[str] = set()
    for sentence in sentences(text):
        if chased := chased_in(sentence):
            topic = topic_terms(sentence)
            if alike := [each for each in latest if topic & topic_terms(each.about or "")]:
                return _open_or_else_last(alike)
            kinds |= set() if topic else chased
    if "ticket" in kinds:
        kinds.update(TROUBLES)
    asked = [m for m in latest if m.kind in kinds or (m.status == "booked" and "appointment" in kinds)]
    return _open_or_else_last(asked) or (leading(latest, now) if "any" in kinds else [])


def _open_or_else_last(latest: Sequence[Matter]) -> list[Matter]:
    return [each for each in latest if each.status in LIVE] or list(latest[:1])
