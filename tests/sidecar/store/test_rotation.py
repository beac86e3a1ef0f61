import time
from contextlib import closing

import pytest
from sqlalchemy import insert

from earmark import EarmarkError
from earmark.store.calls.journal import Journal
from earmark.store.disk.folder import DataFolder
from earmark.store.keys import rotation
from earmark.store.keys.vault import Vault
from earmark.store.ledger.callers import Callers
from earmark.store.ledger.schema import sidecars
from tests.sidecar.store.ledgers import actions, add_call, on_disk, sqlite_only, wrapped_keys

NEW = "cd" * 32


class Crash(BaseException):
    pass


@pytest.fixture(autouse=True)
def _callers(store):
    add_call(store, "ada", "first", call_id="one")
    add_call(store, "bo", "second", call_id="two")


def opens(store, master_key):
    try:
        callers = Callers(Vault(store.database, master_key))
    except EarmarkError:
        return False
    with store.database.read() as sql:
        calls = [Journal.calls_of(sql, callers.named(sql, "default", name))[0].call_id for name in ("ada", "bo")]
    return calls == ["one", "two"]


@sqlite_only
def test_only_the_new_key_opens_it_and_nothing_on_disk_is_under_the_old(store, folder):
    old, wrapped = folder.master_key(), wrapped_keys(folder.ledger)
    rotation.rotate_key_file(store.database, folder)
    assert (opens(store, old), opens(store, folder.master_key()), len(folder.master_key())) == (False, True, 64)
    assert not any(on_disk(folder.path, key, "ledger*") for key in wrapped)
    assert actions(store)[-1] == "master_key_rotated"


@sqlite_only
@pytest.mark.parametrize("step", range(3), ids=["before the transaction", "in it", "after it"])
def test_a_crash_at_each_step_leaves_a_key_file_that_opens_it(store, folder, monkeypatch, step):
    def crash(*_):
        raise Crash

    with monkeypatch.context() as patch:
        patch.setattr(*[(rotation, "_rewrap"), (rotation.audit, "record"), (store.database, "scrub")][step], crash)
        with pytest.raises(Crash):
            rotation.rotate_key_file(store.database, folder)
    unfinished = folder.master_key().split()
    assert [opens(store, key) for key in unfinished] == [step == 2, step < 2]
    assert opens(store, folder.master_key())
    rotation.rotate_key_file(store.database, folder)
    assert [opens(store, key) for key in (*unfinished, folder.master_key())] == [False, False, True]


def test_rotating_to_the_operators_key_can_be_run_again_and_refuses_a_wrong_old_one(store, folder):
    old = store.vault.master_key
    with pytest.raises(EarmarkError, match="does not open"):
        rotation.rotate_to(store.database, folder, "ee" * 32, NEW)
    for _ in range(2):
        rotation.rotate_to(store.database, folder, old, NEW)
        assert (opens(store, old), opens(store, NEW)) == (False, True)
    assert actions(store).count("master_key_rotated") == 1


@sqlite_only
def test_going_from_the_file_to_the_environment_removes_the_file(store, folder):
    rotation.rotate_to(store.database, folder, None, NEW)
    folder.close()
    with closing(DataFolder(folder.path)) as again, pytest.raises(EarmarkError, match=r"no master\.key"):
        again.master_key()
    assert opens(store, NEW)


def test_a_running_fleet_is_not_rotated_under_its_feet(store, folder):
    with store.database.write() as sql:
        sql.execute(insert(sidecars).values(id="one", url="http://127.0.0.1:1", alive_until=time.time() + 600))
    with pytest.raises(EarmarkError, match="Stop every sidecar"):
        rotation.rotate_to(store.database, folder, store.vault.master_key, NEW)
    assert opens(store, store.vault.master_key)
