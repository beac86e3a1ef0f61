"""Calls and their turns: opening, appending, and moving a call to the caller it turns out to belong to."""

import time
from collections.abc import Collection
from dataclasses import dataclass

from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select, update

from earmark.errors import EarmarkError
from earmark.store.calls.moves import log_move, move_calls
from earmark.store.keys.vault import Vault
from earmark.store.ledger.callers import Caller, Callers, new_id
from earmark.store.ledger.database import Database
from earmark.store.ledger.locks import Lock, call_and_owner
from earmark.store.ledger.records import Records, drop_derived, revise_calls
from earmark.store.ledger.schema import callers, calls, records
from earmark.store.ledger.spellings import call_spelling, caller_locks, caller_spelling, spellings
from earmark.store.privacy import audit, tombstones
from earmark.store.privacy.consent import refusals
from earmark_pipelines.consent import Refused
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.records import Call, Turn

CALL_CODEC = TypeAdapter(Call)


class CallErasedError(Exception):
    """The call was forgotten while it was still going on."""


@dataclass(frozen=True, slots=True)
class OpenCall:
    id: str
    call: Call
    turns: list[Turn]  # what it already held, in order


def owner_of(sql: Connection, all_callers: Callers, call: str) -> Caller:
    if owner := all_callers.of_call(sql, call):
        return owner
    raise CallErasedError


