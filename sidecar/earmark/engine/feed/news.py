"""What is new of a caller. It runs in the low-priority process.

Facts and matters are folds, so no write knows what it changed. The fold is compared with the fingerprints of what was
told last, and so a move, a late import, a new analyser and the passing of time all give the right events.
"""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime, time, tzinfo

import orjson
from pydantic import BaseModel

from earmark.engine.answers import inspecting, views
from earmark.store.feed.telling import Item, Look, News, Told
from earmark.wire.matters import Summary
from earmark_pipelines.factual import Promise, Relations
from earmark_pipelines.matters.docket import LAST_ZONE
from earmark_pipelines.matters.summary import Summaries
from earmark_pipelines.matters.views import LIVE, Matter
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Entry

SUMMARISED, DUE = "call.summarised", "promise.due"
RETRY_S = 3600
NOT_TOLD = {"salience", "retired"}  # they change by the day
NO_NEWS = ("sources", "said_at", "confidence")  # to say a thing again changes only these


def of_each(looks: Sequence[Look], relations: Relations, now: datetime) -> list[News]:
    """One caller who can't be folded must not hold up the rest."""
    found = []
    for look in looks:
        try:
            found.append(_news(look, relations, now))
        except Exception as error:
            found.append(News([], {}, look.told, now.timestamp() + RETRY_S, failure=type(error).__name__))
    return found


def _news(look: Look, relations: Relations, now: datetime) -> News:
    memory = WorkingSet(relations)
    memory.update((Entry(turn, None, "factual") for turn in look.turns), look.imported)
    memory.now = now
    current = {(item.type, item.subject): item for item in _items(memory, now)}
    was = {(kind, subject): mark for kind, marks in look.told.fingerprints.items() for subject, mark in marks.items()}
    sizes = {id: (len(turns), sum(len(t.claims) for t in turns)) for id, turns in memory.transcripts.of_call.items()}
    items = [Item(*key) for key in was if key not in current and key[0] != DUE]
    fingerprints: dict[str, dict[str, str]] = {}
    for (kind, subject), item in current.items():
        mark = was.get((kind, subject))
        # A summary lists what is open now. That drifts as later calls settle things, which is no news of this call.
        settled = kind == SUMMARISED and mark and not look.erased and look.told.sizes.get(subject) == sizes[subject]
        if mark != item.fingerprint and not settled:
            items.append(item)
            mark = item.fingerprint
        fingerprints.setdefault(kind, {})[subject] = mark or ""
    refilled = {
        event.sequence: same.content
        for event in look.emptied
        if (same := current.get((event.type, event.head.subject or "")))
        and same.content
        and same.fingerprint == event.head.fingerprint
    }
    later = (moment.timestamp() for moment in _turning_points(memory) if moment > now)
    return News(items, refilled, Told(look.told.telling, fingerprints, sizes), min(later, default=None))


def _items(memory: WorkingSet, now: datetime) -> Iterator[Item]:
    """Summaries come last, so that a receiver already has what they refer to."""
    beliefs, matters = memory.graph().beliefs, memory.matters()
    for fact in beliefs.facts:
        yield _item("fact.changed", fact.id, inspecting.fact(memory, fact, None, None))
    for matter in matters:
        yield _item("matter.changed", matter.id, views.matter(matter))
    for promise in beliefs.promises:
        yield _item("promise.changed", promise.id, inspecting.promise(promise))
        if (due := _due_from(promise)) and due <= now:
            yield _item(DUE, promise.id, inspecting.promise(promise))
    summaries = Summaries(beliefs, matters)
    for call_id, turns in memory.transcripts.of_call.items():
        lines = views.summary(summaries.of(turns))
        yield _item(SUMMARISED, call_id, Summary(call_id=call_id, started_at=turns[0].said_at, lines=lines))


def _item(kind: str, subject: str, shown: BaseModel) -> Item:
    content = shown.model_dump(mode="json", exclude=NOT_TOLD)
    substance = orjson.dumps({name: value for name, value in content.items() if name not in NO_NEWS})
    return Item(kind, subject, hashlib.blake2b(substance, digest_size=8).hexdigest(), orjson.dumps(content))


def _turning_points(memory: WorkingSet) -> Iterator[datetime]:
    """The moments at which the fold may change with nothing said."""
    beliefs = memory.graph().beliefs
    yield from beliefs.expiries
    yield from filter(None, map(_due_from, beliefs.promises))
    for matter in memory.matters():
        if matter.when and matter.status in LIVE:
            day = datetime.fromisoformat(matter.when).date()
            yield from (datetime.combine(day, time.max, zone) for zone in _zones_of(matter))


def _due_from(promise: Promise) -> datetime | None:
    is_waiting = promise.status == "open"
    return datetime.combine(promise.due, time.min, promise.made_at.tzinfo) if promise.due and is_waiting else None


def _zones_of(matter: Matter) -> set[tzinfo]:
    """Its day ends in one of these."""
    ruled = (datetime.fromisoformat(claim.value) for claim in matter.rulings if claim.relation == "when")
    return {moment.tzinfo or LAST_ZONE for moment in (*ruled, *(turn.said_at for turn in matter.turns))} | {LAST_ZONE}
