"""Format 1: the first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def _table(name: str, key: tuple[str, Any], required: dict[str, Any], optional: dict[str, Any], **owners: str) -> None:
    op.create_table(
        name,
        sa.Column(*key, nullable=False),
        *(sa.Column(column, kind, nullable=False) for column, kind in required.items()),
        *(sa.Column(column, kind) for column, kind in optional.items()),
        sa.PrimaryKeyConstraint(key[0], name=f"pk_{name}"),
        *(
            sa.ForeignKeyConstraint([column], [f"{owner}.id"], name=f"fk_{name}_{column}", ondelete="CASCADE")
            for column, owner in owners.items()
        ),
    )


def upgrade() -> None:
    text, blob, whole, seconds, flag = sa.String, sa.LargeBinary, sa.Integer, sa.Double, sa.Boolean
    by_id, in_order = ("id", text), ("sequence", sa.BigInteger().with_variant(whole(), "sqlite"))
    _table("meta", ("name", text), {"value": blob}, {})
    _table("tenants", by_id, {"created_at": seconds, "refused": whole}, {"learned": blob})
    _table("consents", ("digest", text), {"tenant": text, "refused": whole}, {}, tenant="tenants")
    _table(
        "api_keys", by_id, {"tenant": text, "digest": text, "scope": text, "created_at": seconds}, {}, tenant="tenants"
    )
    _table(
        "callers",
        by_id,
        {
            "tenant": text,
            "digest": text,
            "wrapped_key": blob,
            "sealed": blob,
            "generation": whole,
            "erased_generation": whole,
            "withdrawn": whole,
            "slept_at": seconds,
        },
        {"held_until": seconds},
        tenant="tenants",
    )
    _table(
        "calls",
        by_id,
        {"caller": text, "digest": text, "sealed": blob, "revision": whole, "fusion_due": flag},
        {},
        caller="callers",
    )
    _table(
        "records",
        by_id,
        {"caller": text, "kind": text, "generation": whole, "fused": flag, "sealed": blob, "collection": text},
        {"call": text, "model": text, "sealed_vectors": blob, "sealed_views": blob},
        caller="callers",
        call="calls",
    )
    _table("outbox", in_order, {"record": text}, {})
    _table("audit", in_order, {"event": text, "mac": text}, {})
    _table("tombstones", ("digest", text), {"tenant": text}, {}, tenant="tenants")
    _table("sidecars", by_id, {"url": text, "alive_until": seconds}, {})
    _table("leases", ("name", text), {"holder": text}, {}, holder="sidecars")
    _table("notices", by_id, {"sidecar": text, "tenant": text}, {"caller": text}, sidecar="sidecars")
    _table("open_calls", ("digest", text), {"call": text, "forgotten": flag, "until": seconds}, {})
    op.create_index("open_calls_by_call", "open_calls", ["call"])
    for table in ("api_keys", "callers", "calls"):
        op.create_index(f"{table}_by_digest", table, ["digest"], unique=True)
    op.create_index("callers_by_expiry", "callers", ["held_until"])
    op.create_index("callers_by_withdrawal", "callers", ["withdrawn"])
    op.create_index("callers_by_sleep", "callers", ["slept_at"])
    op.create_index("calls_by_caller", "calls", ["caller"])
    op.create_index("calls_by_fusion", "calls", ["fusion_due"])
    op.create_index("records_by_generation", "records", ["caller", "generation"])
    op.create_index("records_by_call", "records", ["call"])