class Journal:
    def __init__(self, database: Database, vault: Vault, all_callers: Callers, all_records: Records) -> None:
        self._database = database
        self._vault = vault
        self._callers = all_callers
        self._records = all_records

    def find(self, tenant: str, name: str | None, call_id: str, phone: str | None = None) -> OpenCall | None:
        """Raises if the call is someone else's."""
        with self._database.read() as sql:
            return self._find(sql, tenant, name, call_id, phone)

    def forgotten(self, tenant: str, name: str, call_id: str, turn_ids: Collection[str]) -> set[str]:
        """Those of the turns that were once stored, and then forgotten, under any spelling of the two ids."""
        owners = [self._vault.digest("caller", tenant, each) for each in spellings(name)]
        named = [self._vault.digest("call", tenant, each) for each in spellings(call_id)]
        with self._database.read() as sql:
            covered = (tombstones.covering(sql, self._vault, who, call, turn_ids) for who in owners for call in named)
            return set[str]().union(*covered)

    def owners_name(self, call: str) -> str | None:
        """None if the call is held for want of an `identify`, or is gone."""
        with self._database.read() as sql:
            if (owner := self._callers.of_call(sql, call)) is None:
                return None
            sealed = sql.execute(select(callers.c.sealed).where(callers.c.id == owner.id)).scalar_one()
            return owner.seal.open(sealed, owner.id).decode() or None

    def caller_as_stored(self, tenant: str, name: str) -> str:
        with self._database.read() as sql:
            return caller_spelling(sql, self._vault, tenant, name)

    def call_as_stored(self, tenant: str, call_id: str) -> str:
        with self._database.read() as sql:
            return call_spelling(sql, self._vault, tenant, call_id)

    def open(self, tenant: str, name: str | None, call: Call, hold_s: float) -> OpenCall:
        """Starts or reopens a live call. With no name, its turns are held for `hold_s` after the last one."""
        with self._database.write_for(*self._locks_to_open(tenant, name, call)) as sql:
            return self._open(sql, tenant, name, call, hold_s)

    def append(self, call: str, admission: Admission, hold_s: float) -> None:
        with self._database.write_within(call) as sql:
            self._append(sql, call, admission, hold_s)
        self._scrub_after(admission)

    def add_finished(self, tenant: str, name: str, call: Call, admission: Admission) -> str | None:
        """A whole call and the host's facts, in one transaction. None if there were no turns, and so no call."""
        with self._database.write_for(*self._locks_to_open(tenant, name, call)) as sql:
            if any(Refused.MEMORY in refused for refused in refusals(sql, self._vault, tenant, name)):
                return None
            if admission.audits and not admission.imported and all(a.refusal == "forgotten" for a in admission.audits):
                return None  # or the caller's name would be back
            self._records.add_imported(sql, self._callers.ensure(sql, tenant, name), admission.imported)
            if not (admission.audits or admission.added):
                return None
            opened = self._open(sql, tenant, name, call, 0)
            self._append(sql, opened.id, admission, 0)
        self._scrub_after(admission)
        return opened.id

    def move(self, call: str, name: str) -> str | None:
        """Gives the id of the caller who had it, unless it stays where it is."""

        def receiver(sql: Connection) -> list[str]:
            return caller_locks(self._vault, owner_of(sql, self._callers, call).tenant, name)

        with self._database.write_within(call, receiver) as sql:
            return self._move(sql, call, name)

    @staticmethod
    def calls_of(sql: Connection, caller: Caller) -> list[Call]:
        rows = sql.execute(select(calls.c.id, calls.c.sealed).where(calls.c.caller == caller.id))
        return [CALL_CODEC.validate_json(caller.seal.open(row.sealed, row.id)) for row in rows]

    def _locks_to_open(self, tenant: str, name: str | None, call: Call) -> list[Lock]:
        named = [] if name is None else caller_locks(self._vault, tenant, name)
        return [call_and_owner(self._vault.digest("call", tenant, call.call_id)), *named]

    def _find(self, sql: Connection, tenant: str, name: str | None, call_id: str, phone: str | None) -> OpenCall | None:
        row = sql.execute(select(calls).where(calls.c.digest == self._vault.digest("call", tenant, call_id))).first()
        if row is None:
            return None
        owner = owner_of(sql, self._callers, row.id)
        call = CALL_CODEC.validate_json(owner.seal.open(row.sealed, row.id))
        if name is None:
            same_party = owner.held and call.phone == phone
        else:
            named = self._callers.named(sql, tenant, name)
            same_party = owner.held or (named is not None and named.id == owner.id)
        if not same_party:
            raise EarmarkError("call_conflict", "That call_id belongs to another caller. Use a new call_id.", 409)
        entries = self._records.read(sql, owner, records.c.call == row.id)
        return OpenCall(row.id, call, sorted((entry.record for entry in entries), key=lambda turn: turn.position))

    def _open(self, sql: Connection, tenant: str, name: str | None, call: Call, hold_s: float) -> OpenCall:
        if found := self._find(sql, tenant, name, call.call_id, call.phone):
            if name is not None:
                self._move(sql, found.id, name)
            return found
        if name is None:
            caller = self._callers.stand_in(sql, tenant, time.time() + hold_s)
        else:
            caller = self._callers.ensure(sql, tenant, name)
        row_id = new_id()
        sql.execute(
            insert(calls).values(
                id=row_id,
                caller=caller.id,
                digest=self._vault.digest("call", tenant, call.call_id),
                sealed=caller.seal.close(CALL_CODEC.dump_json(call), row_id),
                revision=0,
                fusion_due=False,
            )
        )
        return OpenCall(row_id, call, [])

    def _append(self, sql: Connection, call: str, admission: Admission, hold_s: float) -> None:
        caller = owner_of(sql, self._callers, call)
        if admission.erased:
            self._take_back(sql, caller, admission.erased)
        self._records.replace(sql, caller, admission.reworded, reworded=True)
        if reworded := [entry.record.id for entry in admission.reworded]:
            drop_derived(sql, caller, set(reworded), {call})
            audit.record(sql, self._vault, "redaction", caller.tenant, caller=caller.id, reworded=reworded)
        self._records.add(sql, caller, call, admission.added)
        if admission.added:
            revise_calls(sql, [call])
        if admission.details:
            sealed = caller.seal.close(CALL_CODEC.dump_json(admission.details), call)
            sql.execute(update(calls).where(calls.c.id == call).values(sealed=sealed))
        if caller.held:
            sql.execute(update(callers).where(callers.c.id == caller.id).values(held_until=time.time() + hold_s))

    def _take_back(self, sql: Connection, caller: Caller, record_ids: list[str]) -> None:
        marks = tombstones.of_turns(sql, self._vault, caller, record_ids)
        if gone := Records.erase(sql, caller, records.c.id.in_(record_ids)):
            tombstones.lay(sql, caller.tenant, marks)
            details = audit.Details(caller=caller.id, records=gone, tombstones=marks)
            audit.record(sql, self._vault, "off_the_record", caller.tenant, **details)

    def _scrub_after(self, admission: Admission) -> None:
        if admission.erased or admission.reworded:
            self._database.scrub()

    def _move(self, sql: Connection, call: str, name: str) -> str | None:
        old = owner_of(sql, self._callers, call)
        new = self._callers.ensure(sql, old.tenant, name)
        if new.id == old.id:
            return None
        dropped = move_calls(sql, old, new, [call])
        Callers.drop_if_empty(sql, old)
        if dropped or not old.held:  # a call that is claimed for the first time was nobody's
            log_move(sql, self._vault, "move", old, new, ([call], dropped))
        return old.id
