"""Giving one caller's calls, or all that they have, to another. What moves is sealed again under the new key."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, insert, select, true, update

from earmark.errors import EarmarkError
from earmark.store.feed.erasing import note_reason
from earmark.store.keys.vault import Vault
from earmark.store.ledger.callers import Caller, Callers
from earmark.store.ledger.database import Database
from earmark.store.ledger.locks import call_and_owner
from earmark.store.ledger.records import SEALED_AT, Records, revise_calls
from earmark.store.ledger.schema import callers, calls, records
from earmark.store.ledger.sent_primers import erase_foreign_copies
from earmark.store.ledger.spellings import caller_locks
from earmark.store.privacy import audit, tombstones
from earmark.store.privacy.consent import set_switches, switched_off, withdraw
from earmark_pipelines.consent import Refused


@dataclass(frozen=True, slots=True)
class Moved:
    callers: tuple[str, ...] = ()  # the ids of both
    calls: int = 0


class Moves:
    """An admin's corrections. `by` is the id of their key."""

    def __init__(self, database: Database, vault: Vault, all_callers: Callers) -> None:
        self._database = database
        self._vault = vault
        self._callers = all_callers

    def move(self, tenant: str, call_id: str, name: str, *, by: str | None = None) -> Moved:
        """The call may be one that is held for want of an `identify`."""
        digest = self._vault.digest("call", tenant, call_id)
        with self._database.write_for(call_and_owner(digest), *caller_locks(self._vault, tenant, name)) as sql:
            call = sql.scalar(select(calls.c.id).where(calls.c.digest == digest))
            if call is None or (old := self._callers.of_call(sql, call)) is None:
                raise EarmarkError("not_found", "No stored call has that call_id.", 404)
            new = self._callers.ensure(sql, tenant, name)
            if new.id == old.id:
                return Moved()
            if Refused.MEMORY in new.refused:
                raise EarmarkError("no_consent", "That caller has turned memory off. Forget the call instead.", 409)
            dropped = move_calls(sql, old, new, [call])
            Callers.drop_if_empty(sql, old)
            log_move(sql, self._vault, "move", old, new, ([call], dropped), by)
        self._database.scrub()
        return Moved((old.id, new.id), 1)

    def merge(self, tenant: str, name: str, into: str, *, by: str | None = None) -> Moved:
        """A switch that either had turned off is off for both."""
        both = caller_locks(self._vault, tenant, name) + caller_locks(self._vault, tenant, into)
        with self._database.write_for(*both) as sql:
            old = self._callers.named(sql, tenant, name)
            own = switched_off(sql, tenant, self._vault.digest("caller", tenant, name))
            if old is None and not own:
                raise EarmarkError("not_found", "Nothing is stored of the caller to be merged.", 404)
            digest = self._vault.digest("caller", tenant, into)
            before = switched_off(sql, tenant, digest)
            if own & ~before:
                set_switches(sql, tenant, digest, own | before)
                audit.record(sql, self._vault, "consent", tenant, digest=digest, refused=int(own | before), by=by)
            if old is None:
                return Moved()
            new = self._callers.ensure(sql, tenant, into)
            moved, dropped = merge_callers(sql, old, new)
            log_move(sql, self._vault, "merge", old, new, (moved, dropped), by)
        self._database.scrub()
        return Moved((old.id, new.id), len(moved))


def log_move(
    sql: Connection,
    vault: Vault,
    action: audit.Action,
    old: Caller,
    new: Caller,
    outcome: tuple[list[str], list[str]],
    by: str | None = None,
) -> None:
    """Also leaves the marks by which a later erasure of these calls holds under either caller."""
    moved, dropped = outcome
    marks = tombstones.of_move(sql, vault, old, new, moved)
    tombstones.lay(sql, old.tenant, marks)
    details = audit.Details(
        caller=old.id, to=new.id, digest=new.digest, moved=moved, records=dropped, tombstones=marks, by=by
    )
    audit.record(sql, vault, action, old.tenant, **details)


def move_calls(sql: Connection, old: Caller, new: Caller, ids: Sequence[str]) -> list[str]:
    """Notes on these calls are dropped. Gives the records that were erased since one of the two refuses memory."""
    dropped = _move(sql, old, new, calls.c.id.in_(ids), records.c.call.in_(ids))[1]
    erase_foreign_copies(sql, new, ids)
    return dropped


def merge_callers(sql: Connection, old: Caller, new: Caller) -> tuple[list[str], list[str]]:
    """Gives the calls that moved, and the records that were erased since one of the two refuses memory."""
    outcome = _move(sql, old, new, true(), true())
    note_reason(sql, old, "merged")
    sql.execute(delete(callers).where(callers.c.id == old.id))
    return outcome


def _move(
    sql: Connection, old: Caller, new: Caller, which_calls: ColumnElement[bool], which_records: ColumnElement[bool]
) -> tuple[list[str], list[str]]:
    rows = sql.execute(select(records).where(records.c.caller == old.id, which_records)).mappings().all()
    gone = Records.erase(sql, old, which_records)
    moved = sql.execute(select(calls.c.id, calls.c.sealed).where(calls.c.caller == old.id, which_calls)).all()
    for call, sealed in moved:
        resealed = new.seal.close(old.seal.open(sealed, call), call)
        sql.execute(update(calls).where(calls.c.id == call).values(caller=new.id, sealed=resealed))
    ids, refused = [call.id for call in moved], old.refused | new.refused
    revise_calls(sql, ids)
    if Refused.MEMORY in refused:
        withdraw(sql, callers.c.id == new.id, new.refused)
        return ids, gone
    if rows:
        generation = Callers.advance(sql, new)
        sql.execute(insert(records), [_resealed(dict(row), old, new) | {"generation": generation} for row in rows])
        # What `old` had withdrawn may not be deleted yet, and must not come to light under `new`.
        unswept = sql.execute(select(callers.c.withdrawn).where(callers.c.id == old.id)).scalar_one()
        withdraw(sql, callers.c.id == new.id, new.refused & ~old.refused | unswept)
    return ids, []


def _resealed(row: dict[str, Any], old: Caller, new: Caller) -> dict[str, Any]:
    for column, suffix in SEALED_AT.items():
        if row[column]:
            row[column] = new.seal.close(old.seal.open(row[column], row["id"] + suffix), row["id"] + suffix)
    return row | {"caller": new.id, "fused": row["kind"] != "turn"}
