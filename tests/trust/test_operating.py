"""An operator's commands, on sidecars and folders of their own."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from earmark.cli.admin_client import AdminClient
from earmark.wire.admin import Verdict
from support.postgres import eventually
from support.sidecar import SidecarProcess
from support.socket_call import live_call, said, stored_texts
from tests.sidecar.store.ledgers import add_call, log_of, master_key_file, on_disk, opened
from tests.trust.commands import earmark, through

BOILER, CAT = "My boiler is a Thornycroft.", "My cat is called Quillabee."
BY_MEANING = "Something is wrong with the water heater."


def test_a_backup_a_forget_a_scrub_a_rotation_and_a_restore(tmp_path):
    backup, saved, old_key = (tmp_path / name for name in ("backup", "audit.jsonl", "old.key"))
    with (
        SidecarProcess(tmp_path, EARMARK_UPKEEP__SCRUB_S="1") as sidecar,
        AdminClient(sidecar.url, sidecar.key) as client,
    ):
        index = sidecar.data_dir / "index"
        client.remember("ada", said(CAT), wait=True)
        client.remember("bo", said(BOILER), wait=True)
        (turn,), first_build = client.export("ada").stored.turns, next(index.iterdir())
        assert str(master_key_file(sidecar.data_dir)) in through(sidecar, "backup", backup)
        assert not on_disk(index, np.float32(turn["vectors"]["text"][0]).tobytes())
        assert not on_disk(tmp_path, b"Quillabee", "backup*")

        with live_call(sidecar, caller="bo") as call:
            client.forget("ada")
            call.say("I keep bees.")
            eventually(lambda: not client.ask("verify", Verdict).findings)
        assert not first_build.exists()
        assert "nothing that was erased remains" in through(sidecar, "admin", "verify")
        saved.write_text(through(sidecar, "admin", "audit"))
        assert json.loads(json.loads(saved.read_text().splitlines()[-1])["event"])["by"] == "default"

        shutil.rmtree(index)  # under its feet
        client.remember("bo", said("The garden gate is stuck."), wait=True)
        assert "Thornycroft" in client.recall("bo", BY_MEANING).memories[0].text
        eventually(lambda: list(index.glob("*/ready")))
        assert "in the new index: 3" in through(sidecar, "reindex")
        assert "in use by a sidecar" in through(sidecar, "doctor")
        for command in (("restore", backup), ("keys", "rotate-master")):
            assert "Another Earmark process" in through(sidecar, *command, status=1)

        sidecar.kill()
        shutil.copy(master_key_file(sidecar.data_dir), old_key)
        through(sidecar, "keys", "rotate-master")
        assert "applied again: 2" in through(sidecar, "restore", backup, "--master-key-file", old_key, "--log", saved)
        sidecar.start()
        assert (stored_texts(client, "ada"), stored_texts(client, "bo")) == ([], [BOILER])
        assert "ledger.replaced.backup" in through(sidecar, "admin", "verify", "--log", saved, status=1)
        saved.write_text(json.dumps({"sequence": 99, "event": "{}", "mac": "later"}))
        assert "an older ledger was put in its place" in through(sidecar, "admin", "verify", "--log", saved, status=1)


def test_a_restore_on_a_new_machine_says_what_the_saved_log_cannot_know(tmp_path):
    backup, saved = tmp_path / "backup", tmp_path / "audit.jsonl"
    with opened(tmp_path / "old") as store:
        add_call(store, "ada", "first")
        earmark("backup", backup, "--data-dir", store.folder.path)
        store.erasure.forget("default", "ada")
        lines = ({"sequence": line.sequence, "event": line.text, "mac": line.mac} for line in log_of(store))
        saved.write_text("\n".join(map(json.dumps, lines)))
    old_key = master_key_file(tmp_path / "old").rename(tmp_path / "old.key")
    command = ("restore", backup, "--master-key-file", old_key, "--data-dir", tmp_path / "new")
    assert "Give a saved audit log" in earmark(*command, status=1)
    assert "was saved is back" in earmark(*command, "--log", saved)
    with opened(tmp_path / "new") as store:
        assert store.caller_named("default", "ada") is None


@pytest.fixture(scope="module")
def healthy(tmp_path_factory, embedder):
    with opened(tmp_path_factory.mktemp("healthy") / "data") as store:
        add_call(store, "ada", "first")
        store.erasure.forget("default", "ada")
    shutil.rmtree(store.folder.path / "index")
    return store.folder.path


def edit(data, statement):
    with closing(sqlite3.connect(data / "ledger.db")) as ledger, ledger:
        ledger.execute(statement)


def overwrite_a_page(data):
    with (data / "ledger.db").open("r+b") as ledger:
        ledger.seek(3 * 4096)
        ledger.write(b"\xff" * 4096)


FAULTS = {
    "no master.key": lambda data: master_key_file(data).unlink(),
    "does not open this ledger": lambda data: master_key_file(data).write_text("ab" * 32),
    "rotate-master` again": lambda data: master_key_file(data).write_text("ab " + master_key_file(data).read_text()),
    "chmod 700": lambda data: [path.chmod(0o755) for path in (master_key_file(data), master_key_file(data).parent)],
    "would begin empty": lambda data: (data / "ledger.db").unlink(),
    "is damaged": overwrite_a_page,
    "Upgrade Earmark": lambda data: (data / "format").write_text("999"),
    "newest entries were removed": lambda data: edit(data, "DELETE FROM audit WHERE sequence = 2"),
}


@pytest.mark.parametrize("remedy", FAULTS)
def test_the_doctor_names_each_fault_of_a_folder_and_changes_nothing(healthy, tmp_path, remedy):
    data = shutil.copytree(healthy, tmp_path / "data")
    (data / "keys.path").write_text(str(shutil.copytree(master_key_file(data).parent, tmp_path / "keys")))
    FAULTS[remedy](data)
    before = {path.name: path.read_bytes() for path in data.iterdir()}
    report = earmark("doctor", "--data-dir", data, status=1, EARMARK_PORT="0", EARMARK_MODEL_DIR=str(tmp_path / "none"))
    assert [line for line in report.splitlines() if line.startswith("fault") and remedy in line]
    assert {path.name: path.read_bytes() for path in data.iterdir()} == before


def test_the_doctor_passes_a_sound_folder_and_names_bad_settings_ports_and_models(healthy, tmp_path, sidecar):
    report = earmark("doctor", "--data-dir", healthy, EARMARK_PORT="0")
    assert all(sound in report for sound in ("models load", "log is whole (entries: 2)", "rebuilds it unasked"))
    new = ("doctor", "--data-dir", tmp_path / "new")
    assert "port: Input should be" in earmark(*new, status=1, EARMARK_PORT="many")
    report = earmark(*new, status=1, EARMARK_PORT=str(sidecar.port), EARMARK_EMBEDDING__MODEL=str(tmp_path))
    assert all(fault in report for fault in ("Cannot listen", "A model does not load"))
    assert not (tmp_path / "new").exists()


def test_commands_on_the_wrong_folder_or_without_the_new_key_say_so(healthy, tmp_path):
    for command in (("backup", tmp_path / "copy"), ("keys", "rotate-master")):
        assert "holds no ledger" in earmark(*command, "--data-dir", tmp_path / "typo", status=1)
    old = master_key_file(healthy).read_text().strip()
    asked = earmark("keys", "rotate-master", "--data-dir", healthy, status=1, EARMARK_MASTER_KEY=old)
    assert ("EARMARK_NEW_MASTER_KEY" in asked, list(tmp_path.iterdir())) == (True, [])
