"""Finding callers by part of a name. Names are sealed, so each one has to be opened."""

import re
from collections.abc import Callable
from typing import Any

from sqlalchemy import Row, select

from earmark.store.ledger.schema import callers
from earmark.store.ledger.spellings import plain_spelling
from earmark.store.store import Store
from earmark_pipelines.words import normalised

MOST_FOUND = 30
MOST_OPENED = 20_000
SHORTEST_NUMBER = 7  # digits, for a stored number to be found by the end of a longer one
_NUMBER = re.compile(r"\+?\(?\d[\d ()./-]*")


def find_callers(store: Store, tenant: str, containing: str) -> tuple[list[str], bool, bool]:
    """The names, whether the first is that whole name, and whether there may be more. A whole name is always found."""
    exact = [store.journal.caller_as_stored(tenant, containing)] if store.caller_named(tenant, containing) else []
    named = select(callers).where(callers.c.tenant == tenant, callers.c.held_until.is_(None))
    with store.database.read() as sql:
        rows = sql.execute(named.limit(MOST_OPENED)).all()
    found: list[str] = []
    matches = _matcher(containing)
    for row in rows:
        name = _name(store, row)
        if matches(name) and name not in exact:
            found.append(name)
        if len(found) > MOST_FOUND:
            break
    more = len(found) > MOST_FOUND or len(rows) == MOST_OPENED
    return [*exact, *sorted(found[:MOST_FOUND], key=str.casefold)], bool(exact), more


def name_on_call(store: Store, call: str) -> str | None:
    """None if the caller is unverified, or the call has been forgotten."""
    caller = store.caller_of(call)
    if caller is None or caller.held:
        return None
    with store.database.read() as sql:
        row = sql.execute(select(callers).where(callers.c.id == caller.id)).first()
    return _name(store, row) if row else None


def _matcher(typed: str) -> Callable[[str], bool]:
    """Every word is in the name, whatever its case and accents. A phone number is found however either is written."""
    plain = _plain(typed)
    words, digits = plain.split(), _digits(plain) if _NUMBER.fullmatch(plain) else ""

    def matches(name: str) -> bool:
        name = _plain(name)
        numbers = map(_digits, _NUMBER.findall(name)) if digits else ()
        same_number = any(digits in own or (len(own) >= SHORTEST_NUMBER and digits.endswith(own)) for own in numbers)
        return same_number or all(word in name for word in words)

    return matches


def _plain(text: str) -> str:
    decomposed = normalised("NFKD", plain_spelling(text)).casefold()
    return re.sub(r"[\u2010-\u2015]", "-", re.sub(r"[\u0300-\u036f'\u2019]", "", decomposed))


def _digits(number: str) -> str:
    """Without the zeros that are dialled in place of a country's code, or before it."""
    return re.sub(r"\D", "", number.replace("(0)", "")).lstrip("0")


def _name(store: Store, row: Row[Any]) -> str:
    return store.vault.unwrap(row.wrapped_key, row.id).open(row.sealed, row.id).decode()
