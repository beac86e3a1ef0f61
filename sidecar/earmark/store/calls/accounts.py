"""Reads and adds many callers' imported records with a few statements, where `remember` takes several for each."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select

from earmark.store.ledger import schema
from earmark.store.ledger.callers import Caller, Callers, new_id
from earmark.store.ledger.records import CLAIM_CODEC, imported_rows
from earmark.store.ledger.schema import callers, calls, consents, records
from earmark.store.ledger.spellings import caller_spelling
from earmark.store.privacy import tombstones
from earmark.store.privacy.consent import switched_off
from earmark.store.store import Store
from earmark_pipelines.claims import Claim
from earmark_pipelines.consent import Refused
from earmark_pipelines.records import Turn


@dataclass(frozen=True, slots=True)
class Holder:
    """Whom some rows are about."""

    name: str
    digest: str
    caller: Caller | None  # None if nothing is stored of them yet
    refuses: bool
    has_calls: bool
    imported: list[Claim]


class Accounts:
    """One tenant's, within one transaction."""

    def __init__(self, store: Store, sql: Connection, tenant: str) -> None:
        self._store = store
        self._sql = sql
        self._tenant = tenant

    def holders(self, names: Collection[str]) -> dict[str, Holder]:
        sql, vault, tenant = self._sql, self._store.vault, self._tenant
        stored_as = {name: caller_spelling(sql, vault, tenant, name) for name in names}
        digests = {name: vault.digest("caller", tenant, stored) for name, stored in stored_as.items()}
        known = {caller.digest: caller for caller in self._store.callers.with_digests(sql, [*digests.values()])}
        by_id, claims = {caller.id: caller for caller in known.values()}, defaultdict(list)
        theirs = select(records.c.id, records.c.caller, records.c.sealed).where(records.c.caller.in_(by_id))
        for row in sql.execute(theirs.where(records.c.kind == "imported")):
            claims[row.caller].append(CLAIM_CODEC.validate_json(by_id[row.caller].seal.open(row.sealed, row.id)))
        with_calls = set(sql.scalars(select(calls.c.caller).where(calls.c.caller.in_(by_id)).distinct()))
        switches = select(consents.c.digest, consents.c.refused).where(consents.c.digest.in_(digests.values()))
        own, for_all = {row.digest: row.refused for row in sql.execute(switches)}, switched_off(sql, tenant, None)
        holders = {}
        for name, digest in digests.items():
            caller = known.get(digest)
            refuses = Refused.MEMORY in (caller.refused if caller else for_all | own.get(digest, 0))
            has_calls, imported = (caller.id in with_calls, claims[caller.id]) if caller else (False, [])
            holders[name] = Holder(stored_as[name], digest, caller, refuses, has_calls, imported)
        return holders

    def turns_of(self, holder: Holder) -> list[Turn]:
        stored = self._store.records.read(self._sql, holder.caller) if holder.caller and holder.has_calls else []
        return [entry.record for entry in stored]

    def forgotten(self, keys: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
        """Each is a caller's digest, and the key of a value or a matter."""
        marks = {tombstones.row_mark(self._store.vault, *key): key for key in keys}
        return {marks[mark] for mark in tombstones.laid(self._sql, list(marks))}

    def let_back_in(self, keys: Collection[tuple[str, str]]) -> None:
        if marks := [tombstones.row_mark(self._store.vault, *key) for key in keys]:
            self._sql.execute(delete(schema.tombstones).where(schema.tombstones.c.digest.in_(marks)))

    def add(self, claims: Mapping[str, tuple[Holder, Sequence[Claim]]]) -> None:
        """By the holders' digests."""
        if not claims:
            return
        sql, all_callers = self._sql, self._store.callers
        strangers = [holder for holder, _ in claims.values() if holder.caller is None]
        if strangers:
            sql.execute(
                insert(callers), [all_callers.new_row(new_id(), self._tenant, h.name, h.digest) for h in strangers]
            )
        owners = all_callers.with_digests(sql, list(claims))
        Callers.advance_all(sql, [owner.id for owner in owners])
        rows = [row for owner in owners for row in imported_rows(owner, owner.generation + 1, claims[owner.digest][1])]
        sql.execute(insert(records), rows)
