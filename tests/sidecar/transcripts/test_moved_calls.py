"""A file still gives a call to its first owner, and must not bring it back after it was moved and erased."""

from contextlib import closing

import pytest

from earmark.store.calls.moves import Moves
from earmark.store.disk.backup import Later, back_up, restore
from earmark.store.disk.folder import DataFolder
from tests.sidecar.store.ledgers import add_call, opened


@pytest.fixture
def store(tmp_path):
    with opened(tmp_path / "data") as store:
        add_call(store, "ada", "I keep bees.", "I sail.", call_id="march")
        yield store


def moves(store):
    return Moves(store.database, store.vault, store.callers)


def refused_for(store, turn_id="1"):
    return {name for name in ("ada", "bo", "cy", "di") if store.journal.forgotten("default", name, "march", [turn_id])}


@pytest.mark.parametrize("call_id", [None, "march"])
def test_an_erased_call_stays_out_for_all_who_had_it_and_its_id_is_free_for_others(store, call_id):
    moves(store).move("default", "march", "bo")
    moves(store).merge("default", "bo", "cy")
    assert not refused_for(store)
    store.erasure.forget("default", "cy", call_id=call_id)
    assert refused_for(store) == {"ada", "bo", "cy"}


def test_so_does_a_turn_that_was_erased_before_the_move(store):
    first, second = store.journal.find("default", "ada", "march").turns
    store.erasure.forget("default", "ada", memories=[first.id])
    moves(store).move("default", "march", "bo")
    assert (refused_for(store, first.turn_id), refused_for(store, second.turn_id)) == ({"ada", "bo"}, set())


def test_a_ledger_restored_from_before_the_call_knows_who_had_it(tmp_path):
    with opened(data := tmp_path / "data") as store:
        add_call(store, "di", "Hello.")
        back_up(store.folder.ledger, tmp_path / "backup")
        add_call(store, "ada", "I keep bees.", call_id="march")
        moves(store).merge("default", "ada", "bo")
        store.erasure.forget("default", "bo")
    with closing(DataFolder(data)) as folder:
        restore(folder, tmp_path / "backup", folder.master_key(), Later(), "")
    with opened(data) as store:
        assert refused_for(store) == {"ada", "bo"}
