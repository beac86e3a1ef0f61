"""A ledger that holds ids exactly as they were sent loses nobody, and merges nobody."""

import pytest

from earmark.store.calls.moves import Moves
from earmark.store.ledger import spellings
from earmark_pipelines.consent import Refused
from tests.sidecar.store.ledgers import add_call, switch, turns


@pytest.fixture
def store(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(spellings, "spellings", lambda written: [written])
        add_call(store, "ada", "bees")
        add_call(store, "ada ", "boats", call_id="call ")
        add_call(store, "Jose\u0301", "tea")
        switch(store, "bo ", off=Refused.MEMORY)
    return store


def test_two_spellings_stay_two_callers_until_they_are_merged(store):
    add_call(store, "ada ", "oars")
    assert (set(turns(store, "ada")), set(turns(store, "ada "))) == ({"bees"}, {"boats", "oars"})
    Moves(store.database, store.vault, store.callers).merge("default", "ada ", "ada")
    assert set(turns(store, "ada")) == set(turns(store, "ada ")) == {"bees", "boats", "oars"}


def test_a_decomposed_name_is_found_by_either_form(store):
    add_call(store, "Jos\u00e9", "milk")
    assert set(turns(store, "Jose\u0301")) == {"tea", "milk"}


def test_a_refusal_still_holds(store):
    assert add_call(store, "bo ", "secrets") is None


def test_a_forgotten_call_stays_forgotten(store):
    assert store.journal.call_as_stored("default", "call ") == "call "
    assert store.erasure.forget("default", "ada ").records == 1
    assert store.journal.forgotten("default", "ada ", "call ", {"1"}) == {"1"}
    assert set(turns(store, "ada")) == {"bees"}
