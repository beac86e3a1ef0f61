"""A restore brings back what was lost, and nothing that was erased."""

import shutil
from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import delete, insert, select

from earmark import EarmarkError
from earmark.store.calls.moves import Moves
from earmark.store.disk.backup import Later, back_up, catch_up, restore
from earmark.store.disk.folder import DataFolder
from earmark.store.keys.rotation import rotate_key_file
from earmark.store.ledger import schema
from earmark.store.ledger.database import Database
from earmark.store.privacy import leftovers
from earmark_pipelines.consent import Refused
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.records import Entry
from tests.sidecar.store.ledgers import (
    Y,
    actions,
    add_call,
    fuse,
    log_of,
    master_key_file,
    on_disk,
    opened,
    sweep,
    switch,
    turns,
    wrapped_keys,
)


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def backup(tmp_path, data):
    """Made while Ada and Bo were both remembered. Ada was forgotten afterwards."""
    with opened(data) as store:
        for name in ("ada", "bo"):
            fuse(store, store.fusion.take(add_call(store, name, f"{name} said")))
        back_up(store.folder.ledger, tmp_path / "backup")
        store.erasure.forget("default", "ada")
    return tmp_path / "backup"


def put_back(data, backup, old_key="", **later):
    with closing(DataFolder(data)) as folder:
        return restore(folder, backup, folder.master_key(), Later(**later), old_key)


def remembered(data):
    with opened(data) as store:
        return [name for name in ("ada", "bo") if turns(store, name)]


def saved_log(data):
    with opened(data) as store:
        return log_of(store)


def test_a_restore_does_again_all_that_was_erased_withdrawn_moved_and_revoked(tmp_path, data):
    with opened(data) as store:
        moves, names = Moves(store.database, store.vault, store.callers), "abcdefghi"
        calls = {n: add_call(store, n, f"{n}1", f"{n}2", call_id=n, prosody={"fillers": 1}) for n in names}
        (revoked, _), (_, clinic_key) = (
            store.api_keys.issue("default", "agent"),
            store.api_keys.issue("clinic", "admin"),
        )
        add_call(store, "z", "z1", tenant="clinic")
        back_up(store.folder.ledger, tmp_path / "backup")

        store.erasure.forget("default", "a", memories=[turns(store, "a")["a1"].id])
        store.journal.append(calls["b"], Admission(reworded=[Entry(replace(turns(store, "b")["b1"], text="[PIN]"))]), 0)
        for name, refused in (("c", Refused.MEMORY), ("d", Refused.PROSODY)):
            switch(store, name, off=refused)
            switch(store, name, on=refused)
        moves.move("default", "e", "newcomer")
        moves.merge("default", "f", "renamed")
        switch(store, "renamed", off=Refused.PROSODY)
        moves.merge("default", "g", "h")
        store.erasure.forget("default", "h")
        store.erasure.discard(calls["i"])
        store.api_keys.revoke(revoked.id)
        store.erasure.forget_tenant("clinic")
        add_call(store, "later", "lost with the restore")
        log = log_of(store)

    put_back(data, tmp_path / "backup").replaced.unlink()
    with opened(data) as store:
        sweep(store)
        everyone = (*names, "newcomer", "renamed", "later")
        assert {
            n: {text: bool(t.prosody) for text, t in turns(store, n).items()} for n in everyone if turns(store, n)
        } == {
            "a": {"a2": True},
            "b": {"b2": True},
            "d": {"d1": False, "d2": False},
            "newcomer": {"e1": True, "e2": True},
            "renamed": {"f1": False, "f2": False},
        }
        assert (turns(store, "z", "clinic"), store.api_keys.check(clinic_key)) == ({}, None)
        assert [key.id for key in store.api_keys.every()] == ["default"]
        assert log_of(store)[: len(log)] == log
        assert [found for found in leftovers.in_ledger(store.database, store.vault) if "queued" not in found] == []
        assert list(leftovers.in_files(data)) == []


def test_a_restore_takes_a_forgotten_question_out_of_its_answer_again(tmp_path, data):
    with opened(data) as store:
        add_call(store, "ada", "Any allergies?", call_id="one", speaker="agent")
        add_call(store, "ada", "None.", call_id="one", first=2, question="Any allergies?")
        back_up(store.folder.ledger, tmp_path / "backup")
        store.erasure.forget("default", "ada", memories=[turns(store, "ada")["Any allergies?"].id])
    put_back(data, tmp_path / "backup")
    with opened(data) as store:
        assert [(turn.text, turn.question) for turn in turns(store, "ada").values()] == [("None.", None)]


