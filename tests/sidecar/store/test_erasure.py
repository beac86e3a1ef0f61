"""Erasing, moving and merging take along all that was derived."""

import shutil

import numpy as np
import pytest
from sqlalchemy import select

from earmark import EarmarkError
from earmark.store.calls.moves import Moves
from earmark.store.index.points import Point, veiled_size
from earmark.store.index.rebuilding import queue_everything, strays
from earmark.store.ledger import schema
from earmark_pipelines.claims import imported
from earmark_pipelines.consent import Refused
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.matters.rulings import ruling
from earmark_pipelines.notes import Feedback, Member, Summary
from earmark_pipelines.records import Call
from tests.sidecar.store.ledgers import NOW, Y, Z, add_call, count, feed, fuse, opened, sweep, switch, turns

VOICE = {"pitch_median_hz": 180.0}


@pytest.fixture
def moves(store):
    return Moves(store.database, store.vault, store.callers)


def add_everything(store, name, tenant="default"):
    """A fused call with views, a summary, feedback and an imported fact."""
    call = add_call(store, name, "first", "second", tenant=tenant, call_id=f"{name}-1", prosody=VOICE)
    fuse(store, store.fusion.take(call), context=Z, emotion=Z)
    fact = imported(id=f"{name}-fact", at=NOW, relation="home", value="Oslo", subject="caller", record_id="r1")
    store.journal.add_finished(tenant, name, Call(call_id="none", started_at=NOW), Admission(imported=[fact]))
    said = turns(store, name, tenant).values()
    summary = Summary(id=f"{name}-summary", members=tuple(Member(t.id, NOW, t.text) for t in said), written="both")
    first = min(said, key=lambda turn: turn.position)
    feedback = Feedback(id=f"{name}-feedback", at=NOW, about=(first.id,), memory_id=first.id, helped=True)
    assert store.notes.write(store.caller_named(tenant, name), [summary, feedback])
    return call


def add_matter(store, name):
    """Its records' ids are no UUIDs."""
    claims = ruling(f"host-{name}", "a-matter", {"kind": "ticket"}, NOW)
    store.journal.add_finished("default", name, Call(call_id="none", started_at=NOW), Admission(imported=claims))


def held(store, name):
    return store.changes(store.caller_named("default", name).id, 0)


def indexed(store):
    feed(store)
    return {point for collection in ("factual", "persona") for point in store.index.ids(collection, None)[0]}


def test_forgetting_a_memory_takes_its_notes_and_its_neighbours_views(store):
    call = add_everything(store, "ada")
    store.erasure.forget("default", "ada", memories=[turns(store, "ada")["first"].id])
    left = held(store, "ada")
    assert [(note.kind, note.written, [m.quote for m in note.members]) for note in left.notes] == [
        ("summary", None, ["second"])
    ]
    assert [(entry.record.text, entry.views) for entry in left.entries] == [("second", {})]
    assert (indexed(store), store.fusion.due([])) == (set(), [call])


def test_forgetting_a_question_takes_its_copy_from_the_next_turn_and_no_other(store):
    for first, question in ((1, "Any allergies?"), (3, "Any pets?")):
        add_call(store, "ada", question, call_id="one", first=first, speaker="agent")
        add_call(store, "ada", f"Answer {first}.", call_id="one", first=first + 1, question=question)
    assert store.erasure.forget("default", "ada", memories=[turns(store, "ada")["Any allergies?"].id]).records == 1
    left = {text: turn.question for text, turn in turns(store, "ada").items()}
    assert left == {"Answer 1.": None, "Any pets?": None, "Answer 3.": "Any pets?"}


def test_forgetting_a_call_leaves_only_the_hosts_records(store):
    add_everything(store, "ada")
    store.erasure.forget("default", "ada", call_id="ada-1")
    left = held(store, "ada")
    assert (left.entries, left.notes, len(left.imported), indexed(store)) == ([], [], 1, set())


def test_forgetting_a_caller_with_a_hosts_matter_leaves_the_index_working(store):
    add_everything(store, "bo")
    points = indexed(store)
    add_everything(store, "ada")
    add_matter(store, "ada")
    assert store.erasure.forget("default", "ada").records == 4
    assert indexed(store) == points


def test_a_lost_index_is_made_again_beside_a_hosts_matter(tmp_path):
    with opened(tmp_path / "data") as store:
        add_everything(store, "ada")
        add_matter(store, "ada")
        points = indexed(store)
    shutil.rmtree(tmp_path / "data/index")
    with opened(tmp_path / "data") as store:
        assert indexed(store) == points


