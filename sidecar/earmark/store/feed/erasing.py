"""What an erasure does to the change feed, within its own transaction."""

from typing import Any, Literal

from sqlalchemy import Connection, insert, select, update

from earmark.store.keys.vault import Seal, Vault
from earmark.store.ledger.callers import Caller, Callers, new_id
from earmark.store.ledger.schema import events, feeds, told


def feed_seal(vault: Vault, tenant: str) -> Seal:
    """For what belongs to no caller, or must outlive one."""
    return Seal(bytes.fromhex(vault.digest("feed", tenant)))


def empty_events(sql: Connection, caller: Caller) -> None:
    """All of theirs, since a fold may have carried the erased words anywhere. What still holds is filled in again."""
    filled = (events.c.caller == caller.id, events.c.sealed_content.is_not(None))
    sql.execute(update(events).where(*filled).values(sealed_content=None, emptied=True))
    sql.execute(update(told).where(told.c.caller == caller.id).values(erased=True))


def keep_name(sql: Connection, vault: Vault, caller: Caller) -> None:
    """So that a caller is told of as forgotten, even if nothing else had been told of them yet."""
    feed_is_on = sql.scalar(select(feeds.c.tenant).where(feeds.c.tenant == caller.tenant))
    if feed_is_on and not sql.scalar(select(told.c.id).where(told.c.caller == caller.id)):
        sql.execute(insert(told), new_told_row(vault, caller, Callers.name_of(sql, caller)))


def note_reason(sql: Connection, caller: Caller, reason: Literal["forgotten", "merged", "no_consent"]) -> None:
    """Before the caller's row is deleted.

    One who withdraws consent in a call may give it again before it ends. What was told must then be told as gone.
    """
    noted = update(told).where(told.c.caller == caller.id).values(reason=reason)
    sql.execute(noted if reason == "no_consent" else noted.values(sealed=None))


def new_told_row(vault: Vault, caller: Caller, name: str) -> dict[str, Any]:
    row_id = new_id()
    sealed_name = feed_seal(vault, caller.tenant).close(name.encode(), row_id)
    return {"id": row_id, "tenant": caller.tenant, "caller": caller.id, "sealed_name": sealed_name, "erased": False}
