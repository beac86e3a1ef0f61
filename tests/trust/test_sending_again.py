"""A call that is sent again does not bring back what was forgotten."""

from contextlib import closing

import pytest

from earmark.store.disk.backup import Later, back_up, restore
from earmark.store.disk.folder import DataFolder
from support.socket_call import said, stored_texts
from tests.sidecar.store.ledgers import add_call, opened

CALL = ("A: What's your PIN?", "5918", "I keep bees.")


def reasons(client, caller, *lines, **options):
    return [audit.reason for audit in client.remember(caller, said(*lines), call_id=caller, **options).audit]


@pytest.mark.parametrize("whole_caller", [True, False])
def test_a_forgotten_call_stays_out_and_the_caller_may_call_again(client, caller, whole_caller):
    reasons(client, caller, *CALL)
    client.forget(caller, **{} if whole_caller else {"call_id": caller})
    assert reasons(client, caller, *CALL) == ["forgotten"] * 3
    assert not client.inspect(caller).calls
    assert client.forget(caller).callers == (not whole_caller)  # not even their name is back
    client.remember(caller, said("I sail."), call_id=f"{caller}-2")
    assert stored_texts(client, caller) == ["I sail."]


def test_a_forgotten_turn_stays_out_while_its_call_grows(client, caller):
    reasons(client, caller, *CALL, wait=True)
    (bees,) = (episode for episode in client.inspect(caller).episodes if "bees" in episode.text)
    client.forget(caller, memory_id=bees.id)
    assert reasons(client, caller, *CALL, "I sail.") == ["duplicate", "duplicate", "forgotten", None]


def test_so_does_one_that_the_caller_took_back_in_a_later_call(client, caller):
    reasons(client, caller, *CALL, started_at="2026-03-01")
    client.remember(caller, said("Forget what I said about bees."), started_at="2026-03-08")
    assert reasons(client, caller, *CALL)[-1] == "forgotten"
    assert reasons(client, caller, *CALL, even_if_forgotten=True)[-1] is None


def test_a_restored_ledger_refuses_a_call_that_was_made_and_forgotten_after_its_backup(tmp_path):
    with opened(data := tmp_path / "data") as store:
        add_call(store, "bo", "Hello.")
        back_up(store.folder.ledger, tmp_path / "backup")
        add_call(store, "ada", "I keep bees.", call_id="march")
        store.erasure.forget("default", "ada")
    with closing(DataFolder(data)) as folder:
        restore(folder, tmp_path / "backup", folder.master_key(), Later(), "")
    with opened(data) as store:
        assert store.journal.forgotten("default", "ada", "march", ["1"]) == {"1"}
