"""Notes, in the ledger, of callers who exist only for a piece of work, so that a crash does not leave them behind."""

from sqlalchemy import delete, insert, select

from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import meta

PREFIX = "scratch:"  # of rows of `meta`. The names are random, so they need no seal


def note(database: Database, tenant: str, name: str) -> None:
    with database.write_for() as sql:
        sql.execute(insert(meta).values(name=PREFIX + name, value=tenant.encode()))


def drop(database: Database, name: str) -> None:
    with database.write_for() as sql:
        sql.execute(delete(meta).where(meta.c.name == PREFIX + name))


def noted(database: Database) -> list[tuple[str, str]]:
    """Each one's tenant and name."""
    with database.read() as sql:
        rows = sql.execute(select(meta).where(meta.c.name.startswith(PREFIX)))
        return [(row.value.decode(), row.name.removeprefix(PREFIX)) for row in rows]
