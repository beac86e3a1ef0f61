"""Takes the callers who may have changed, and stores the events that were worked out for them."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

import orjson
from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, func, insert, select, update

from earmark.store.calls.live_calls import is_live
from earmark.store.feed.erasing import feed_seal, new_told_row
from earmark.store.feed.log import DAY_S, HEAD_CODEC, FeedState, Head, place_of, state_of
from earmark.store.keys.vault import Seal
from earmark.store.ledger.callers import Caller, new_id
from earmark.store.ledger.locks import take_free
from earmark.store.ledger.schema import callers, calls, events, feeds, told
from earmark.store.store import Store
from earmark_pipelines.claims import Claim
from earmark_pipelines.consent import Refused
from earmark_pipelines.records import Turn

CALLERS_AT_ONCE = 50
TURNS_AT_ONCE = 2000  # fusion may be waiting for the process that folds them
_SETTLE = (
    update(callers)
    .where(callers.c.id == bindparam("key"), callers.c.generation == bindparam("seen"))
    .values(look_at=bindparam("next"))
)


@dataclass(frozen=True, slots=True)
class Told:
    """What receivers know of one caller, with no words. Stored as JSON: add fields with defaults, and rename none."""

    telling: int = 0
    fingerprints: dict[str, dict[str, str]] = field(default_factory=dict)  # by event type, then by subject
    sizes: dict[str, tuple[int, int]] = field(default_factory=dict)  # each call's turns and claims


@dataclass(frozen=True, slots=True)
class Emptied:
    sequence: int
    type: str
    head: Head


@dataclass(frozen=True, slots=True)
class Look:
    """All that is needed to say what is new of one caller. It holds no key, since it goes to another process."""

    turns: list[Turn]
    imported: list[Claim]
    told: Told
    erased: bool
    emptied: list[Emptied]
    in_call: bool  # then nothing new is told: the caller may yet take it back


@dataclass(frozen=True, slots=True)
class Item:
    type: str
    subject: str
    fingerprint: str | None = None
    content: bytes | None = None  # JSON. None if the subject is gone


@dataclass(frozen=True, slots=True)
class News:
    items: list[Item]
    refilled: dict[int, bytes]  # by sequence. The other emptied events are deleted
    told: Told
    look_at: float | None  # when time alone will next change something
    failure: str | None = None


@dataclass(frozen=True, slots=True)
class Job:
    caller: Caller
    name: str
    told_row: str | None
    look: Look


TOLD_CODEC = TypeAdapter(Told)


class Telling:
    def __init__(self, store: Store, most_events: int) -> None:
        self._store = store
        self._most_events = most_events

    def is_due(self, tenant: str, live_calls: Collection[str]) -> bool:
        with self._store.database.read() as sql:
            feed = state_of(sql, tenant)
            return bool(feed and (sql.scalar(_gone(tenant).limit(1)) or self._due(sql, feed, live_calls)))

    @staticmethod
    def waiting(sql: Connection, tenant: str) -> int:
        counted = (select(callers.c.id).where(*_changed(tenant)), _gone(tenant))
        return sum(sql.execute(select(func.count()).select_from(each.subquery())).scalar_one() for each in counted)

    def take(self, tenant: str, live_calls: Collection[str]) -> tuple[FeedState | None, list[Job]]:
        jobs: list[Job] = []
        with self._store.database.read() as sql:
            if (feed := state_of(sql, tenant)) is None:
                return None, []
            ids, turns = self._due(sql, feed, live_calls), 0
            names = {row.id: row.sealed for row in sql.execute(select(callers).where(callers.c.id.in_(ids)))}
            known = {row.caller: row for row in sql.execute(select(told).where(told.c.caller.in_(ids)))}
            in_call = _in_call(sql, ids, live_calls)
            emptied: defaultdict[str, list[Any]] = defaultdict(list)
            for event in sql.execute(select(events).where(events.c.caller.in_(ids), events.c.emptied)):
                emptied[event.caller].append(event)
            for caller in self._store.callers.with_ids(sql, ids):
                row, refused = known.get(caller.id), Refused.MEMORY in caller.refused
                entries, imported, _ = ([], [], []) if refused else self._store.records.read_since(sql, caller, 0)
                was = TOLD_CODEC.validate_json(caller.seal.open(row.sealed, "told")) if row and row.sealed else Told()
                look = Look(
                    turns=[entry.record for entry in entries],
                    imported=imported,
                    told=was if was.telling == feed.telling else _unsure(was, feed.telling),
                    erased=bool(row and row.erased),
                    emptied=[Emptied(e.sequence, e.type, _head(caller.seal, e)) for e in emptied[caller.id]],
                    in_call=caller.id in in_call,
                )
                name = caller.seal.open(names[caller.id], caller.id).decode()
                jobs.append(Job(caller, name, row.id if row else None, look))
                if (turns := turns + len(entries)) > TURNS_AT_ONCE:
                    break
        return feed, jobs

    def finish(self, seen: FeedState, done: Sequence[tuple[Job, News]], live_calls: Collection[str]) -> None:
        """A caller who has changed since they were taken, or is being changed, is left for the next look."""
        with self._store.database.write_for() as sql:
            feed = state_of(sql, seen.tenant, lock=True)
            if feed is None or (feed.era, feed.telling, feed.last) != (seen.era, seen.telling, seen.last):
                return
            rows = self._of_the_gone(sql, feed)  # first, since a caller may be back under the same name
            idle = take_free(sql, [job.caller.digest for job, _ in done])
            in_call = _in_call(sql, [job.caller.id for job, _ in done], live_calls)
            for job, news in done:
                caller = job.caller
                waits = caller.id in in_call or job.look.in_call or feed.held + len(rows) >= self._most_events
                tells = not (waits or news.failure)
                settled = {"key": caller.id, "seen": caller.generation, "next": 0 if waits else news.look_at}
                if caller.digest not in idle or not sql.execute(_SETTLE, settled).rowcount:
                    continue
                _refill(sql, job, news.refilled)
                self._keep_told(
                    sql, job, news.told if tells else _less_the_dropped(job.look, news), job.look.erased and not tells
                )
                for item in news.items if tells and job.name else ():
                    head = Head(_event_id(), datetime.now(UTC), job.name, item.subject, item.fingerprint)
                    rows.append(_row(feed, len(rows), caller.id, caller.seal, item.type, head, item.content))
            if rows:
                sql.execute(insert(events), rows)
                sql.execute(update(feeds).where(feeds.c.tenant == feed.tenant).values(last=feed.last + len(rows)))

    def _due(self, sql: Connection, feed: FeedState, live_calls: Collection[str]) -> list[str]:
        """Emptied events hold up every reader, so they come first, and even when the feed is full."""
        emptied = select(events.c.caller).where(events.c.tenant == feed.tenant, events.c.emptied == True)  # noqa: E712
        due = list(sql.scalars(emptied.distinct().limit(CALLERS_AT_ONCE)))
        if due or feed.held >= self._most_events:
            return due
        in_call = select(calls.c.id).where(calls.c.caller == callers.c.id, is_live(live_calls)).exists()
        return list(sql.scalars(select(callers.c.id).where(*_changed(feed.tenant), ~in_call).limit(CALLERS_AT_ONCE)))

    def _of_the_gone(self, sql: Connection, feed: FeedState) -> list[dict[str, Any]]:
        """These never wait for room."""
        seal = feed_seal(self._store.vault, feed.tenant)
        rows: list[dict[str, Any]] = []
        for gone in sql.execute(delete(told).where(told.c.id.in_(_gone(feed.tenant))).returning(told)).all():
            if name := seal.open(gone.sealed_name, gone.id).decode():
                head, reason = Head(_event_id(), datetime.now(UTC), name), orjson.dumps(gone.reason or "nothing_left")
                rows.append(_row(feed, len(rows), None, seal, "caller.forgotten", head, reason))
        return rows

    def _keep_told(self, sql: Connection, job: Job, now_told: Told, erased: bool) -> None:
        values: dict[str, Any] = {
            "sealed": job.caller.seal.close(TOLD_CODEC.dump_json(now_told), "told"),
            "erased": erased,
            "reason": "no_consent" if Refused.MEMORY in job.caller.refused else None,
        }
        if job.told_row:
            sql.execute(update(told).where(told.c.id == job.told_row), values)
        elif now_told.fingerprints:
            sql.execute(insert(told), new_told_row(self._store.vault, job.caller, job.name) | values)


def _changed(tenant: str) -> tuple[ColumnElement[bool], ...]:
    return callers.c.tenant == tenant, callers.c.look_at <= time.time(), callers.c.held_until.is_(None)


def _gone(tenant: str) -> Select[Any]:
    return select(told.c.id).where(told.c.caller.is_(None), told.c.tenant == tenant).correlate(None)


def _in_call(sql: Connection, ids: Collection[str], live_calls: Collection[str]) -> set[str]:
    return set(sql.scalars(select(calls.c.caller).where(calls.c.caller.in_(ids), is_live(live_calls))))


def _unsure(was: Told, telling: int) -> Told:
    """Everything is told again, and what has gone meanwhile is still told as gone."""
    return Told(telling, {kind: dict.fromkeys(subjects, "") for kind, subjects in was.fingerprints.items()})


def _less_the_dropped(look: Look, news: News) -> Told:
    """An event that is deleted may not have been delivered, so its subject is to be told again."""
    fingerprints = {kind: dict(subjects) for kind, subjects in look.told.fingerprints.items()}
    for event in look.emptied:
        subjects, subject = fingerprints.get(event.type, {}), event.head.subject or ""
        if event.sequence not in news.refilled and subjects.get(subject) == event.head.fingerprint:
            subjects[subject] = ""
    return replace(look.told, fingerprints=fingerprints)


def _refill(sql: Connection, job: Job, refilled: dict[int, bytes]) -> None:
    for event in job.look.emptied:
        this = (events.c.tenant == job.caller.tenant, events.c.sequence == event.sequence)
        if content := refilled.get(event.sequence):
            sealed = job.caller.seal.close(content, event.head.id)
            sql.execute(update(events).where(*this).values(sealed_content=sealed, emptied=False))
        else:
            sql.execute(delete(events).where(*this))


def _head(seal: Seal, row: Any) -> Head:
    return HEAD_CODEC.validate_json(seal.open(row.sealed, place_of(row.sequence)))


def _event_id() -> str:
    return f"evt_{new_id()}"


def _row(
    feed: FeedState, before: int, owner: str | None, seal: Seal, kind: str, head: Head, content: bytes | None
) -> dict[str, Any]:
    sequence = feed.last + before + 1
    return {
        "tenant": feed.tenant,
        "sequence": sequence,
        "caller": owner,
        "type": kind,
        "day": int(head.at.timestamp() // DAY_S),
        "sealed": seal.close(HEAD_CODEC.dump_json(head), place_of(sequence)),
        "sealed_content": content and seal.close(content, head.id),
        "emptied": False,
    }
