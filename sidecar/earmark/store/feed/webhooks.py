"""Where a tenant's events are sent, and how far each address has got."""

import base64
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, Row, delete, func, insert, select, update

from earmark.errors import EarmarkError
from earmark.store.feed.erasing import feed_seal
from earmark.store.feed.log import EventLog, Page, running, start_feed, state_of
from earmark.store.keys.vault import Vault
from earmark.store.ledger.callers import new_id
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import webhooks
from earmark.store.privacy import audit

MOST_WEBHOOKS = 20  # for each tenant
OLD_SECRET_S = 24 * 3600
SECRET_PREFIX = "whsec_"


@dataclass(frozen=True, slots=True, repr=False)
class Endpoint:
    """Stored as JSON: add fields with defaults, and rename none."""

    url: str
    types: tuple[str, ...]  # all, if none
    secret: str
    old_secret: str | None = None
    old_until: float = 0

    @property
    def secrets(self) -> list[str]:
        return [self.secret, self.old_secret] if self.old_secret and time.time() < self.old_until else [self.secret]


@dataclass(frozen=True, slots=True)
class Webhook:
    id: str
    tenant: str
    endpoint: Endpoint
    delivered: int
    failures: int
    retry_at: float
    stopped: bool
    trouble: str | None


ENDPOINT_CODEC = TypeAdapter(Endpoint)


class Webhooks:
    """`by` is the id of the key that asks."""

    def __init__(self, database: Database, vault: Vault, log: EventLog) -> None:
        self._database = database
        self._vault = vault
        self._log = log

    def of(self, sql: Connection, tenant: str) -> list[Webhook]:
        rows = sql.execute(select(webhooks).where(webhooks.c.tenant == tenant).order_by(webhooks.c.id))
        return [self._from_row(row) for row in rows]

    def add(self, tenant: str, url: str, types: tuple[str, ...], *, by: str | None = None) -> str:
        """It gets the events from now on. Gives its id."""
        webhook_id = f"wh_{new_id()[:16]}"
        with self._database.write() as sql:
            if sql.execute(select(func.count()).where(webhooks.c.tenant == tenant)).scalar_one() >= MOST_WEBHOOKS:
                raise EarmarkError("too_many_webhooks", f"A tenant may have {MOST_WEBHOOKS} webhooks. Remove one.", 409)
            start_feed(sql, self._vault, tenant, by, for_a_reader=False)
            sealed = self._sealed(tenant, webhook_id, Endpoint(url, types, _new_secret()))
            place = {"id": webhook_id, "tenant": tenant, "delivered": running(sql, tenant).last}
            sql.execute(insert(webhooks).values(**place, sealed=sealed, failures=0, retry_at=0, stopped=False))
            audit.record(sql, self._vault, "webhook_added", tenant, webhook=webhook_id, by=by)
        return webhook_id

    def rotate(self, tenant: str, webhook_id: str, *, by: str | None = None) -> None:
        with self._changing(tenant, webhook_id) as (sql, webhook):
            old = webhook.endpoint
            new = replace(old, secret=_new_secret(), old_secret=old.secret, old_until=time.time() + OLD_SECRET_S)
            sql.execute(
                update(webhooks).where(webhooks.c.id == webhook_id), {"sealed": self._sealed(tenant, webhook_id, new)}
            )
            audit.record(sql, self._vault, "webhook_rotated", tenant, webhook=webhook_id, by=by)

    def remove(self, tenant: str, webhook_id: str, *, by: str | None = None) -> None:
        with self._changing(tenant, webhook_id) as (sql, _):
            sql.execute(delete(webhooks).where(webhooks.c.id == webhook_id))
            audit.record(sql, self._vault, "webhook_removed", tenant, webhook=webhook_id, by=by)

    def resume(self, tenant: str, webhook_id: str, *, skip: bool) -> None:
        with self._changing(tenant, webhook_id) as (sql, webhook):
            feed = running(sql, tenant)
            if skip and not webhook.failures:
                raise EarmarkError("not_failing", "That webhook is failing on no event, so none was skipped.", 409)
            delivered = max(webhook.delivered, feed.dropped_to)
            if skip and delivered == webhook.delivered:
                delivered = self._log.page(sql, feed, delivered, 1, webhook.endpoint.types).end
            afresh = {"delivered": delivered, "failures": 0, "retry_at": 0, "stopped": False, "trouble": None}
            sql.execute(update(webhooks).where(webhooks.c.id == webhook_id), afresh)

    def next_for(self, tenant: str, webhook_id: str, after: int) -> tuple[Webhook, Page] | None:
        """One event, read just before it is sent, so that none waits in memory through an erasure or a removal."""
        with self._database.read() as sql:
            row = sql.execute(select(webhooks).where(webhooks.c.id == webhook_id, ~webhooks.c.stopped)).first()
            if row is None or row.retry_at > time.time() or (feed := state_of(sql, tenant)) is None:
                return None
            webhook = self._from_row(row)
            return webhook, self._log.page(sql, feed, max(after, webhook.delivered), 1, webhook.endpoint.types)

    def delivered(self, webhook_id: str, sequence: int) -> None:
        self._note(webhook_id, sequence - 1, delivered=sequence, failures=0, retry_at=0, trouble=None)

    def failed(self, webhook_id: str, delivered: int, trouble: str, wait_s: float | None) -> None:
        """With no `wait_s`, it is stopped."""
        again = {"failures": webhooks.c.failures + 1, "retry_at": time.time() + (wait_s or 0)}
        self._note(webhook_id, delivered, delivered=delivered, trouble=trouble, stopped=wait_s is None, **again)

    def named(self, sql: Connection, tenant: str, webhook_id: str) -> Webhook:
        if row := sql.execute(select(webhooks).where(webhooks.c.id == webhook_id, webhooks.c.tenant == tenant)).first():
            return self._from_row(row)
        raise EarmarkError("not_found", "No webhook has that id. `earmark webhooks list` shows them.", 404)

    @contextmanager
    def _changing(self, tenant: str, webhook_id: str) -> Iterator[tuple[Connection, Webhook]]:
        """Meanwhile no event is dropped, and no delivery is noted."""
        with self._database.write_for() as sql:
            state_of(sql, tenant, lock=True)
            sql.execute(select(webhooks.c.id).where(webhooks.c.id == webhook_id).with_for_update())
            yield sql, self.named(sql, tenant, webhook_id)

    def _note(self, webhook_id: str, unless_past: int, /, **values: Any) -> None:
        """An admin, or another sidecar, may have moved it on meanwhile."""
        unchanged = (webhooks.c.id == webhook_id, webhooks.c.delivered <= unless_past, ~webhooks.c.stopped)
        with self._database.write_for() as sql:
            sql.execute(update(webhooks).where(*unchanged).values(values))

    def _sealed(self, tenant: str, webhook_id: str, endpoint: Endpoint) -> bytes:
        return feed_seal(self._vault, tenant).close(ENDPOINT_CODEC.dump_json(endpoint), webhook_id)

    def _from_row(self, row: Row[Any]) -> Webhook:
        endpoint = ENDPOINT_CODEC.validate_json(feed_seal(self._vault, row.tenant).open(row.sealed, row.id))
        return Webhook(
            row.id, row.tenant, endpoint, row.delivered, row.failures, row.retry_at, row.stopped, row.trouble
        )


def _new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(os.urandom(32)).decode()
