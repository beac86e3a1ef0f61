"""The ledger's transactions and migrations, on SQLite or PostgreSQL."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, bindparam, select
from sqlalchemy.exc import DBAPIError, IntegrityError

from earmark.errors import EarmarkError
from earmark.settings import Fleet
from earmark.store.ledger.postgres import Postgres
from earmark.store.ledger.schema import callers, calls
from earmark.store.ledger.sqlite import Sqlite

MIGRATIONS = Path(__file__).with_name("migrations")
_OWNER = select(calls.c.caller).where(calls.c.id == bindparam("call")).scalar_subquery()
_LOCK_OWNER = select(callers.c.id).where(callers.c.id == _OWNER).with_for_update(key_share=True)  # FOR NO KEY UPDATE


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

    @contextmanager
    def write(self, live_call: str | None = None) -> Iterator[Connection]:
        """The only writer. A write for a `live_call` is refused if this sidecar has lost that call to another."""
        with self._transaction(*self._backend.WRITE) as sql:
            if live_call and self.check_lease:
                self.check_lease(sql, live_call)
            yield sql

    @contextmanager
    def write_within(self, call: str | None) -> Iterator[Connection]:
        """The only writer of that call's caller, for what changes nobody else's rows. With no call, nobody's at all.

        On PostgreSQL these run side by side, and never beside a `write`.
        """
        with self._transaction(*self._backend.WRITE_WITHIN) as sql:
            if call and self.shared:
                sql.execute(_LOCK_OWNER, {"call": call})
            if call and self.check_lease:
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
