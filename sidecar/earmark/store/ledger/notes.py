"""Feedback and the work of sleep, sealed beside the turns that they are about."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any

from pydantic import Field, TypeAdapter
from sqlalchemy import ColumnElement, Connection, Select, delete, insert, select

from earmark.store.ledger.callers import Caller, Callers
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import records
from earmark_pipelines.notes import Note, without

NOTE_CODEC: TypeAdapter[Note] = TypeAdapter(Annotated[Note, Field(discriminator="kind")])


class Notes:
    def __init__(self, database: Database, all_callers: Callers) -> None:
        self._database = database
        self._callers = all_callers

    def write(self, seen: Caller, notes: Sequence[Note], removed: Collection[str] = ()) -> bool:
        """A note takes the place of any with its id. False, with nothing written, if records went after `seen`."""
        with self._database.write_for(seen.digest) as sql:
            caller = self._callers.with_id(sql, seen.id)
            if caller is None or caller.erased_generation > seen.generation:
                return False
            if notes or removed:
                write_notes(sql, caller, notes, removed)
            return True

    def revise(self, seen: Caller, old: Note, new: Note) -> bool:
        """False, with nothing written, if records went after `seen` or the note is no longer `old`."""
        with self._database.write_for(seen.digest) as sql:
            caller = self._callers.with_id(sql, seen.id)
            if caller is None or caller.erased_generation > seen.generation or old not in read_notes(sql, caller):
                return False
            write_notes(sql, caller, [new])
            return True


def own_records(caller: Caller, kind: str, *conditions: ColumnElement[bool]) -> Select[Any]:
    """In the order written, which PostgreSQL would not keep unasked."""
    own = select(records).where(records.c.caller == caller.id, records.c.kind == kind, *conditions)
    return own.order_by(records.c.generation)


def read_notes(sql: Connection, caller: Caller) -> list[Note]:
    rows = sql.execute(own_records(caller, "note"))
    return [NOTE_CODEC.validate_json(caller.seal.open(row.sealed, row.id)) for row in rows]


def write_notes(sql: Connection, caller: Caller, notes: Sequence[Note], removed: Collection[str] = ()) -> None:
    generation = Callers.advance(sql, caller, erased=bool(removed))
    replaced = records.c.id.in_([*removed, *(note.id for note in notes)])
    sql.execute(delete(records).where(records.c.caller == caller.id, records.c.kind == "note", replaced))
    place = {"caller": caller.id, "generation": generation, "kind": "note", "collection": "factual", "fused": True}
    if notes:
        rows = [{"id": n.id, "sealed": caller.seal.close(NOTE_CODEC.dump_json(n), n.id), **place} for n in notes]
        sql.execute(insert(records), rows)


def after_erasure(sql: Connection, caller: Caller, gone: set[str]) -> None:
    touched = [note for note in read_notes(sql, caller) if not gone.isdisjoint(note.about)]
    if touched:
        left = [rest for note in touched if (rest := without(note, gone))]
        write_notes(sql, caller, left, [note.id for note in touched])
