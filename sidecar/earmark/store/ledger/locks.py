"""Named locks, which last until their transaction ends. SQLite has one writer, and needs none.

A caller's lock is named by their digest, which is known before their row is, and covers all that they own. Three rules
keep writers from deadlock:

- A write takes all its locks first, in one order.
- Upkeep that spans callers waits for none of them: it passes over whoever is busy, and comes back.
- The only row that writes for different callers both wait for is the head of the audit log's chain.
"""

import hashlib
from collections.abc import Callable, Collection, Iterable

from sqlalchemy import Connection, bindparam, select, text

from earmark.store.ledger.schema import callers, calls

# A name, or a way to find names that only the ledger knows, such as that of whoever now has a call.
Lock = str | Callable[[Connection], Iterable[str]]

_TAKE = text("SELECT pg_advisory_xact_lock(key) FROM unnest(CAST(:keys AS bigint[])) AS key")
_TRY = text("SELECT key FROM unnest(CAST(:keys AS bigint[])) AS key WHERE pg_try_advisory_xact_lock(key)")
_OWNER = select(callers.c.digest).join(calls, calls.c.caller == callers.c.id)
_OWNER_BY_ID = _OWNER.where(calls.c.id == bindparam("call"))
_OWNER_BY_DIGEST = _OWNER.where(calls.c.digest == bindparam("call"))


def owner_of_row(call: str) -> Lock:
    return lambda sql: sql.scalars(_OWNER_BY_ID, {"call": call})


def call_and_owner(digest: str) -> Lock:
    """The call's own name keeps two callers from both starting it."""
    return lambda sql: [digest, *sql.scalars(_OWNER_BY_DIGEST, {"call": digest})]


def take(sql: Connection, locks: Collection[Lock]) -> bool:
    """False if other names apply by now, since a call has changed hands. The transaction must then start again."""
    if not (locks and _has_locks(sql)):
        return True
    names = _names(sql, locks)
    sql.execute(_TAKE, {"keys": sorted(map(_key, names))})
    return _names(sql, locks) <= names


def take_free(sql: Connection, names: Collection[str]) -> set[str]:
    """Takes those that nobody holds, and gives them."""
    if not (names and _has_locks(sql)):
        return set(names)
    by_key = {_key(name): name for name in names}
    return {by_key[key] for key in sql.scalars(_TRY, {"keys": list(by_key)})}


def _has_locks(sql: Connection) -> bool:
    return sql.dialect.name == "postgresql"


def _names(sql: Connection, locks: Collection[Lock]) -> set[str]:
    return {name for lock in locks for name in ([lock] if isinstance(lock, str) else lock(sql))}


def _key(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)
