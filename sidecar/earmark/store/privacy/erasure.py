"""Forgetting. Each erasure is one transaction, and takes with it whatever was derived or queued."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Unpack

from sqlalchemy import Connection, delete, func, insert, select, true

from earmark.errors import EarmarkError
from earmark.store.calls.live_calls import is_live, mark_forgotten, may_go_on
from earmark.store.feed.erasing import keep_name, note_reason
from earmark.store.keys.vault import Vault
from earmark.store.ledger.callers import Caller, Callers
from earmark.store.ledger.database import Database
from earmark.store.ledger.locks import owner_of_row, take_free
from earmark.store.ledger.records import Records, erase_calls
from earmark.store.ledger.schema import MEMORY_KINDS, callers, calls, open_calls, outbox, records, tenants
from earmark.store.ledger.spellings import caller_locks
from earmark.store.privacy import audit, tombstones
from earmark.store.privacy.rewriting import drop_questions, make_cuts, mark_revived, replace_imported
from earmark_pipelines.forgetting.plan import Plan

EXPIRED_AT_ONCE = 100  # PostgreSQL has room for only so many locks


@dataclass(frozen=True, slots=True)
class Erased:
    callers: int = 0
    calls: list[str] = field(default_factory=list)
    records: int = 0  # whole or in part
    caller_id: str | None = None


class Erasure:
    def __init__(self, database: Database, vault: Vault, all_callers: Callers) -> None:
        self._database = database
        self._vault = vault
        self._callers = all_callers

    def forget(
        self,
        tenant: str,
        name: str,
        *,
        call_id: str | None = None,
        memories: list[str] | None = None,
        planned: Callable[[Caller], Plan] = lambda _: Plan(),
        by: str | None = None,
    ) -> Erased:
        """The given memories, else the given call, else the whole caller. `by` is the id of the key that asked.

        `planned` is asked once nobody else can write to the caller. Its records are added to `memories`.
        """
        with self._database.write_for(*caller_locks(self._vault, tenant, name)) as sql:
            caller = self._callers.named(sql, tenant, name)
            if caller is None:
                return Erased()
            whole: list[str] = []
            ended: list[str] = []
            plan = planned(caller)
            replace_imported(sql, caller, plan.rulings)
            mark_revived(sql, caller, plan.revived)
            if memories is not None:
                doomed = [*memories, *plan.erased, *make_cuts(sql, caller, plan.cuts)]
                marks = tombstones.of_turns(sql, self._vault, caller, [*doomed, *(cut.id for cut in plan.cuts)])
                marks += tombstones.of_rows(sql, self._vault, caller, doomed)
                drop_questions(sql, caller, doomed)
                gone = Records.erase(sql, caller, records.c.id.in_(doomed))
            elif call_id is not None:
                named = calls.c.digest == self._vault.digest("call", tenant, call_id)
                marks = tombstones.of_calls(sql, self._vault, caller, named)
                ended, gone = erase_calls(sql, caller, named)
            else:
                marks = tombstones.of_calls(sql, self._vault, caller) + tombstones.of_rows(sql, self._vault, caller)
                keep_name(sql, self._vault, caller)
                whole, (ended, gone) = [caller.id], erase_caller(sql, caller)
            mark_forgotten(sql, ended)
            tombstones.lay(sql, tenant, marks)
            details = audit.Details(callers=whole, calls=ended, records=gone, tombstones=marks, by=by)
            details |= {"cuts": [asdict(cut) for cut in plan.cuts], "revived": list(plan.revived)}
            self._log(sql, "forget", caller, **details)
        self._database.scrub()
        return Erased(len(whole), ended, len({*gone, *(cut.id for cut in plan.cuts)}), caller.id)

    def forget_tenant(self, tenant: str, *, by: str | None = None) -> tuple[Erased, list[str]]:
        """Its keys, switches and learned weights go too. Also gives the ids of its callers."""
        with self._database.write() as sql:
            whole = list(sql.scalars(select(callers.c.id).where(callers.c.tenant == tenant)))
            ended = list(sql.scalars(select(calls.c.id).join(callers).where(callers.c.tenant == tenant)))
            told = select(func.count()).select_from(records.join(callers)).where(records.c.kind.in_(MEMORY_KINDS))
            count = sql.execute(told.where(callers.c.tenant == tenant)).scalar_one()
            if not erase_tenant(sql, tenant):
                raise EarmarkError("not_found", "No tenant has that name. `earmark keys list` shows them.", 404)
            mark_forgotten(sql, set(sql.scalars(select(open_calls.c.call))).intersection(ended))
            audit.record(sql, self._vault, "tenant_erased", tenant, callers=whole, by=by)
        self._database.scrub()
        return Erased(len(whole), ended, count), whole

    def discard(self, call: str) -> None:
        with self._database.write_for(owner_of_row(call)) as sql:
            if (caller := self._callers.of_call(sql, call)) is None:
                return
            ended, gone = erase_calls(sql, caller, calls.c.id == call)
            Callers.drop_if_empty(sql, caller)
            self._log(sql, "discard", caller, calls=ended, records=gone)
        self._database.scrub()

    def expire(self, seen: Caller, record_ids: list[str], live_calls: list[str]) -> int:
        """Retention: deletes these records, then any call that they leave empty. Nothing goes if the caller changed."""
        with self._database.write_for(seen.digest) as sql:
            caller = self._callers.with_id(sql, seen.id)
            if caller is None or caller.generation != seen.generation:
                return 0
            gone = Records.erase(sql, caller, records.c.id.in_(record_ids))
            turns = select(records.c.id).where(records.c.call == calls.c.id, records.c.kind == "turn")
            empty = ~turns.correlate(calls).exists()
            ended, _ = erase_calls(sql, caller, empty, ~is_live(live_calls), ~may_go_on())
            Callers.drop_if_empty(sql, caller)
            self._log(sql, "retention", caller, calls=ended, records=gone)
        self._database.scrub()
        return len(gone)

    def expire_held(self, live_calls: list[str], tenant: str | None = None) -> int:
        """Deletes the unverified calls that nobody claimed in time."""
        in_use = select(calls.c.caller).where(is_live(live_calls))
        expired = [callers.c.held_until < time.time(), callers.c.id.not_in(in_use)]
        if tenant:
            expired.append(callers.c.tenant == tenant)
        with self._database.read() as sql:
            digests = sql.scalars(select(callers.c.digest).where(*expired)).all()
        count = 0
        for at in range(0, len(digests), EXPIRED_AT_ONCE):
            with self._database.write_for() as sql:
                idle = callers.c.digest.in_(take_free(sql, digests[at : at + EXPIRED_AT_ONCE]))
                gone = delete(callers).where(idle, *expired).returning(callers.c.id, callers.c.tenant)
                for row in sql.execute(gone).all():
                    audit.record(sql, self._vault, "retention", row.tenant, callers=[row.id])
                    count += 1
        if count:
            self._database.scrub()
        return count

    def _log(self, sql: Connection, action: audit.Action, whose: Caller, **details: Unpack[audit.Details]) -> None:
        if any(details.get(erased) for erased in ("callers", "calls", "records", "cuts")):
            details["caller"] = whose.id
            audit.record(sql, self._vault, action, whose.tenant, **details)


def erase_caller(sql: Connection, caller: Caller) -> tuple[list[str], list[str]]:
    """Gives the ids of their calls and of their records."""
    gone = Records.erase(sql, caller, true())
    ended, _ = erase_calls(sql, caller)
    note_reason(sql, caller, "forgotten")
    sql.execute(delete(callers).where(callers.c.id == caller.id))
    return ended, gone


def erase_tenant(sql: Connection, tenant: str) -> bool:
    indexed = select(records.c.id).join(callers).where(callers.c.tenant == tenant, records.c.model.is_not(None))
    sql.execute(insert(outbox).from_select(["record"], indexed))
    return bool(sql.execute(delete(tenants).where(tenants.c.id == tenant)).rowcount)
