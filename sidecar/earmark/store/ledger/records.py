"""Entries to sealed rows and back."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, insert, select, update

from earmark.store.feed.erasing import empty_events
from earmark.store.ledger.callers import Caller, Callers
from earmark.store.ledger.notes import NOTE_CODEC, after_erasure, own_records
from earmark.store.ledger.schema import MEMORY_KINDS, calls, outbox, records
from earmark.store.ledger.sent_primers import KIND as PRIMER
from earmark.store.ledger.sent_primers import erase_copies
from earmark_pipelines.claims import Claim
from earmark_pipelines.consent import Refused, consented
from earmark_pipelines.notes import Note
from earmark_pipelines.records import Entry, Turn

STORED_FLOAT = "<f2"
# Each sealed column is bound to its record's id and this ending.
SEALED_AT = {"sealed": "", "sealed_vectors": "/vectors", "sealed_views": "/views"}
TURN_CODEC, CLAIM_CODEC = TypeAdapter(Turn), TypeAdapter(Claim)
_SINCE = (
    select(records)
    .where(records.c.caller == bindparam("caller"), records.c.generation > bindparam("generation"))
    .where(records.c.kind != PRIMER)
    .order_by(records.c.generation)
)
_REVISE = update(calls).where(calls.c.id == bindparam("call")).values(revision=calls.c.revision + 1, fusion_due=True)


class Records:
    """Vectors from another model than `model_id` are not read; fusion makes them again.

    Consent is applied here, both ways, so that no turn on its way in or out can slip past a switch.
    """

    def __init__(self, model_id: str, dimensions: int) -> None:
        self.model_id = model_id
        self._dimensions = dimensions

    def read(self, sql: Connection, caller: Caller, *conditions: ColumnElement[bool]) -> list[Entry]:
        rows = sql.execute(own_records(caller, "turn", *conditions))
        return [] if Refused.MEMORY in caller.refused else [self.from_row(caller, row) for row in rows]

    def read_since(
        self, sql: Connection, caller: Caller, generation: int
    ) -> tuple[list[Entry], list[Claim], list[Note]]:
        """One ready-made statement, since a turn waits for it."""
        rows = sql.execute(_SINCE, {"caller": caller.id, "generation": generation}).all()
        return (
            [self.from_row(caller, row) for row in rows if row.kind == "turn"],
            [CLAIM_CODEC.validate_json(caller.seal.open(r.sealed, r.id)) for r in rows if r.kind == "imported"],
            [NOTE_CODEC.validate_json(caller.seal.open(r.sealed, r.id)) for r in rows if r.kind == "note"],
        )

    def add(self, sql: Connection, caller: Caller, call: str, entries: Sequence[Entry]) -> None:
        if entries and Refused.MEMORY not in caller.refused:
            generation = Callers.advance(sql, caller)
            place = {"caller": caller.id, "call": call, "generation": generation}
            sql.execute(insert(records), [{"id": e.record.id, **place, **self._values(caller, e)} for e in entries])

    @staticmethod
    def read_imported(sql: Connection, caller: Caller) -> list[Claim]:
        if Refused.MEMORY in caller.refused:
            return []
        rows = sql.execute(own_records(caller, "imported"))
        return [CLAIM_CODEC.validate_json(caller.seal.open(row.sealed, row.id)) for row in rows]

    @staticmethod
    def add_imported(sql: Connection, caller: Caller, claims: Sequence[Claim]) -> None:
        if claims and Refused.MEMORY not in caller.refused:
            sql.execute(insert(records), imported_rows(caller, Callers.advance(sql, caller), claims))

    def replace(self, sql: Connection, caller: Caller, entries: Sequence[Entry], *, reworded: bool) -> None:
        """An entry that has been erased stays erased."""
        if entries:
            generation = Callers.advance(sql, caller, erased=reworded)
            changed = update(records).where(records.c.id == bindparam("target"), records.c.caller == caller.id)
            rows = [{"target": e.record.id, "generation": generation, **self._values(caller, e)} for e in entries]
            sql.execute(changed, rows)
            sql.execute(insert(outbox), [{"record": entry.record.id} for entry in entries])

    @staticmethod
    def erase(sql: Connection, caller: Caller, condition: ColumnElement[bool]) -> list[str]:
        """Deletes the matching records and what was derived from them, and gives the ids of the turns and claims."""
        own = records.c.caller == caller.id
        rows = sql.execute(select(records.c.id, records.c.call, records.c.kind).where(own, condition)).all()
        if rows:
            # Only turns are indexed, and the id of another kind of record may be one that Qdrant refuses.
            turns = select(records.c.id).where(own, condition, records.c.kind == "turn")
            sql.execute(insert(outbox).from_select(["record"], turns))
            sql.execute(delete(records).where(own, condition))
            drop_derived(sql, caller, {row.id for row in rows}, {row.call for row in rows if row.call})
        return [row.id for row in rows if row.kind in MEMORY_KINDS]

    def from_row(self, caller: Caller, row: Row[Any]) -> Entry:
        record = TURN_CODEC.validate_json(caller.seal.open(row.sealed, row.id))
        vectors, views = None, {}
        if row.model == self.model_id:
            stored = np.frombuffer(caller.seal.open(row.sealed_vectors, f"{row.id}/vectors"), STORED_FLOAT)
            vectors = stored.reshape(-1, self._dimensions).astype(np.float32)
            if row.sealed_views:
                views = safetensors.numpy.load(caller.seal.open(row.sealed_views, f"{row.id}/views"))
        by_view: dict[Any, Any] = {view: vector.astype(np.float32) for view, vector in views.items()}
        return consented(Entry(record, vectors, row.collection, row.fused, by_view), caller.refused)

    def _values(self, caller: Caller, entry: Entry) -> dict[str, Any]:
        entry = consented(entry, caller.refused)
        record = entry.record
        views: dict[str, Any] = {view: vector.astype(STORED_FLOAT) for view, vector in entry.views.items()}
        vectors = None if entry.vectors is None else entry.vectors.astype(STORED_FLOAT).tobytes()
        return {
            "kind": "turn",
            "sealed": caller.seal.close(TURN_CODEC.dump_json(record), record.id),
            "collection": entry.collection,
            "fused": entry.fused,
            "model": vectors and self.model_id,
            "sealed_vectors": vectors and caller.seal.close(vectors, f"{record.id}/vectors"),
            "sealed_views": caller.seal.close(safetensors.numpy.save(views), f"{record.id}/views") if views else None,
        }


def imported_rows(caller: Caller, generation: int, claims: Iterable[Claim]) -> list[dict[str, Any]]:
    place = {"caller": caller.id, "generation": generation, "kind": "imported", "collection": "factual", "fused": True}
    return [{"id": c.id, "sealed": caller.seal.close(CLAIM_CODEC.dump_json(c), c.id), **place} for c in claims]


def erase_calls(sql: Connection, caller: Caller, *conditions: ColumnElement[bool]) -> tuple[list[str], list[str]]:
    """Gives the ids of the calls that went, and of their records."""
    doomed = (calls.c.caller == caller.id, *conditions)
    gone = Records.erase(sql, caller, records.c.call.in_(select(calls.c.id).where(*doomed).correlate(None)))
    return list(sql.scalars(delete(calls).where(*doomed).returning(calls.c.id))), gone


def drop_derived(sql: Connection, caller: Caller, gone: set[str], of_calls: set[str]) -> None:
    """After words are erased or reworded: notes, primers' lines, and their calls' views, which read nearby turns."""
    Callers.advance(sql, caller, erased=True)
    after_erasure(sql, caller, gone)
    erase_copies(sql, caller, gone)
    empty_events(sql, caller)
    viewed = (records.c.call.in_(of_calls), records.c.sealed_views.is_not(None))
    sql.execute(insert(outbox).from_select(["record"], select(records.c.id).where(*viewed)))
    sql.execute(update(records).where(*viewed).values(sealed_views=None, fused=False))
    revise_calls(sql, of_calls)


def revise_calls(sql: Connection, ids: Iterable[str]) -> None:
    """Queues fusion for these calls, and voids any that is under way on what they held before."""
    if rows := [{"call": call} for call in set(ids)]:
        sql.execute(_REVISE, rows)
