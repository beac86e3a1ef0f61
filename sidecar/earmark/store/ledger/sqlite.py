"""The ledger as one SQLite file."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import QueuePool, create_engine

from earmark.errors import EarmarkError

PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",  # an acknowledged turn outlives a power cut
    "secure_delete=ON",  # a freed page keeps no key
    "foreign_keys=ON",
    "temp_store=MEMORY",
)
NEWEST_AUDIT_ENTRY = "SELECT mac FROM audit ORDER BY sequence DESC LIMIT 1"


class Sqlite:
    READ = ("BEGIN",)
    WRITE = WRITE_WITHIN = ("BEGIN IMMEDIATE",)
    # SQLite alters a table by dropping and remaking it, which would cascade with foreign keys on.
    MIGRATE = ("PRAGMA foreign_keys=OFF", *WRITE)
    REMEDY = "Nothing was changed. Check the data folder's disk."

    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch(mode=0o600)
        self.engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, hide_parameters=True)

    @contextmanager
    def turn(self, statements: tuple[str, ...]) -> Iterator[None]:
        """SQLite's writers wait by sleeping, for up to 100 ms at a time. The kernel wakes these at once."""
        if statements != self.WRITE:
            yield
            return
        folder = os.open(self._path.parent, os.O_RDONLY)  # closing the ledger's own file would drop SQLite's locks
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            fcntl.flock(folder, fcntl.LOCK_UN)  # a process that is just being started may share the descriptor
            os.close(folder)

    def scrub(self) -> bool:
        with suppress(sqlite3.Error, OSError), closing(self._connect(patience_s=1)) as connection:
            for copy in self._path.parent.glob(self._copy_name("*")):
                if not _is_up_to_date(copy, connection):
                    remove_ledger(copy)
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        return False

    def before_migration(self, current: str) -> None:
        """A way back to the older version. No erasure reaches it, so a scrub deletes it once the audit log grows."""
        target = self._path.with_name(self._copy_name(current))
        remove_ledger(target)  # a crash may have left half of one
        target.touch(mode=0o600)
        try:
            with closing(self._connect()) as ledger, closing(sqlite3.connect(target)) as copy:
                ledger.backup(copy)
                copy.execute("PRAGMA journal_mode=DELETE")  # so that it is one file
        except sqlite3.Error as error:
            remove_ledger(target)
            message = f"The ledger could not be copied before its upgrade: {error}. {self.REMEDY}"
            raise EarmarkError("storage_unavailable", message, 503) from error

    def _copy_name(self, revision: str) -> str:
        return f"{self._path.stem}.format-{revision}.backup"

    def _connect(self, *, patience_s: float = 30) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False, timeout=patience_s)
        for pragma in PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection


def remove_ledger(file: Path) -> None:
    for ending in ("-wal", "-shm", "-journal", ""):
        Path(f"{file}{ending}").unlink(missing_ok=True)


def _is_up_to_date(copy: Path, ledger: sqlite3.Connection) -> bool:
    newest = ledger.execute(NEWEST_AUDIT_ENTRY).fetchall()
    with suppress(sqlite3.Error), closing(sqlite3.connect(copy)) as old:
        return old.execute(NEWEST_AUDIT_ENTRY).fetchall() == newest
    return False