def test_a_restored_folder_holds_no_erased_key_and_has_its_index_again(data, backup):
    done = put_back(data, backup)
    assert (done.applied, done.log_lost, backup.stat().st_mode & 0o777) == (1, False, 0o600)
    assert "ledger.replaced.backup is an old copy" in next(leftovers.in_files(data))
    assert [on_disk(data, key, "ledger*") for key in wrapped_keys(backup)] == [False, True]
    with opened(data) as store:
        assert len(store.nearest(store.caller_named("default", "bo"), "factual", Y, 5)) == 1


@pytest.mark.parametrize("loss", ["deleted", "damaged", "started empty"])
def test_with_the_ledger_lost_it_takes_a_saved_log_or_a_clear_choice(data, backup, loss):
    log = saved_log(data)
    (data / "ledger.db").unlink()
    if loss == "damaged":
        (data / "ledger.db").write_text("no longer a database " * 99)
    elif loss == "started empty":
        assert remembered(data) == []
    with pytest.raises(EarmarkError, match="--accept-lost-log"):
        put_back(data, backup)
    shutil.copytree(data, other := data.with_name("other"), ignore=shutil.ignore_patterns("index"))
    assert not put_back(data, backup, saved=log).log_lost
    assert remembered(data) == ["bo"]

    assert put_back(other, backup, may_be_lost=True).log_lost
    assert remembered(other) == ["ada", "bo"]
    with opened(other) as store:  # the log turns up after all
        assert catch_up(store.database, store.vault, log).applied == 1
        assert (turns(store, "ada"), actions(store)[-3:]) == ({}, ["restore", "forget", "restore"])


def test_a_backup_from_before_a_rotation_needs_its_own_key_and_ends_under_the_new(data, backup):
    old_key = master_key_file(data).read_text()
    with closing(DataFolder(data)) as folder, closing(Database(folder.ledger)) as database:
        rotate_key_file(database, folder)
    with pytest.raises(EarmarkError, match="does not open"):
        put_back(data, backup)
    put_back(data, backup, old_key)
    assert remembered(data) == ["bo"]


@pytest.mark.parametrize("fault", ["empty", "cut short", "text", "an edited log"])
def test_a_bad_backup_or_log_is_refused_and_changes_nothing(data, backup, fault):
    log, whole = saved_log(data), backup.read_bytes()
    backup.write_bytes({"empty": b"", "cut short": whole[: len(whole) // 2], "text": b"words " * 99}.get(fault, whole))
    before = {path.name: path.read_bytes() for path in data.glob("ledger*")}
    with pytest.raises(EarmarkError, match="was changed" if fault == "an edited log" else "not a whole ledger"):
        put_back(data, backup, saved=[log[0], replace(log[1], text=log[1].text.replace("forget", "discard"))])
    assert {path.name: path.read_bytes() for path in data.glob("ledger*")} == before


def test_a_backup_overwrites_nothing_and_stays_out_of_the_data_folder(data, backup):
    for target in (backup, data / "copy"):
        with pytest.raises(EarmarkError, match="Name a new file elsewhere"):
            back_up(data / "ledger.db", target)
    with pytest.raises(EarmarkError, match="No such file"):
        back_up(data / "ledger.db", backup.parent / "nowhere/copy")


def test_a_ledger_that_its_own_tools_put_back_catches_up_from_a_saved_log(store):
    for name in ("ada", "bo"):
        add_call(store, name, f"{name} said", call_id=name)
    with store.database.read() as sql:
        dump = {table: sql.execute(select(table)).mappings().all() for table in schema.metadata.sorted_tables}
    store.erasure.forget("default", "ada")
    Moves(store.database, store.vault, store.callers).move("default", "bo", "cy")
    log = log_of(store)
    with store.database.write() as sql:
        for table, rows in dump.items():
            sql.execute(delete(table))
            if rows:
                sql.execute(insert(table), rows)
    assert list(turns(store, "ada")) == ["ada said"]
    assert catch_up(store.database, store.vault, log).applied == 2
    assert [list(turns(store, name)) for name in ("ada", "bo", "cy")] == [[], [], ["bo said"]]
