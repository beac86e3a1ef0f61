"""What the ledger knows of calls in progress: which are live on any sidecar, and which may yet be reopened."""

import time
from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, delete, insert, or_, select, update

from earmark.errors import EarmarkError
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import calls, leases, open_calls

REOPENS_WITHIN_S = 600
REFUSED_FOR_S = 24 * 3600


def is_live(here: Collection[str]) -> ColumnElement[bool]:
    """For a query on `calls`. In a fleet, a live call's digest is the name of its lease."""
    return or_(calls.c.id.in_(here), calls.c.digest.in_(select(leases.c.name)))


def may_go_on() -> ColumnElement[bool]:
    """For a query on `calls`. One that has no socket, or has lost it, is not live, and may yet get more turns."""
    return calls.c.id.in_(select(open_calls.c.call).where(open_calls.c.until > time.time()))


def mark_forgotten(sql: Connection, erased: Collection[str]) -> None:
    """A client that reconnects would resend its turns, and so bring a forgotten call back."""
    now = time.time()
    unfinished = update(open_calls).where(open_calls.c.call.in_(erased), open_calls.c.until > now)
    sql.execute(unfinished.values(forgotten=True, until=now + REFUSED_FOR_S))


class OpenCalls:
    def __init__(self, database: Database) -> None:
        self._database = database

    def was_cut_off(self, digest: str) -> bool:
        """Whether a call that is starting has been in progress already. Raises if it was forgotten meanwhile."""
        with self._database.read() as sql:
            return _check(sql, digest) is not None

    def row_of(self, digest: str) -> str | None:
        """Of a call that is in progress, or may be. Raises if it was forgotten meanwhile."""
        with self._database.read() as sql:
            return _check(sql, digest)

    def opened(self, digest: str, call: str, longest_s: float) -> None:
        """`longest_s` matters if the sidecar dies, and so never says that the call is over."""
        with self._database.write_within(call) as sql:
            _check(sql, digest)
            if sql.scalar(select(calls.c.id).where(calls.c.id == call)) is None:
                raise _forgotten()
            until = time.time() + longest_s + REOPENS_WITHIN_S
            sql.execute(delete(open_calls).where(open_calls.c.digest == digest))
            sql.execute(insert(open_calls).values(digest=digest, call=call, forgotten=False, until=until))

    def closed(self, digest: str, call: str, *, may_reopen: bool) -> None:
        this = (open_calls.c.digest == digest) & ~open_calls.c.forgotten
        with self._database.write_within(call) as sql:
            if may_reopen:
                sql.execute(update(open_calls).where(this).values(until=time.time() + REOPENS_WITHIN_S))
            else:
                sql.execute(delete(open_calls).where(this))

    def of_same_caller(self, call: str, others: Collection[str]) -> set[str]:
        owner = select(calls.c.caller).where(calls.c.id == call).correlate(None).scalar_subquery()
        with self._database.read() as sql:
            return set(sql.scalars(select(calls.c.id).where(calls.c.caller == owner, calls.c.id.in_(others))))

    def expire(self) -> None:
        over = select(open_calls.c.digest).where(open_calls.c.until < time.time()).with_for_update(skip_locked=True)
        with self._database.write_for() as sql:
            sql.execute(delete(open_calls).where(open_calls.c.digest.in_(over)))


def _check(sql: Connection, digest: str) -> str | None:
    current = select(open_calls).where(open_calls.c.digest == digest, open_calls.c.until > time.time())
    note = sql.execute(current).first()
    if note and note.forgotten:
        raise _forgotten()
    return note.call if note else None


def _forgotten() -> EarmarkError:
    return EarmarkError("call_forgotten", "That call was forgotten while in progress. Use a new call_id.", 410)
