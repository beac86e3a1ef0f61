"""Primers as they were sent, sealed beside their calls. Recall never reads them, so they raise no generation."""

from collections.abc import Callable, Collection, Iterable, Sequence

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from earmark.store.ledger.callers import Caller, Callers
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import calls, records
from earmark_pipelines.consent import Refused
from earmark_pipelines.sent_primers import SentPrimer

KIND = "primer"
PRIMER_CODEC = TypeAdapter(SentPrimer)


class SentPrimers:
    def __init__(self, database: Database, all_callers: Callers) -> None:
        self._database = database
        self._callers = all_callers

    def write(self, call: str, primers: Iterable[tuple[SentPrimer, Caller | None]]) -> Caller | None:
        """Each comes with the caller as they were when it was made. Gives whose they are, if they were kept."""
        with self._database.write_within(call) as sql:
            caller = self._callers.of_call(sql, call)
            if caller is None or Refused.MEMORY in caller.refused:
                return None
            place = {"caller": caller.id, "call": call, "generation": 0, "collection": "factual", "fused": True}
            for made, seen in primers:
                if primer := _less_what_went_since(sql, caller, made, seen):
                    sealed = _sealed(caller, primer.consented(caller.refused))
                    sql.execute(insert(records).values(id=primer.id, kind=KIND, sealed=sealed, **place))
            return caller

    def of_call(self, caller: Caller, digest: str) -> list[SentPrimer]:
        """In the order in which they were sent."""
        if Refused.MEMORY in caller.refused:
            return []
        with self._database.read() as sql:
            found = _read(sql, caller, records.c.call.in_(select(calls.c.id).where(calls.c.digest == digest)))
        return sorted((primer.consented(caller.refused) for primer in found), key=lambda primer: primer.at)

    def counts(self, caller: Caller) -> dict[str, int]:
        """By the digest of each call that has any."""
        own = select(calls.c.digest, func.count()).join(records, records.c.call == calls.c.id)
        with self._database.read() as sql:
            rows = sql.execute(own.where(calls.c.caller == caller.id, records.c.kind == KIND).group_by(calls.c.digest))
            return {} if Refused.MEMORY in caller.refused else dict(rows.tuples().all())


def erase_copies(sql: Connection, caller: Caller, changed: Collection[str]) -> None:
    """After these records were erased or reworded: the lines with their words, and the primers of the erased turns."""
    changed = set(changed)

    def revised(primer: SentPrimer) -> SentPrimer | None:
        if primer.answers in changed and not _present(sql, caller, [primer.answers]):
            return None
        return primer.without(lambda copy: not changed.isdisjoint(copy.about))

    _revise(sql, caller, revised)


def erase_foreign_copies(sql: Connection, caller: Caller, moved_calls: Sequence[str]) -> None:
    """A call that has been moved must not bring along the memory of whoever had it."""
    _revise(sql, caller, lambda primer: _resting_on(sql, caller, primer), records.c.call.in_(moved_calls))


def erase_refused_copies(sql: Connection, caller: Caller) -> None:
    _revise(sql, caller, lambda primer: primer.consented(caller.refused))


def _less_what_went_since(
    sql: Connection, caller: Caller, primer: SentPrimer, seen: Caller | None
) -> SentPrimer | None:
    if primer.answers and not _present(sql, caller, [primer.answers]):
        return None
    if seen is None or (seen.id == caller.id and caller.erased_generation <= seen.generation):
        return primer
    unchanged = [records.c.generation <= seen.generation] if seen.id == caller.id else []
    return _resting_on(sql, caller, primer, *unchanged)


def _resting_on(sql: Connection, caller: Caller, primer: SentPrimer, *conditions: ColumnElement[bool]) -> SentPrimer:
    """Only the lines whose records the caller has."""
    sound = _present(sql, caller, {each for copy in primer.copies() for each in copy.about}, *conditions)
    return primer.without(lambda copy: not sound.issuperset(copy.about))


def _present(sql: Connection, caller: Caller, ids: Collection[str], *conditions: ColumnElement[bool]) -> set[str]:
    return set(
        sql.scalars(select(records.c.id).where(records.c.caller == caller.id, records.c.id.in_(ids), *conditions))
    )


def _revise(
    sql: Connection,
    caller: Caller,
    revised: Callable[[SentPrimer], SentPrimer | None],
    *conditions: ColumnElement[bool],
) -> None:
    for old in _read(sql, caller, *conditions):
        if (new := revised(old)) is None:
            sql.execute(delete(records).where(records.c.id == old.id))
        elif new is not old:
            sql.execute(update(records).where(records.c.id == old.id).values(sealed=_sealed(caller, new)))


def _read(sql: Connection, caller: Caller, *conditions: ColumnElement[bool]) -> list[SentPrimer]:
    own = select(records.c.id, records.c.sealed).where(records.c.caller == caller.id, records.c.kind == KIND)
    rows = sql.execute(own.where(*conditions))
    return [PRIMER_CODEC.validate_json(caller.seal.open(row.sealed, row.id)) for row in rows]


def _sealed(caller: Caller, primer: SentPrimer) -> bytes:
    return caller.seal.close(PRIMER_CODEC.dump_json(primer, exclude_defaults=True), primer.id)
