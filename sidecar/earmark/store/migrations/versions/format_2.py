"""Format 2: the same tables. The index's vectors are veiled, and sealed records have fields that format 1 would drop.

An embedded index of format 1 goes by another name, so it is deleted and made again when the store opens.
"""

import time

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
