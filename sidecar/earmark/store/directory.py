"""Finding callers by part of a name. Names are sealed, so each one has to be opened."""

from typing import Any

from sqlalchemy import Row, select

from earmark.store.schema import callers
from earmark.store.store import Store

MOST_FOUND = 30
MOST_OPENED = 20_000


def find_callers(store: Store, tenant: str, containing: str) -> tuple[list[str], bool]:
    """The names, and whether there may be more. A whole name is always found, and comes first."""
    exact = [store.journal.caller_as_stored(tenant, containing)] if store.caller_named(tenant, containing) else []
    named = select(callers).where(callers.c.tenant == tenant, callers.c.held_until.is_(None))
    with store.database.read() as sql:
        rows = sql.execute(named.limit(MOST_OPENED)).all()
    found: list[str] = []
    for row in rows:
        name = _name(store, row)
        if containing.casefold() in name.casefold() and name not in exact:
            found.append(name)
        if len(found) > MOST_FOUND:
            break
    return [*exact, *sorted(found[:MOST_FOUND], key=str.casefold)], len(found) > MOST_FOUND or len(rows) == MOST_OPENED


def name_on_call(store: Store, call: str) -> str | None:
    """None if the caller is unverified, or the call has been forgotten."""
    caller = store.caller_of(call)
    if caller is None or caller.held:
        return None
    with store.database.read() as sql:
        row = sql.execute(select(callers).where(callers.c.id == caller.id)).first()
    return _name(store, row) if row else None


def _name(store: Store, row: Row[Any]) -> str:
    return store.vault.unwrap(row.wrapped_key, row.id).open(row.sealed, row.id).decode()
