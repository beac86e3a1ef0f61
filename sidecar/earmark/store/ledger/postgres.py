"""The ledger in PostgreSQL, shared by a fleet."""

from typing import Any

from sqlalchemy import create_engine

from earmark.errors import EarmarkError

WRITER_LOCK = int.from_bytes(b"earmark")
# A server that has gone without a word must not hold a thread for the kernel's quarter of an hour.
UNLESS_GIVEN = {
    "application_name": "earmark",
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
}


def missing_extra(error: ImportError) -> EarmarkError:
    return EarmarkError("missing_extra", f"A fleet needs {error.name}. Install Earmark with its `fleet` extra.")


def _writing(lock: str) -> tuple[str]:
    # READ COMMITTED, since a snapshot would be taken before the lock was had. The timeouts free the lock from a
    # sidecar that freezes while it holds it.
    return (
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '30s';"
        f"SET LOCAL idle_in_transaction_session_timeout = '15s'; SELECT {lock}({WRITER_LOCK})",
    )


class Postgres:
    """A ledger-wide write has one lock to itself. All others share it, and keep each other out by named locks.

    Nothing outlasts its transaction, so a pooler may give each transaction to another connection.
    """

    READ = ("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",)
    WRITE = MIGRATE = _writing("pg_advisory_xact_lock")
    WRITE_WITHIN = _writing("pg_advisory_xact_lock_shared")
    REMEDY = "Check PostgreSQL and fleet.postgres_url, and try again."

    def __init__(self, url: str) -> None:
        try:
            import psycopg
        except ImportError as error:
            raise missing_extra(error) from None
        try:
            options: dict[str, Any] = {**UNLESS_GIVEN, **psycopg.conninfo.conninfo_to_dict(url)}
        except psycopg.Error:  # its message can quote the password
            message = "fleet.postgres_url is not of the form postgresql://USER:PASSWORD@HOST/DATABASE."
            raise EarmarkError("bad_settings", message) from None

        def connect() -> psycopg.Connection:
            connection = psycopg.connect(autocommit=True, **options)
            # A pooler greets with a process id of its own, and would lose a prepared statement between transactions.
            if connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,):
                connection.prepare_threshold = None
            return connection

        self.engine = create_engine(
            "postgresql+psycopg://", creator=connect, pool_size=10, pool_pre_ping=True, hide_parameters=True
        )

    def scrub(self) -> bool:
        """Dead rows and the log are PostgreSQL's own to recycle."""
        return True

    def before_migration(self, current: str) -> None:
        """Backing up a server is left to its operator."""
