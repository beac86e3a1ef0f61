"""A tenant's events, in order: reading them by cursor, and dropping the oldest."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, true, update

from earmark.errors import EarmarkError
from earmark.settings import Feed
from earmark.store.feed.erasing import feed_seal
from earmark.store.keys.vault import Vault
from earmark.store.ledger.callers import Callers, new_id
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import callers, events, feeds, webhooks
from earmark.store.privacy import audit
from earmark.wire.feed import CONTENT_FIELDS, Change
from earmark_pipelines.consent import Refused

DAY_S = 86_400
READER_GONE_S = 3600  # a reader that has been silent for longer no longer keeps events from making room
DROPPED_AT_ONCE = 1000
MISSED = "Events were older than feed.keep_days before they could be delivered."


@dataclass(frozen=True, slots=True)
class Head:
    """An event, less its content. Stored as JSON: add fields with defaults, and rename none."""

    id: str
    at: datetime
    caller: str
    subject: str | None = None  # the id of the fact, matter, promise or call
    fingerprint: str | None = None


HEAD_CODEC = TypeAdapter(Head)


@dataclass(frozen=True, slots=True)
class FeedState:
    tenant: str
    era: str
    telling: int
    last: int
    dropped_to: int
    read_to: int
    read_at: float

    @property
    def held(self) -> int:
        return self.last - self.dropped_to

    def cursor(self, sequence: int) -> str:
        return f"{self.era}-{sequence}"


@dataclass(frozen=True, slots=True)
class Page:
    changes: list[Change]
    end: int  # the sequence from which to go on


class EventLog:
    """Its upkeep locks only the feed's row. A start, a stop and a retelling concern every caller, and lock them all."""

    def __init__(self, database: Database, vault: Vault, all_callers: Callers, limits: Feed) -> None:
        self._database = database
        self._vault = vault
        self._callers = all_callers
        self._limits = limits

    @staticmethod
    def feeds(sql: Connection) -> list[FeedState]:
        return [FeedState(**row._asdict()) for row in sql.execute(select(feeds))]

    def start(self, tenant: str, *, by: str | None = None) -> None:
        with self._database.write() as sql:
            start_feed(sql, self._vault, tenant, by)

    def stop(self, tenant: str, *, by: str | None = None) -> None:
        """Its events and its webhooks go with it."""
        with self._database.write() as sql:
            if sql.execute(delete(feeds).where(feeds.c.tenant == tenant)).rowcount:
                audit.record(sql, self._vault, "feed_stopped", tenant, by=by)
        self._database.scrub()

    def retell(self, tenant: str) -> None:
        with self._database.write() as sql:
            running(sql, tenant)
            _retell(sql, feeds.c.tenant == tenant)

    def after_cursor(self, tenant: str, cursor: str | None, limit: int) -> tuple[FeedState, int, Page]:
        """Also gives the sequence that the cursor stands for."""
        with self._database.read() as sql:
            feed = running(sql, tenant)
            era, _, sequence = (cursor or feed.cursor(feed.dropped_to)).partition("-")
            if era != feed.era or not feed.dropped_to <= int(sequence) <= feed.last:
                message = (
                    "The events after that cursor are gone: they were dropped, or the ledger was restored, or the feed "
                    "was started anew. Read on with no cursor. `earmark feed retell` tells everything again."
                )
                raise EarmarkError("cursor_expired", message, 410)
            return feed, int(sequence), self.page(sql, feed, int(sequence), limit)

    def note_reader(self, tenant: str, sequence: int) -> None:
        with self._database.write_for() as sql:
            sql.execute(update(feeds).where(feeds.c.tenant == tenant).values(read_to=sequence, read_at=time.time()))

    def page(self, sql: Connection, feed: FeedState, after: int, limit: int, types: Collection[str] = ()) -> Page:
        """It stops short of an event whose content is being erased or worked out again."""
        wanted = (events.c.tenant == feed.tenant, events.c.sequence > after)
        of_type = events.c.type.in_(types) if types else true()
        rows = sql.execute(select(events).where(*wanted, of_type).order_by(events.c.sequence).limit(limit)).all()
        owners = {each.id: each for each in self._callers.with_ids(sql, {row.caller for row in rows})}
        changes: list[Change] = []
        for row in rows:
            owner = owners.get(row.caller)
            if row.emptied or (owner and row.sealed_content and Refused.MEMORY in owner.refused):
                return Page(changes, row.sequence - 1)
            seal = owner.seal if owner else feed_seal(self._vault, feed.tenant)
            head = HEAD_CODEC.validate_json(seal.open(row.sealed, place_of(row.sequence)))
            content = row.sealed_content and orjson.loads(seal.open(row.sealed_content, head.id))
            data: dict[str, Any] = {"caller": head.caller} | ({"id": head.subject} if head.subject else {})
            data[CONTENT_FIELDS[row.type]] = content
            changes.append(
                Change(id=head.id, type=row.type, timestamp=head.at, cursor=feed.cursor(row.sequence), data=data)
            )
        return Page(changes, rows[-1].sequence if len(rows) == limit else feed.last)

    def droppable(self, tenant: str) -> bool:
        with self._database.read() as sql:
            feed = state_of(sql, tenant)
            return feed is not None and self._new_floor(sql, feed) > feed.dropped_to

    def drop_oldest(self, tenant: str) -> list[str]:
        """One batch. Gives the webhooks that it stopped, since they had not had all of it."""
        with self._database.write_for() as sql:
            if (feed := state_of(sql, tenant, lock=True)) is None:
                return []
            floor = _short_of_busy_events(sql, tenant, self._new_floor(sql, feed))
            sql.execute(delete(events).where(events.c.tenant == tenant, events.c.sequence <= floor))
            sql.execute(update(feeds).where(feeds.c.tenant == tenant).values(dropped_to=floor))
            behind = update(webhooks).where(
                webhooks.c.tenant == tenant, webhooks.c.delivered < floor, ~webhooks.c.stopped
            )
            return list(sql.scalars(behind.values(stopped=True, trouble=MISSED).returning(webhooks.c.id)))

    def is_full(self, sql: Connection, feed: FeedState) -> bool:
        return feed.held >= self._limits.most_events and _taken_by_all(sql, feed) <= feed.dropped_to

    def _new_floor(self, sql: Connection, feed: FeedState) -> int:
        """What is too old goes whoever needs it. To make room, only what everybody has had."""
        oldest = (
            select(events.c.sequence, events.c.day).where(events.c.tenant == feed.tenant).order_by(events.c.sequence)
        )
        too_old, floor = time.time() // DAY_S - self._limits.keep_days, feed.dropped_to
        if (first := sql.execute(oldest.limit(1)).first()) and first.day < too_old:
            floor = max(row.sequence for row in sql.execute(oldest.limit(DROPPED_AT_ONCE)) if row.day < too_old)
        if (over := feed.held - self._limits.most_events) >= 0:
            room = min(over + 1 + self._limits.most_events // 10, DROPPED_AT_ONCE)
            floor = max(floor, min(feed.dropped_to + room, _taken_by_all(sql, feed)))
        return floor


def place_of(sequence: int) -> str:
    return f"event/{sequence}"


def state_of(sql: Connection, tenant: str, *, lock: bool = False) -> FeedState | None:
    """Whoever adds events holds the lock until they commit, so no reader sees a later one before an earlier."""
    own = select(feeds).where(feeds.c.tenant == tenant)
    row = sql.execute(own.with_for_update(key_share=True) if lock else own).first()
    return FeedState(**row._asdict()) if row else None


def running(sql: Connection, tenant: str) -> FeedState:
    if feed := state_of(sql, tenant):
        return feed
    raise EarmarkError("feed_off", "This tenant's change feed is off. Start it with `earmark feed start`.", 409)


def start_feed(sql: Connection, vault: Vault, tenant: str, by: str | None, *, for_a_reader: bool = True) -> None:
    """It begins by telling all that is remembered. One that is on already is left as it is."""
    if state_of(sql, tenant) is None:
        empty = dict.fromkeys(("telling", "last", "dropped_to", "read_to"), 0)
        sql.execute(insert(feeds).values(tenant=tenant, era=_new_era(), read_at=time.time() * for_a_reader, **empty))
        _retell(sql, feeds.c.tenant == tenant)
        audit.record(sql, vault, "feed_started", tenant, by=by)


def after_restore(sql: Connection) -> None:
    """Receivers have been told things that this ledger does not know, under numbers that it will use again."""
    sql.execute(update(feeds).values(era=_new_era()))
    _retell(sql, true())


def _retell(sql: Connection, which: ColumnElement[bool]) -> None:
    sql.execute(update(feeds).where(which).values(telling=feeds.c.telling + 1))
    sql.execute(update(callers).where(callers.c.tenant.in_(select(feeds.c.tenant).where(which))).values(look_at=0))


def _short_of_busy_events(sql: Connection, tenant: str, floor: int) -> int:
    """Locks the events up to that floor. To wait for one that an erasure has could be a deadlock."""
    doomed = select(events.c.sequence).where(events.c.tenant == tenant, events.c.sequence <= floor)
    locked = set(sql.scalars(doomed.with_for_update(skip_locked=True)))
    return min((sequence - 1 for sequence in sql.scalars(doomed) if sequence not in locked), default=floor)


def _taken_by_all(sql: Connection, feed: FeedState) -> int:
    slowest = select(func.min(webhooks.c.delivered)).where(webhooks.c.tenant == feed.tenant, ~webhooks.c.stopped)
    reader = feed.read_to if feed.read_at > time.time() - READER_GONE_S else None
    return min(sequence for sequence in (feed.last, sql.scalar(slowest), reader) if sequence is not None)


def _new_era() -> str:
    return new_id()[:8]
