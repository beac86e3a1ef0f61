"""The ledger's side of rebuilding the index, a short step at a time."""

from collections.abc import Sequence

from sqlalchemy import insert, select, tuple_

from earmark.store.index.embedded import EdgeIndex
from earmark.store.ledger.schema import outbox, records
from earmark.store.privacy.leftovers import present
from earmark.store.store import Store
from earmark_pipelines.records import Collection

BATCH = 32  # embedded Qdrant holds the GIL while it writes
Cursor = tuple[str, int, str]  # a record's caller, generation and id
_INDEXED = select(records.c.id).where(records.c.fused, records.c.model.is_not(None))


def fill_draft(store: Store, index: EdgeIndex, after: Cursor | None) -> list[Cursor]:
    """Copies the records that follow that one. On the index's thread, so an erasure meanwhile is applied after it.

    They go caller by caller, which fills one shard at a time. A record's generation only rises, so none is passed over.
    """
    order = records.c.caller, records.c.generation, records.c.id
    following = _INDEXED.where(tuple_(*order) > after) if after else _INDEXED
    with store.database.read() as sql:
        batch = sql.execute(following.with_only_columns(*order).order_by(*order).limit(BATCH)).all()
        ids = [row.id for row in batch]
        points = store.points(sql, ids)
    index.fill(ids, points)
    return [(row.caller, row.generation, row.id) for row in batch]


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
