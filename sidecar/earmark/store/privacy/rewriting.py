"""What a `forget` changes in the records that it keeps."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from sqlalchemy import ColumnElement, Connection, insert, select, update

from earmark.store.feed.erasing import empty_events
from earmark.store.ledger.callers import Caller, Callers
from earmark.store.ledger.notes import own_records
from earmark.store.ledger.records import CLAIM_CODEC, TURN_CODEC, Records, drop_derived, revise_calls
from earmark.store.ledger.schema import outbox, records
from earmark.store.ledger.sent_primers import erase_copies
from earmark_pipelines.claims import Claim
from earmark_pipelines.episodes import whole_passage
from earmark_pipelines.factual.acquaintances import Acquaintances
from earmark_pipelines.forgetting.cuts import Cut, after_cut, unasked, wordless
from earmark_pipelines.records import Turn


def make_cuts(sql: Connection, caller: Caller, cuts: Sequence[Cut]) -> list[str]:
    """Gives the turns that a cut does not fit, which must be erased whole."""
    if not cuts:
        return []
    people, cut_of = Acquaintances(claims_of(sql, caller)), {cut.id: cut for cut in cuts}
    changes, misfits = [], []
    for call, turn in _turns(sql, caller):
        if cut := cut_of.get(turn.id):
            if left := after_cut(turn, cut, people):
                changes.append((call, turn, left))
            else:
                misfits.append(turn.id)
    _reword(sql, caller, changes)
    if rulings := [wordless(ruling) for ruling in Records.read_imported(sql, caller) if ruling.id in cut_of]:
        replace_imported(sql, caller, rulings)
        erase_copies(sql, caller, [ruling.id for ruling in rulings])
    return misfits


def drop_questions(sql: Connection, caller: Caller, doomed: Sequence[str]) -> None:
    """Before these records are erased. A caller's turn keeps a copy of what the agent had just asked."""
    their_calls = select(records.c.call).where(records.c.caller == caller.id, records.c.id.in_(doomed)).correlate(None)
    turns, going = _turns(sql, caller, records.c.call.in_(their_calls)), set(doomed)
    spoken = sorted(((call, turn) for call, turn in turns if not turn.tool), key=lambda e: (e[0], e[1].position))
    changes = [
        (call, answer, unasked(answer))
        for (asked_in, asked), (call, answer) in pairwise(spoken)
        if asked.id in going and answer.id not in going and answer.question and asked_in == call
    ]
    _reword(sql, caller, changes)


def mark_revived(sql: Connection, caller: Caller, claim_ids: Collection[str]) -> None:
    if not claim_ids:
        return
    for call, turn in _turns(sql, caller):
        claims = tuple(replace(claim, revived=True) if claim.id in claim_ids else claim for claim in turn.claims)
        if claims != turn.claims:
            _reseal(sql, caller, turn.id, TURN_CODEC.dump_json(replace(turn, claims=claims)))
            revise_calls(sql, [call])  # or fusion that is under way would write the old claims back
    replace_imported(
        sql, caller, [replace(c, revived=True) for c in Records.read_imported(sql, caller) if c.id in claim_ids]
    )


def replace_imported(sql: Connection, caller: Caller, claims: Iterable[Claim]) -> None:
    for claim in claims:
        _reseal(sql, caller, claim.id, CLAIM_CODEC.dump_json(claim))


def claims_of(sql: Connection, caller: Caller) -> list[Claim]:
    claims = [*Records.read_imported(sql, caller), *(claim for _, turn in _turns(sql, caller) for claim in turn.claims)]
    return sorted(claims, key=lambda claim: claim.said_at)


def _turns(sql: Connection, caller: Caller, *conditions: ColumnElement[bool]) -> list[tuple[str, Turn]]:
    """Each with its call's row."""
    stored = own_records(caller, "turn", *conditions).with_only_columns(records.c.id, records.c.call, records.c.sealed)
    return [(row.call, TURN_CODEC.validate_json(caller.seal.open(row.sealed, row.id))) for row in sql.execute(stored)]


def _reword(sql: Connection, caller: Caller, changes: Sequence[tuple[str, Turn, Turn]]) -> None:
    """Each is a call's row, a turn and what it becomes. Fusion makes its vectors again."""
    for _, old, new in changes:
        stale = () if whole_passage(old) == whole_passage(new) else ("model", "sealed_vectors", "sealed_views")
        _reseal(sql, caller, new.id, TURN_CODEC.dump_json(new), fused=False, **dict.fromkeys(stale))
        sql.execute(insert(outbox).values(record=new.id))
    if changes:
        drop_derived(sql, caller, {turn.id for _, turn, _ in changes}, {call for call, _, _ in changes})


def _reseal(sql: Connection, caller: Caller, record_id: str, plain: bytes, **others: object) -> None:
    values = {"sealed": caller.seal.close(plain, record_id), "generation": Callers.advance(sql, caller, erased=True)}
    sql.execute(update(records).where(records.c.id == record_id, records.c.caller == caller.id).values(values | others))
    empty_events(sql, caller)
