"""The ledger's transactions and migrations, on SQLite or PostgreSQL."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, IntegrityError

from earmark.errors import EarmarkError
from earmark.settings import Fleet
from earmark.store.ledger.locks import Lock, owner_of_row, take
from earmark.store.ledger.postgres import Postgres
from earmark.store.ledger.sqlite import Sqlite

MIGRATIONS = Path(__file__).with_name("migrations")


class Database:
    def __init__(
        self, place: Path | str, migrations: Path = MIGRATIONS, *, upgrade: bool = True, keep_copy: bool = True
    ) -> None:
        """`place` is a SQLite file's path, or PostgreSQL's URL. `keep_copy` copies a file before its upgrade."""
        self.shared = isinstance(place, str)
        self.check_lease: Callable[[Connection, str], None] | None = None
        self._backend = Postgres(place) if isinstance(place, str) else Sqlite(place)
        self._turn: Callable[[tuple[str, ...]], AbstractContextManager[object]] = nullcontext
        config = Config()
        config.set_main_option("script_location", str(migrations).replace("%", "%%"))
        known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        with self.read() as sql:
            self.found_format = MigrationContext.configure(sql).get_current_revision()  # None if it had no tables
        if self.found_format not in (None, *known):
            message = f"The ledger has format {self.found_format}. Upgrade Earmark to open it."
            raise EarmarkError("newer_format", message)
        if upgrade and self.found_format != known[0]:
            if self.found_format and keep_copy:
                self._backend.before_migration(self.found_format)
            self._migrate(config)

    def close(self) -> None:
        self._backend.engine.dispose()

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view of the ledger."""
        return self._transaction(*self._backend.READ)

    def write(self) -> AbstractContextManager[Connection]:
        """The only writer. It pauses a whole fleet, so it is for what concerns all the callers of a tenant, or more."""
        return self._transaction(*self._backend.WRITE)

    @contextmanager
    def write_for(self, *locks: Lock) -> Iterator[Connection]:
        """The only writer of what these locks cover. On PostgreSQL these run side by side, but never beside a `write`.

        With no lock, it may change only rows that are nobody's.
        """
        while True:
            with self._transaction(*self._backend.WRITE_WITHIN) as sql:
                if take(sql, locks):
                    yield sql
                    return

    @contextmanager
    def write_within(self, call: str, *others: Lock) -> Iterator[Connection]:
        """The only writer of that call's caller. It is refused if this sidecar has lost the call to another."""
        with self.write_for(owner_of_row(call), *others) as sql:
            if self.check_lease:
                self.check_lease(sql, call)
            yield sql

    def take_turns(self) -> None:
        """For when several processes write."""
        if isinstance(self._backend, Sqlite):
            self._turn = self._backend.turn

    def statements(self) -> AbstractContextManager[Connection]:
        """No transaction and no wait for the writer: each statement stands alone."""
        return self._transaction()

    def scrub(self) -> bool:
        """Empties SQLite's log, which holds old copies of erased pages. False if a reader or the disk prevented it."""
        with self._turn(self._backend.WRITE):
            return self._backend.scrub()

    @contextmanager
    def _transaction(self, *statements: str) -> Iterator[Connection]:
        try:
            with self._turn(statements), self._backend.engine.begin() as sql:
                for statement in statements:
                    sql.exec_driver_sql(statement)
                yield sql
        except IntegrityError:
            raise
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            message = f"The ledger could not be used: {cause}. {self._backend.REMEDY}"
            raise EarmarkError("storage_unavailable", message, 503) from error

    def _migrate(self, config: Config) -> None:
        with self._transaction(*self._backend.MIGRATE) as sql:
            config.attributes["connection"] = sql
            command.upgrade(config, "head")
        self._backend.engine.dispose()


def open_ledger(fleet: Fleet, file: Path, *, upgrade: bool = True) -> Database:
    """The fleet's ledger if there is a fleet, and otherwise the one in that file."""
    return Database(fleet.postgres_url.get_secret_value() if fleet.postgres_url else file, upgrade=upgrade)
