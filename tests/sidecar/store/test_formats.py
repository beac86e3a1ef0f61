"""What was stored must open for ever."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from earmark import EarmarkError
from earmark.store.disk.folder import FORMAT, DataFolder
from earmark.store.ledger.database import MIGRATIONS, Database
from earmark.store.ledger.schema import metadata

NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "{next}", "{current}"

def upgrade():
    with op.batch_alter_table("tenants", recreate="always") as table:
        table.add_column(sa.Column("plan", sa.String))
    {then}
"""


def query(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def ledger(tmp_path):
    Database(tmp_path / "ledger.db").close()
    query(tmp_path / "ledger.db", "INSERT INTO tenants (id, created_at, refused) VALUES ('clinic', 0, 0)")
    query(tmp_path / "ledger.db", "INSERT INTO api_keys VALUES ('k', 'clinic', 'd', 'agent', 0)")
    return tmp_path / "ledger.db"


def later_version(tmp_path, then=""):
    migrations = shutil.copytree(MIGRATIONS, tmp_path / "migrations")
    (migrations / "versions/next.py").write_text(NEXT_MIGRATION.format(current=FORMAT, next=FORMAT + 1, then=then))
    return migrations


def test_the_migrations_make_exactly_the_schema_and_end_at_the_folders_format(ledger):
    with closing(Database(ledger)) as database, database.read() as sql:
        context = MigrationContext.configure(sql)
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == str(FORMAT)


def test_a_migration_backs_up_first_and_keeps_every_row(ledger, tmp_path):
    Database(ledger, later_version(tmp_path)).close()
    backup = tmp_path / f"ledger.format-{FORMAT}.backup"
    assert query(backup, "SELECT * FROM tenants") == [("clinic", 0, 0, None)]
    assert query(ledger, "SELECT * FROM tenants") == [("clinic", 0, 0, None, None)]
    assert query(ledger, "SELECT id FROM api_keys") == [("k",)]
    with pytest.raises(EarmarkError, match="Upgrade Earmark"):
        Database(ledger)


def test_a_migration_that_fails_changes_nothing(ledger, tmp_path):
    with pytest.raises(ZeroDivisionError):
        Database(ledger, later_version(tmp_path, then="1 / 0"))
    assert query(ledger, "SELECT * FROM tenants") == [("clinic", 0, 0, None)]
    Database(ledger).close()


def test_a_newer_folder_is_refused_untouched(ledger, tmp_path):
    (tmp_path / "format").write_text(f"{FORMAT + 1}\n")

    def state():
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in tmp_path.iterdir()}

    before = state()
    with pytest.raises(EarmarkError, match="newer Earmark"):
        DataFolder(tmp_path)
    assert state() == before


def test_a_ledger_that_is_no_database_is_named(tmp_path):
    (tmp_path / "ledger.db").write_text("not a database, but long enough to be read as a header" * 9)
    with pytest.raises(EarmarkError, match="not a database"):
        Database(tmp_path / "ledger.db")
