"""A caller's row: their key, and the generation that tells a cache what it has missed."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, Executable, Row, bindparam, delete, insert, select, update

from earmark.store.keys.vault import Seal, Vault
from earmark.store.ledger.schema import callers, calls, consents, records, tenants
from earmark.store.ledger.spellings import caller_digest, caller_spelling
from earmark_pipelines.consent import Refused

# Built once: every recall runs one of these, and building a statement costs more than running it.
_CALLERS = select(callers, tenants.c.refused.label("for_all"), consents.c.refused).select_from(
    callers.join(tenants).outerjoin(consents, consents.c.digest == callers.c.digest)
)
_BY_DIGEST = _CALLERS.where(callers.c.digest == bindparam("key"))
_BY_ID = _CALLERS.where(callers.c.id == bindparam("key"))
_BY_CALL = _CALLERS.join(calls, calls.c.caller == callers.c.id).where(calls.c.id == bindparam("key"))
_NEXT = callers.c.generation + 1
_CHANGED = update(callers).values(generation=_NEXT, look_at=0)
_ADVANCE = _CHANGED.where(callers.c.id == bindparam("key")).returning(callers.c.generation)
_ADVANCE_ERASED = _ADVANCE.values(erased_generation=_NEXT)


def new_id() -> str:
    return uuid4().hex


@dataclass(frozen=True, slots=True)
class Caller:
    id: str
    tenant: str
    digest: str
    seal: Seal
    generation: int
    erased_generation: int
    held: bool
    refused: Refused  # by them or by their tenant


class Callers:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def named(self, sql: Connection, tenant: str, name: str) -> Caller | None:
        return self._one(sql, _BY_DIGEST, caller_digest(sql, self._vault, tenant, name))

    def with_id(self, sql: Connection, caller_id: str) -> Caller | None:
        return self._one(sql, _BY_ID, caller_id)

    def with_ids(self, sql: Connection, ids: Collection[str]) -> list[Caller]:
        return [self._from_row(row) for row in sql.execute(_CALLERS.where(callers.c.id.in_(ids)))]

    def with_digests(self, sql: Connection, digests: Collection[str]) -> list[Caller]:
        return [self._from_row(row) for row in sql.execute(_CALLERS.where(callers.c.digest.in_(digests)))]

    def of_call(self, sql: Connection, call: str) -> Caller | None:
        return self._one(sql, _BY_CALL, call)

    def ensure(self, sql: Connection, tenant: str, name: str) -> Caller:
        name = caller_spelling(sql, self._vault, tenant, name)
        digest = self._vault.digest("caller", tenant, name)
        return self._one(sql, _BY_DIGEST, digest) or self._add(sql, new_id(), tenant, name, digest)

    def ensure_nameless(self, sql: Connection, caller_id: str, tenant: str, digest: str) -> Caller:
        """Someone whom only the audit log knows of. Their name leads to them, but is not stored."""
        return self._one(sql, _BY_DIGEST, digest) or self._add(sql, caller_id, tenant, "", digest)

    def stand_in(self, sql: Connection, tenant: str, held_until: float) -> Caller:
        """Holds one unverified call. No name leads to it, so nothing can be recalled from it."""
        return self._add(sql, new_id(), tenant, "", new_id(), held_until)

    @staticmethod
    def advance(sql: Connection, caller: Caller, *, erased: bool = False) -> int:
        return int(sql.execute(_ADVANCE_ERASED if erased else _ADVANCE, {"key": caller.id}).scalar_one())

    @staticmethod
    def advance_all(sql: Connection, ids: Collection[str]) -> None:
        sql.execute(_CHANGED.where(callers.c.id.in_(ids)))

    @staticmethod
    def name_of(sql: Connection, caller: Caller) -> str:
        sealed = sql.execute(select(callers.c.sealed).where(callers.c.id == caller.id)).scalar_one()
        return caller.seal.open(sealed, caller.id).decode()

    @staticmethod
    def drop_if_empty(sql: Connection, caller: Caller) -> None:
        if not any(sql.scalar(select(t.c.id).where(t.c.caller == caller.id).limit(1)) for t in (calls, records)):
            sql.execute(delete(callers).where(callers.c.id == caller.id))

    def new_row(self, caller_id: str, tenant: str, name: str, digest: str) -> dict[str, Any]:
        wrapped_key = self._vault.new_wrapped_key(caller_id)
        return {
            "id": caller_id,
            "tenant": tenant,
            "digest": digest,
            "wrapped_key": wrapped_key,
            "sealed": self._vault.unwrap(wrapped_key, caller_id).close(name.encode(), caller_id),
            "generation": 0,
            "erased_generation": 0,
            "slept_at": time.time(),
        }

    def _from_row(self, row: Row[Any]) -> Caller:
        seal = self._vault.unwrap(row.wrapped_key, row.id)
        held, refused = row.held_until is not None, Refused(row.for_all | (row.refused or 0) | row.withdrawn)
        return Caller(row.id, row.tenant, row.digest, seal, row.generation, row.erased_generation, held, refused)

    def _one(self, sql: Connection, lookup: Executable, key: str) -> Caller | None:
        row = sql.execute(lookup, {"key": key}).first()
        return self._from_row(row) if row else None

    def _add(
        self, sql: Connection, caller_id: str, tenant: str, name: str, digest: str, held_until: float | None = None
    ) -> Caller:
        sql.execute(insert(callers), self.new_row(caller_id, tenant, name, digest) | {"held_until": held_until})
        return self._from_row(sql.execute(_BY_ID, {"key": caller_id}).one())
