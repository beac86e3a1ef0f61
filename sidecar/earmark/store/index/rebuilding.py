"""The ledger's side of rebuilding the index, a short step at a time."""

from collections.abc import Sequence

from sqlalchemy import insert, select

from earmark.store.index.embedded import EdgeIndex
from earmark.store.ledger.schema import outbox, records
from earmark.store.privacy.leftovers import present
from earmark.store.store import Store
from earmark_pipelines.records import Collection

BATCH = 32  # embedded Qdrant holds the GIL while it writes
_INDEXED = select(records.c.id).where(records.c.fused, records.c.model.is_not(None))


def fill_draft(store: Store, index: EdgeIndex, after: str) -> list[str]:
    """Copies the records that follow that id, and gives theirs. On the writer's thread, so no erasure comes between."""
    with store.database.read() as sql:
        ids = list(sql.scalars(_INDEXED.where(records.c.id > after).order_by(records.c.id).limit(BATCH)))
        points = store.points(sql, ids)
    index.fill(ids, points)
    return ids


def strays(store: Store, collection: Collection, start: str | None) -> tuple[set[str], str | None]:
    """Of one page of the index, the points that have no record. Also gives where the next page begins."""
    ids, following = store.index.ids(collection, start)
    with store.database.read() as sql:
        return set(ids) - present(sql, records, ids), following


def queue_everything(store: Store, unwanted: Sequence[str]) -> int:
    """For an index on a server, which is rewritten in place. Gives the number of records."""
    with store.database.write_for() as sql:
        if unwanted:
            sql.execute(insert(outbox), [{"record": point} for point in unwanted])
        counted = insert(outbox).from_select(["record"], _INDEXED).execution_options(preserve_rowcount=True)
        return sql.execute(counted).rowcount
