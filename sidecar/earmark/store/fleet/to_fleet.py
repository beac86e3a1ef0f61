"""Copies an embedded ledger into an empty PostgreSQL. Rows go across sealed, and the index is made again from them."""

from contextlib import closing

from sqlalchemy import func, insert, select

from earmark.errors import EarmarkError
from earmark.store.disk.folder import DataFolder
from earmark.store.keys.vault import Vault
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import meta, metadata, outbox

ROWS_AT_ONCE = 1000


def copy_to_fleet(folder: DataFolder, master_key: str, postgres_url: str) -> dict[str, int]:
    """All or nothing. Gives the rows in each table."""
    if not folder.ledger.exists():
        raise EarmarkError("no_ledger", f"{folder.path} holds no ledger to move. Give its folder as --data-dir.")
    with closing(Database(folder.ledger)) as embedded:
        Vault(embedded, master_key)  # a fleet with another key could not open the copy
        with closing(Database(postgres_url)) as fleet, embedded.read() as source, fleet.write() as target:
            if target.scalar(select(meta.c.name).limit(1)):
                message = "That PostgreSQL database already holds a ledger. Move into one that no sidecar has opened."
                raise EarmarkError("fleet_not_empty", message)
            tables = [table for table in metadata.sorted_tables if table is not outbox]
            for table in tables:
                for rows in source.execute(select(table)).mappings().partitions(ROWS_AT_ONCE):
                    target.execute(insert(table), [dict(row) for row in rows])
            return {t.name: target.execute(select(func.count()).select_from(t)).scalar_one() for t in tables}
