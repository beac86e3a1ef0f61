"""From format 1, whose index had no veil. `test_released_folders.py` checks what a sidecar then says."""

import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from earmark.store.disk.folder import DataFolder
from earmark.store.privacy import leftovers
from earmark.store.store import Store
from earmark_models.embedding import DEFAULT_MODEL
from support.postgres import eventually
from support.sidecar import SidecarProcess
from support.socket_call import stored_texts
from tests.sidecar.store.ledgers import add_call, on_disk, wrapped_keys
from tests.trust.commands import earmark

FORMAT_1 = Path(__file__).with_name("format-1")
MASTER_KEY = "0f" * 32


@pytest.fixture
def data(tmp_path):
    """As a first start of format 1 left it, with its own key."""
    data = shutil.copytree(FORMAT_1, tmp_path / "data")
    data.chmod(0o700)
    (data / "master.key").write_text(f"{MASTER_KEY}\n")
    return data


def test_a_kill_at_any_step_loses_nothing_and_leaves_no_plain_vector():
    command = [sys.executable, "-m", "evals", "crashes.upgrade", "--rounds", "8"]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert done.stdout.startswith("0 faults in 8 kills"), done.stdout + done.stderr


def test_the_copy_from_before_the_upgrade_goes_with_the_first_erasure(data):
    keys = wrapped_keys(data / "ledger.db")
    with closing(DataFolder(data)) as folder, closing(Store(folder, None, DEFAULT_MODEL, 384)) as store:
        assert store.database.scrub()
        assert "ledger.format-1.backup is an old copy" in next(leftovers.in_files(data))
        for tenant in ("default", "clinic"):
            store.erasure.forget(tenant, "ada")
        assert not any(on_disk(data, key, "ledger*") for key in keys)


def test_a_sidecar_takes_the_secrets_out_of_stored_turns_and_says_how_many(data, tmp_path):
    old = {"call_id": "old", "vector": np.eye(384, dtype=np.float32)[0]}
    with closing(DataFolder(data)) as folder, closing(Store(folder, None, DEFAULT_MODEL, 384)) as store:
        add_call(store, "di", "What is your PIN?", speaker="agent", **old)
        add_call(store, "di", "7392", "I keep bees.", first=2, **old)
    earmark("backup", tmp_path / "before", "--data-dir", data)

    def start_and_see_it_cleaned():
        with SidecarProcess(tmp_path) as sidecar:
            eventually(lambda: "stored turns again" in sidecar.log.read_text())
            assert "removed 1 secret" in sidecar.log.read_text()
            assert stored_texts(sidecar.client(), "di")[-2:] == ["[PIN]", "I keep bees."]
        sidecar.log.unlink()

    start_and_see_it_cleaned()
    assert not (data / "ledger.format-1.backup").exists()
    earmark("restore", tmp_path / "before", "--data-dir", data)
    start_and_see_it_cleaned()


@pytest.mark.parametrize("key", [MASTER_KEY, "ab" * 32], ids=["restored", "refused"])
def test_restoring_a_backup_of_format_1_leaves_no_other_copy_of_it(tmp_path, key):
    backup = shutil.copy(FORMAT_1 / "ledger.db", tmp_path / "backup")
    command = ("restore", backup, "--accept-lost-log", "--data-dir", tmp_path / "new")
    (tmp_path / "key").write_text(key)
    earmark(*command, "--master-key-file", tmp_path / "key", status=int(key != MASTER_KEY))
    assert [file.name for file in (tmp_path / "new").glob("ledger*")] == ["ledger.db"] * (key == MASTER_KEY)


def test_the_doctor_checks_a_folder_of_format_1_and_does_not_upgrade_it(data):
    before = {path.name: path.read_bytes() for path in data.iterdir()}
    report = earmark("doctor", "--data-dir", data, EARMARK_PORT="0", EARMARK_MODEL_DIR=str(data / "none"))
    assert all(line in report for line in ("next start upgrades it", "opens the ledger", str(data / "master.key")))
    assert {path.name: path.read_bytes() for path in data.iterdir()} == before
