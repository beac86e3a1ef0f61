"""Deletes ahead of the outbox's order, so that no erasure waits behind points that a Qdrant server refuses."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, delete, insert, select

from earmark.store.index.embedded import Index
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import outbox, records

PAGE = 1000


class StalePoints:
    """Every queued record's points go, since a move or a withdrawn consent is an erasure too.

    Those that the ledger still has stay queued, and come back when the server takes them.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._deleted: set[int] = set()  # by sequence, and not a high mark, since a lower one may be committed later

    def delete_from(self, index: Index) -> None:
        after = 0
        while page := self._queued_after(after):
            if stale := [row for row in page if row.sequence not in self._deleted]:
                index.replace([row.record for row in stale], [])
                self._settle(stale)
            after = page[-1].sequence

    def start_afresh(self) -> None:
        self._deleted.clear()

    def _queued_after(self, sequence: int) -> Sequence[Row[Any]]:
        later = select(outbox).where(outbox.c.sequence > sequence).order_by(outbox.c.sequence)
        with self._database.read() as sql:
            return sql.execute(later.limit(PAGE)).all()

    def _settle(self, stale: Sequence[Row[Any]]) -> None:
        these = outbox.c.sequence.in_([row.sequence for row in stale])
        in_ledger = select(records.c.id).where(records.c.id == outbox.c.record).exists()
        with self._database.write_for() as sql:
            queued = set(sql.scalars(select(outbox.c.sequence).where(these)))
            # Another sidecar fed these while this one stalled, so their new points may just have been deleted.
            if fed := [{"record": row.record} for row in stale if row.sequence not in queued]:
                sql.execute(insert(outbox), fed)
            sql.execute(delete(outbox).where(these, ~in_ledger))
        self._deleted |= queued
