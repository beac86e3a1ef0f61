"""Marks left by forgotten calls and turns, so that sending one again does not bring it back.

A mark is a keyed digest of ids. No word goes into it, and it can't be linked to a caller without their call's id.

An erasure leaves two: one under the caller, and one under nobody. The second counts only for those between whom the
call was moved, since a file still gives it to its first owner. For anybody else, the same id is a new call.
"""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import ColumnElement, Connection, insert, select

from earmark.store.keys.vault import Vault
from earmark.store.ledger.callers import Caller
from earmark.store.ledger.records import TURN_CODEC, Records
from earmark.store.ledger.schema import calls, records, tombstones
from earmark_pipelines.claims import spoken_order
from earmark_pipelines.intake.crm_rows import key_of_record

MARKS_PER_STATEMENT = 5000
_NOBODY = ""


def of_calls(sql: Connection, vault: Vault, caller: Caller, *conditions: ColumnElement[bool]) -> list[str]:
    digests = sql.scalars(select(calls.c.digest).where(calls.c.caller == caller.id, *conditions))
    return [_mark(vault, owner, call) for call in digests for owner in (caller.digest, _NOBODY)]


def of_turns(sql: Connection, vault: Vault, caller: Caller, record_ids: Collection[str]) -> list[str]:
    turns = select(records.c.id, records.c.sealed, calls.c.digest).join(calls, records.c.call == calls.c.id)
    rows = sql.execute(turns.where(records.c.caller == caller.id, records.c.id.in_(record_ids)))
    said = [(row.digest, TURN_CODEC.validate_json(caller.seal.open(row.sealed, row.id)).turn_id) for row in rows]
    return [_mark(vault, owner, call, turn) for call, turn in said for owner in (caller.digest, _NOBODY)]


def of_rows(sql: Connection, vault: Vault, caller: Caller, record_ids: Collection[str] | None = None) -> list[str]:
    """For what a CRM's rows last said, among these records or all. An older value is in no file, so needs no mark."""
    claims = sorted(Records.read_imported(sql, caller), key=spoken_order)
    latest = {key: claim.id for claim in claims if (key := key_of_record(claim.record_id))}
    return [row_mark(vault, caller.digest, key) for key, id in latest.items() if record_ids is None or id in record_ids]


def row_mark(vault: Vault, caller: str, key: str) -> str:
    return vault.digest("row", caller, key)


def of_move(sql: Connection, vault: Vault, old: Caller, new: Caller, call_ids: Collection[str]) -> list[str]:
    """That both have had these calls, which are now `new`'s."""
    moved = set(call_ids)
    rows = sql.execute(select(calls.c.id, calls.c.digest).where(calls.c.caller == new.id))
    return [_owner_mark(vault, owner.digest, row.digest) for row in rows if row.id in moved for owner in (old, new)]


def lay(sql: Connection, tenant: str, marks: Sequence[str]) -> None:
    if new := set(marks).difference(laid(sql, marks)):
        sql.execute(insert(tombstones), [{"digest": mark, "tenant": tenant} for mark in sorted(new)])


def covering(sql: Connection, vault: Vault, caller: str, call: str, turn_ids: Collection[str]) -> set[str]:
    """Those of the turns that were forgotten, alone or with their call. `caller` and `call` are digests."""
    owners = [caller, _NOBODY] if list(laid(sql, [_owner_mark(vault, caller, call)])) else [caller]
    if list(laid(sql, [_mark(vault, owner, call) for owner in owners])):
        return set(turn_ids)
    by_mark = {_mark(vault, owner, call, turn): turn for turn in turn_ids for owner in owners}
    return {by_mark[mark] for mark in laid(sql, list(by_mark))}


def laid(sql: Connection, marks: Sequence[str]) -> Iterator[str]:
    for at in range(0, len(marks), MARKS_PER_STATEMENT):
        some = tombstones.c.digest.in_(marks[at : at + MARKS_PER_STATEMENT])
        yield from sql.scalars(select(tombstones.c.digest).where(some))


def _mark(vault: Vault, *ids: str) -> str:
    return vault.digest("tombstone", *ids)


def _owner_mark(vault: Vault, caller: str, call: str) -> str:
    return vault.digest("owner", caller, call)
