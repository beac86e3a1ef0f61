"""The ledger's side of reading stored calls again: how far it has got, and each call's turns."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, insert, select, update

from earmark.store.calls.journal import CALL_CODEC
from earmark.store.ledger.callers import Caller
from earmark.store.ledger.records import drop_derived
from earmark.store.ledger.schema import calls, meta, records
from earmark.store.privacy import audit
from earmark.store.store import Store
from earmark_pipelines.records import Entry

CURSOR = "read_up_to"  # a row of `meta`: the analyser's version, and the id of the last call that it has read
EVERY_CALL = "z" * 64  # after any id


@dataclass(frozen=True, slots=True)
class StoredCall:
    id: str
    caller: Caller
    language: str
    entries: list[Entry]


def next_call(store: Store, version: str) -> StoredCall | None:
    """Calls go in the order of their ids."""
    with store.database.read() as sql:
        read_by, _, last = (
            (sql.scalar(select(meta.c.value).where(meta.c.name == CURSOR)) or b"").decode().partition(" ")
        )
        later = select(calls).where(calls.c.id > (last if read_by == version else ""))
        row = sql.execute(later.order_by(calls.c.id).limit(1)).first()
        if row is None or (caller := store.callers.of_call(sql, row.id)) is None:
            return None
        language = CALL_CODEC.validate_json(caller.seal.open(row.sealed, row.id)).language
        return StoredCall(row.id, caller, language, store.records.read(sql, caller, records.c.call == row.id))


def keep(store: Store, call: StoredCall, reread: Sequence[Entry], cleaned: set[str]) -> bool:
    """False, with nothing written, if anything of the caller's has changed since the call was taken.

    `cleaned` are the ids of those that lost a secret.
    """
    with store.database.write_for(call.caller.digest) as sql:
        caller = store.callers.of_call(sql, call.id)
        if caller is None or (caller.id, caller.generation) != (call.caller.id, call.caller.generation):
            return False
        store.records.replace(sql, caller, reread, reworded=True)
        # Fusion that is under way would write the old claims back.
        sql.execute(update(calls).where(calls.c.id == call.id).values(revision=calls.c.revision + 1))
        if cleaned:
            drop_derived(sql, caller, cleaned, {call.id})
            audit.record(sql, store.vault, "redaction", caller.tenant, caller=caller.id, cleaned=sorted(cleaned))
    if cleaned:
        store.database.scrub()
    return True


def move_past(store: Store, version: str, call: str) -> None:
    with store.database.write_for(CURSOR) as sql:
        sql.execute(delete(meta).where(meta.c.name == CURSOR))
        sql.execute(insert(meta).values(name=CURSOR, value=f"{version} {call}".encode()))
