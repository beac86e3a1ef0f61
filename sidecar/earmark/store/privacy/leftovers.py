"""Looking for what is left of anything that was erased, in each place where it could be. Everything here blocks."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection, Table, func, select

from earmark.errors import EarmarkError
from earmark.store.disk.folder import INDEX_FOLDER, old_ledgers
from earmark.store.disk.replay import batches
from earmark.store.index.build import builds_in, unscrubbed_since
from earmark.store.keys.vault import Vault
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import callers, calls, outbox, records
from earmark.store.privacy import audit

TAMPERED = "Compare it with a saved copy, and find out who wrote to the ledger."


def in_ledger(database: Database, vault: Vault) -> Iterator[str]:
    """Each finding is a sentence with its remedy."""
    found: Counter[str] = Counter()
    with database.read() as sql:
        try:
            for line in audit.verified(sql, vault):
                event = line.event
                found["callers"] += len(present(sql, callers, event.get("callers", [])))
                found["calls"] += len(present(sql, calls, event.get("calls", [])))
                found["records"] += len(present(sql, records, event.get("records", [])))
        except EarmarkError as error:
            yield f"{error} {TAMPERED}"
        withdrawing = sql.scalar(select(func.count()).where(callers.c.withdrawn > 0))
        kept = select(records.c.id).where(records.c.id == outbox.c.record, records.c.fused).exists()
        queued = sql.scalar(select(func.count()).select_from(outbox).where(~kept))
    for what, count in (+found).items():
        yield f"The ledger holds {what} that the log says were erased ({count}). Forget them again."
    if withdrawing:
        yield f"Withdrawn data is hidden but not yet deleted (callers: {withdrawing}). A running sidecar deletes it."
    if queued:
        yield f"Deletions are queued for the index ({queued}). A running sidecar makes them once the index is well."


def in_files(folder: Path) -> Iterator[str]:
    if any(unscrubbed_since(build) for build in builds_in(folder / INDEX_FOLDER)):
        yield "The index's files hold deleted vectors until the next scrub. `earmark reindex` does it now."
    for copy in old_ledgers(folder):
        yield f"{copy.name} is an old copy of the ledger, which no erasure reaches. Delete it when you can do without."


def present(sql: Connection, table: Table, ids: list[str]) -> set[str]:
    return {found for batch in batches(ids) for found in sql.scalars(select(table.c.id).where(table.c.id.in_(batch)))}
