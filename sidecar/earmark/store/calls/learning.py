"""The ledger's part in sleep and feedback: whose sleep is due, retired vectors, and each tenant's learned weights."""

import time
from collections.abc import Callable, Collection

from pydantic import TypeAdapter
from sqlalchemy import bindparam, insert, select, update

from earmark.store.ledger.callers import Caller, Callers
from earmark.store.ledger.database import Database
from earmark.store.ledger.records import revise_calls
from earmark.store.ledger.schema import callers, outbox, records, tenants
from earmark_pipelines.recall.search.channels import Posterior

POSTERIOR_CODEC = TypeAdapter(Posterior)
_LEARNED = select(tenants.c.learned).where(tenants.c.id == bindparam("tenant"))
_KNOWN = select(callers.c.id).where(callers.c.held_until.is_(None))


class Learning:
    def __init__(self, database: Database) -> None:
        self._database = database

    def callers_of(self, tenant: str) -> list[str]:
        with self._database.read() as sql:
            return list(sql.scalars(_KNOWN.where(callers.c.tenant == tenant)))

    def claim_sleeper(self, every_s: float) -> str | None:
        """Someone who has not slept for that long. No other sidecar is given them until they are due again."""
        now = time.time()
        due = _KNOWN.where(callers.c.slept_at < now - every_s).order_by(callers.c.slept_at).limit(1)
        due = due.with_for_update(key_share=True, skip_locked=True)
        with self._database.write_for() as sql:
            claimed = update(callers).where(callers.c.id == due.scalar_subquery()).values(slept_at=now)
            found: str | None = sql.scalar(claimed.returning(callers.c.id))
            return found

    def shed_vectors(self, caller: Caller, retired: Collection[str]) -> None:
        """They are most of a turn's bytes, and nothing searches a retired one."""
        heavy = (records.c.caller == caller.id, records.c.id.in_(retired), records.c.model.is_not(None))
        with self._database.write_for(caller.digest) as sql:
            sql.execute(insert(outbox).from_select(["record"], select(records.c.id).where(*heavy)))
            if sql.execute(
                update(records).where(*heavy).values(model=None, sealed_vectors=None, sealed_views=None)
            ).rowcount:
                Callers.advance(sql, caller, erased=True)

    def restore_vectors(self, caller: Caller, revived: Collection[str]) -> None:
        bare = (records.c.caller == caller.id, records.c.id.in_(revived), records.c.model.is_(None))
        with self._database.write_for(caller.digest) as sql:
            revise_calls(
                sql, set(sql.scalars(update(records).where(*bare).values(fused=False).returning(records.c.call)))
            )

    def learned(self, tenant: str) -> Posterior:
        with self._database.read() as sql:
            return _posterior(sql.scalar(_LEARNED, {"tenant": tenant}))

    def learn(self, tenant: str, revise: Callable[[Posterior], Posterior]) -> None:
        with self._database.write_for(f"learned:{tenant}") as sql:
            learned = POSTERIOR_CODEC.dump_json(revise(_posterior(sql.scalar(_LEARNED, {"tenant": tenant}))))
            sql.execute(update(tenants).where(tenants.c.id == tenant).values(learned=learned))


def _posterior(stored: bytes | None) -> Posterior:
    return POSTERIOR_CODEC.validate_json(stored) if stored else Posterior()
