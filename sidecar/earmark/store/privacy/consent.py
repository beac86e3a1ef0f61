"""Consent switches. Turning one off hides its data in one transaction, and a sweep then deletes it caller by caller."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, delete, insert, select, true, update

from earmark.store.calls.live_calls import is_live
from earmark.store.feed.erasing import note_reason
from earmark.store.keys.vault import Vault
from earmark.store.ledger.callers import Caller, Callers
from earmark.store.ledger.database import Database
from earmark.store.ledger.records import Records, erase_calls, revise_calls
from earmark.store.ledger.schema import callers, consents, records, tenants
from earmark.store.ledger.sent_primers import erase_refused_copies
from earmark.store.ledger.spellings import caller_digest, caller_locks
from earmark.store.privacy import audit
from earmark_pipelines.consent import Refused


class Consent:
    def __init__(self, database: Database, vault: Vault, all_callers: Callers, all_records: Records) -> None:
        self._database = database
        self._vault = vault
        self._callers = all_callers
        self._records = all_records

    def refused(self, tenant: str, name: str | None) -> tuple[Refused, Refused]:
        """What the tenant has turned off, and what this caller has."""
        with self._database.read() as sql:
            return refusals(sql, self._vault, tenant, name)

    def switch(self, tenant: str, name: str | None, on: Refused, off: Refused, *, by: str | None = None) -> None:
        """For one caller, known or not, or with no name for the whole tenant."""
        locks = [] if name is None else caller_locks(self._vault, tenant, name)
        with self._database.write_for(*locks) if locks else self._database.write() as sql:
            digest = None if name is None else caller_digest(sql, self._vault, tenant, name)
            before = switched_off(sql, tenant, digest)
            if (refused := (before | off) & ~on) != before:
                set_switches(sql, tenant, digest, refused)
                audit.record(sql, self._vault, "consent", tenant, digest=digest, refused=int(refused), by=by)

    def sweep(self, live_calls: Collection[str]) -> Caller | None:
        """Deletes what one caller's withdrawal covers, and says whose it was. None when nobody is left."""
        waiting = select(callers.c.id, callers.c.digest).where(callers.c.withdrawn > 0).limit(2)
        while True:
            with self._database.read() as sql:
                if not (rows := sql.execute(waiting).all()):
                    return None
            with self._database.write_for(rows[0].digest) as sql:
                unswept = sql.scalar(waiting.where(callers.c.id == rows[0].id))  # another sidecar may have been first
                if (caller := self._callers.with_id(sql, unswept) if unswept else None) is None:
                    continue
                self._delete_refused(sql, caller, live_calls)
            if len(rows) == 1:
                self._database.scrub()
            return caller

    def _delete_refused(self, sql: Connection, caller: Caller, live_calls: Collection[str]) -> None:
        sql.execute(update(callers).where(callers.c.id == caller.id).values(withdrawn=0))
        if Refused.MEMORY in caller.refused:
            gone = Records.erase(sql, caller, true())
            ended, _ = erase_calls(sql, caller, ~is_live(live_calls))
            note_reason(sql, caller, "no_consent")
            Callers.drop_if_empty(sql, caller)
            audit.record(sql, self._vault, "withdrawal", caller.tenant, caller=caller.id, calls=ended, records=gone)
        else:
            # Reading applies the switches, and marks as unfused whatever it had to strip.
            stripped = [entry for entry in self._records.read(sql, caller) if not entry.fused]
            self._records.replace(sql, caller, stripped, reworded=True)
            erase_refused_copies(sql, caller)
            unfused = select(records.c.call).where(records.c.caller == caller.id, ~records.c.fused)
            revise_calls(sql, set(sql.scalars(unfused)))
            audit.record(sql, self._vault, "withdrawal", caller.tenant, caller=caller.id, refused=int(caller.refused))


def refusals(sql: Connection, vault: Vault, tenant: str, name: str | None) -> tuple[Refused, Refused]:
    return switched_off(sql, tenant, None), switched_off(sql, tenant, caller_digest(sql, vault, tenant, name or ""))


def switched_off(sql: Connection, tenant: str, digest: str | None) -> Refused:
    """By the caller with that digest, or with none by the tenant."""
    if digest is None:
        return Refused(sql.scalar(select(tenants.c.refused).where(tenants.c.id == tenant)) or 0)
    return Refused(sql.scalar(select(consents.c.refused).where(consents.c.digest == digest)) or 0)


def set_switches(sql: Connection, tenant: str, digest: str | None, refused: Refused) -> None:
    withdrawn = refused & ~switched_off(sql, tenant, digest)
    if digest is None:
        sql.execute(update(tenants).where(tenants.c.id == tenant).values(refused=int(refused)))
    else:
        sql.execute(delete(consents).where(consents.c.digest == digest))
        if refused:
            sql.execute(insert(consents).values(digest=digest, tenant=tenant, refused=int(refused)))
    withdraw(sql, callers.c.tenant == tenant if digest is None else callers.c.digest == digest, withdrawn)


def withdraw(sql: Connection, whose: ColumnElement[bool], refused: Refused) -> None:
    """Hides what these switches cover, and leaves it for the sweep to delete."""
    if refused:
        following = callers.c.generation + 1
        marked = {"generation": following, "erased_generation": following}
        sql.execute(
            update(callers).where(whose).values(withdrawn=callers.c.withdrawn.bitwise_or(int(refused)), **marked)
        )
