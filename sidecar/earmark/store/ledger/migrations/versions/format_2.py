"""Format 2: the change feed's tables, veiled vectors in the index, and sealed fields that format 1 would drop.

An embedded index of format 1 goes by another name, so it is deleted and made again when the store opens.
"""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

from earmark.errors import EarmarkError

revision = "2"
down_revision = "1"


def upgrade() -> None:
    alive = sa.text("SELECT count(*) FROM sidecars WHERE alive_until > :now")
    if op.get_bind().scalar(alive, {"now": time.time()}):
        message = "This version upgrades the ledger, so stop every sidecar of the fleet first. Nothing was changed."
        raise EarmarkError("fleet_running", message)
    # The fleet begins a new era, with new collections in Qdrant. A sidecar that was only frozen can't rejoin it.
    op.execute("DELETE FROM sidecars")
    op.execute("DELETE FROM meta WHERE name = 'fleet'")
    add_change_feed()


def add_change_feed() -> None:
    text, blob, whole, large, seconds, flag = (
        sa.String,
        sa.LargeBinary,
        sa.Integer,
        sa.BigInteger,
        sa.Double,
        sa.Boolean,
    )
    op.add_column("callers", sa.Column("look_at", seconds))
    op.create_index("callers_by_look", "callers", ["tenant", "look_at"])
    op.create_table(
        "feeds",
        *_required(tenant=text, era=text, telling=whole, last=large, dropped_to=large, read_to=large, read_at=seconds),
        sa.PrimaryKeyConstraint("tenant", name="pk_feeds"),
        _owner("feeds", "tenant", "tenants.id"),
    )
    op.create_table(
        "told",
        *_required(id=text, tenant=text, sealed_name=blob, erased=flag),
        sa.Column("caller", text),
        sa.Column("sealed", blob),
        sa.Column("reason", text),
        sa.PrimaryKeyConstraint("id", name="pk_told"),
        _owner("told", "tenant", "feeds.tenant"),
        _owner("told", "caller", "callers.id", "SET NULL"),
    )
    op.create_index("told_by_caller", "told", ["caller", "tenant"], unique=True)
    op.create_table(
        "events",
        *_required(tenant=text, sequence=large, type=text, day=whole, sealed=blob, emptied=flag),
        sa.Column("caller", text),
        sa.Column("sealed_content", blob),
        sa.PrimaryKeyConstraint("tenant", "sequence", name="pk_events"),
        _owner("events", "tenant", "feeds.tenant"),
        _owner("events", "caller", "callers.id"),
    )
    op.create_index("events_by_caller", "events", ["caller"])
    op.create_index("events_by_emptiness", "events", ["tenant", "emptied"])
    op.create_table(
        "webhooks",
        *_required(id=text, tenant=text, sealed=blob, delivered=large, failures=whole, retry_at=seconds, stopped=flag),
        sa.Column("trouble", text),
        sa.PrimaryKeyConstraint("id", name="pk_webhooks"),
        _owner("webhooks", "tenant", "feeds.tenant"),
    )


def _required(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _owner(table: str, column: str, target: str, on_delete: str = "CASCADE") -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [target], name=f"fk_{table}_{column}", ondelete=on_delete)
