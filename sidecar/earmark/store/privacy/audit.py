"""The audit log: what was erased, moved or switched, by random id and never by content.

Each entry's MAC covers the link that the one before it left. Only the newest link is stored, and making one takes the
digest key, so entries can't be edited, removed or cut off the end unnoticed. A whole older ledger is caught only by a
copy of the log that was kept elsewhere.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NotRequired, TypedDict, Unpack

import orjson
from sqlalchemy import Connection, func, insert, select, update

from earmark.errors import EarmarkError
from earmark.store.keys.vault import AUDIT_LINK, Vault
from earmark.store.ledger.schema import audit, meta

Action = Literal[
    "forget",
    "off_the_record",
    "redaction",
    "discard",
    "retention",
    "consent",
    "withdrawal",
    "move",
    "merge",
    "tenant_erased",
    "key_created",
    "key_rotated",
    "key_revoked",
    "master_key_rotated",
    "restore",
    "feed_started",
    "feed_stopped",
    "webhook_added",
    "webhook_rotated",
    "webhook_removed",
]


class Details(TypedDict, total=False):
    by: str | None  # the API key that asked
    caller: str | None  # whom it concerns
    callers: list[str]  # these three were deleted
    calls: list[str]
    records: list[str]
    reworded: list[str]  # records that a later turn showed to hold part of a secret
    cleaned: list[str]  # those that lost one to a new analyser. A restore keeps them, and they are cleaned again
    cuts: list[dict[str, Any]]  # where turns that were kept lost words
    revived: list[str]  # claims that became the latest again
    tombstones: list[str]  # so that a restored ledger refuses the same calls
    moved: list[str]  # calls
    to: str  # a caller
    digest: str | None  # of the name moved to, or whose switches were set; without it they are the tenant's
    refused: int  # all the switches that are now off
    key: str
    webhook: str
    log_lost: bool


class Event(Details):
    at: float
    action: Action
    tenant: NotRequired[str]


@dataclass(frozen=True, slots=True)
class Line:
    sequence: int
    text: str  # the event as JSON, exactly as it was signed
    mac: str

    @property
    def event(self) -> Event:
        event: Event = orjson.loads(self.text)
        return event


def record(sql: Connection, vault: Vault, action: Action, tenant: str | None, **details: Unpack[Details]) -> None:
    """In the transaction that does the deed, so that neither is there without the other."""
    event = {"at": time.time(), "action": action, "tenant": tenant, **details}
    append(sql, vault, orjson.dumps({name: value for name, value in event.items() if value}).decode())


def append(sql: Connection, vault: Vault, text: str) -> None:
    """It follows the stored link and not the last row, so a log that was cut stays broken."""
    link = sql.scalar(select(meta.c.value).where(meta.c.name == AUDIT_LINK).with_for_update()) or b""
    sequence = length(sql) + 1
    mac = _mac(vault, link, sequence, text)
    sql.execute(insert(audit).values(sequence=sequence, event=text, mac=mac))
    sql.execute(update(meta).where(meta.c.name == AUDIT_LINK).values(value=vault.audit_link(mac)))


def length(sql: Connection) -> int:
    return sql.scalar(select(func.max(audit.c.sequence))) or 0


def lines(sql: Connection, after: int = 0, limit: int | None = None) -> Iterator[Line]:
    rows = sql.execute(select(audit).where(audit.c.sequence > after).order_by(audit.c.sequence).limit(limit))
    return (Line(row.sequence, row.event, row.mac) for row in rows)


def verified(sql: Connection, vault: Vault) -> Iterator[Line]:
    """The ledger's whole log. Raises at the first entry that is not as it was written."""
    mac = ""
    for line in chained(vault, lines(sql)):
        mac = line.mac
        yield line
    if sql.scalar(select(meta.c.value).where(meta.c.name == AUDIT_LINK)) != vault.audit_link(mac):
        raise _broken("its newest entries were removed")


def chained(vault: Vault, log: Iterable[Line]) -> Iterator[Line]:
    """Any copy of the log from its beginning."""
    link = vault.audit_link("")
    for expected, line in enumerate(log, 1):
        if line.sequence != expected:
            raise _broken(f"entry {expected} is missing")
        if line.mac != _mac(vault, link, expected, line.text):
            raise _broken(f"entry {expected} was changed, follows removed ones, or is from another ledger")
        link = vault.audit_link(line.mac)
        yield line


def _mac(vault: Vault, link: bytes, sequence: int, text: str) -> str:
    return vault.digest("audit", link.hex(), str(sequence), text)


def _broken(how: str) -> EarmarkError:
    return EarmarkError("audit_broken", f"The audit log does not verify: {how}.")