def test_retention_leaves_a_call_with_no_socket_that_has_yet_to_get_its_turns(store):
    add_call(store, "ada", "old")
    hosted = store.journal.open("default", "ada", Call(call_id="now", started_at=NOW), 0).id
    store.open_calls.opened(store.vault.digest("call", "default", "now"), hosted, 3600)
    ada = store.caller_named("default", "ada")
    assert store.erasure.expire(ada, [turns(store, "ada")["old"].id], []) == 1
    assert [call.call_id for call in store.calls_of(ada)] == ["now"]


def test_erasing_a_tenant_leaves_no_row_of_it_and_every_row_of_another(store):
    add_everything(store, "ada")
    kept = [table for table in schema.metadata.sorted_tables if table is not schema.audit]
    before, points = {table.name: count(store, table) for table in kept}, indexed(store)
    store.api_keys.issue("clinic", "admin")
    add_everything(store, "bo", "clinic")
    add_call(store, "cy", "not yet fused", tenant="clinic")
    store.consent.switch("clinic", "di", Refused.NOTHING, Refused.MEMORY)

    erased, _ = store.erasure.forget_tenant("clinic")
    assert (erased.callers, len(erased.calls), erased.records) == (2, 2, 4)
    assert indexed(store) == points
    assert {table.name: count(store, table) for table in kept} == before
    with pytest.raises(EarmarkError, match="No tenant"):
        store.erasure.forget_tenant("clinic")


def test_a_moved_call_takes_no_note_along_and_leaves_none_behind(store, moves):
    call = add_everything(store, "ada")
    assert moves.move("default", "ada-1", "bo").calls == 1
    assert (turns(store, "ada"), held(store, "ada").notes, held(store, "bo").notes) == ({}, [], [])
    fuse(store, store.fusion.take(call))
    found = {n: store.nearest(store.caller_named("default", n), "factual", Y, 5) for n in ("ada", "bo")}
    assert (found["ada"], set(found["bo"])) == ([], {turn.id for turn in turns(store, "bo").values()})
    assert moves.move("default", "ada-1", "bo").calls == 0


def test_a_move_that_would_lose_the_call_or_cross_tenants_is_refused(store, moves):
    add_everything(store, "ada")
    switch(store, "bo", off=Refused.MEMORY)
    store.api_keys.issue("clinic", "admin")
    with pytest.raises(EarmarkError, match="turned memory off"):
        moves.move("default", "ada-1", "bo")
    with pytest.raises(EarmarkError, match="No stored call"):
        moves.move("clinic", "ada-1", "cy")
    assert (len(turns(store, "ada")), count(store, schema.callers)) == (2, 1)


def test_a_merge_carries_everything_and_destroys_the_old_key(store, moves):
    add_everything(store, "ada")
    add_everything(store, "bo")
    assert moves.merge("default", "ada", "bo").calls == 1
    both = held(store, "bo")
    assert (len(both.entries), len(both.imported), len(both.notes), count(store, schema.callers)) == (4, 2, 4, 1)
    assert all(entry.record.prosody == VOICE and entry.vectors is not None for entry in both.entries)


@pytest.mark.parametrize("strict", ["ada", "bo"])
def test_in_a_merge_the_stricter_switch_wins_and_deletes(store, moves, strict):
    add_everything(store, "ada")
    add_everything(store, "bo")
    switch(store, strict, off=Refused.PROSODY)
    moves.merge("default", "ada", "bo")
    sweep(store)
    assert store.consent.refused("default", "bo")[1] == Refused.PROSODY
    switch(store, "bo", on=Refused.PROSODY)
    assert [entry.record.prosody for entry in held(store, "bo").entries] == [None] * 4


@pytest.mark.parametrize("strict", ["ada", "bo"])
def test_merging_with_someone_who_refused_memory_leaves_nothing(store, moves, strict):
    add_everything(store, "ada")
    add_everything(store, "bo")
    switch(store, strict, off=Refused.MEMORY)
    moves.merge("default", "ada", "bo")
    sweep(store)
    with store.database.read() as sql:
        assert [sql.execute(select(table)).all() for table in (schema.records, schema.calls)] == [[], []]
    assert add_call(store, "bo", "later") is None


def test_rewriting_the_index_in_place_restores_what_it_lacks_and_drops_what_has_no_record(store):
    add_everything(store, "ada")
    points, stray = indexed(store), "f" * 32
    store.index.replace([*points, stray], [Point(stray, "default", "nobody", "factual", np.ones((1, veiled_size(3))))])
    assert strays(store, "factual", None) == ({stray}, None)
    assert queue_everything(store, [stray]) == 2
    assert indexed(store) == points
