"""Where keys are made, and that nobody loses memories by it."""

import shutil
from contextlib import closing

import pytest

from earmark import EarmarkError
from earmark.discovery import find_api_key
from earmark.store.disk.folder import DataFolder
from earmark.store.keys import mounts
from tests.sidecar.store.ledgers import add_call, master_key_file, on_disk, opened, turns
from tests.trust.commands import earmark

OWN_KEY = "ab" * 32


@pytest.fixture(autouse=True)
def key_dir(tmp_path, monkeypatch):
    monkeypatch.delenv("EARMARK_API_KEY", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    return tmp_path / "home/earmark-keys"


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


def start(data):
    """Gives the default API key."""
    with opened(data) as store:
        add_call(store, "ada", "first")
        return store.folder.keys.api_key()


def start_with_its_own_keys(data):
    data.mkdir(mode=0o700)
    (data / "master.key").write_text(OWN_KEY)
    return start(data)


def opens(data):
    with opened(data) as store:
        return "first" in turns(store, "ada")


def doctor(data, status=0):
    return earmark("doctor", "--data-dir", data, status=status, EARMARK_PORT="0", EARMARK_MODEL_DIR=str(data / "none"))


def test_a_new_folder_holds_no_key_and_says_once_where_they_are(data, key_dir, caplog):
    assert f"makes the master key and the default API key in {key_dir}" in doctor(data)
    api_key, file = start(data), master_key_file(data)
    assert (file.parent.parent, file.parent.stat().st_mode & 0o777) == (key_dir, 0o700)
    assert not any(on_disk(data, key.encode()) for key in (api_key, file.read_text().strip()))
    assert (start(data), find_api_key(data)) == (api_key, api_key)
    assert caplog.text.count(str(file)) == 1
    assert str(file) in doctor(data)


def test_a_copy_opens_on_another_machine_only_with_the_key_folder(data, key_dir, tmp_path, monkeypatch):
    api_key, copy = start(data), data.rename(tmp_path / "copy")
    saved = key_dir.rename(tmp_path / "saved")
    monkeypatch.setenv("EARMARK_KEY_DIR", str(tmp_path / "there"))
    with pytest.raises(EarmarkError, match=rf"no master\.key in {tmp_path}/there/"):
        opens(copy)
    assert (find_api_key(copy), (tmp_path / "there").exists()) == (None, False)
    saved.rename(tmp_path / "there")
    assert (opens(copy), start(copy)) == (True, api_key)
    monkeypatch.delenv("EARMARK_KEY_DIR")
    assert find_api_key(copy) == api_key


@pytest.mark.parametrize("variables", [{}, {"EARMARK_NEW_MASTER_KEY": OWN_KEY}], ids=["a file", "the operator's"])
def test_rotating_a_copys_master_key_does_not_lock_the_original(data, tmp_path, variables):
    api_key, old = start(data), master_key_file(data)
    copy = shutil.copytree(data, tmp_path / "copy", ignore=shutil.ignore_patterns("index"))
    assert f"old key is still in {old.parent}" in earmark("keys", "rotate-master", "--data-dir", copy, **variables)
    assert opens(data)
    shutil.rmtree(old.parent)
    assert (find_api_key(copy), master_key_file(copy).exists()) == (api_key, not variables)
    assert variables or opens(copy)


def test_a_backup_is_restored_after_the_whole_data_folder_is_lost(data, tmp_path):
    start(data)
    earmark("backup", tmp_path / "backup", "--data-dir", data)
    shutil.rmtree(data)
    earmark("restore", tmp_path / "backup", "--accept-lost-log", "--data-dir", data)
    assert opens(data)


def test_a_folder_with_its_own_keys_keeps_them_until_they_are_moved_out(data, key_dir):
    api_key = start_with_its_own_keys(data)
    earmark("keys", "rotate-master", "--data-dir", data)
    assert (opens(data), (data / "api.key").read_text().strip(), key_dir.exists()) == (True, api_key, False)
    assert "earmark keys move-out" in doctor(data)
    assert str(key_dir) in earmark("keys", "move-out", "--data-dir", data)
    assert (opens(data), find_api_key(data), list(data.glob("*.key"))) == (True, api_key, [])
    assert "holds no keys" in earmark("keys", "move-out", "--data-dir", data)


def test_deleting_the_api_key_makes_another(data):
    old = start(data)
    master_key_file(data).with_name("api.key").unlink()
    assert old != start(data) == find_api_key(data)


@pytest.mark.parametrize(("place", "why"), [("data/keys", "is in the data folder"), ("file/keys", "Cannot keep a key")])
def test_a_bad_place_for_keys_is_refused_before_there_is_a_ledger(data, tmp_path, monkeypatch, place, why):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EARMARK_KEY_DIR", str(tmp_path / place))
    with pytest.raises(EarmarkError, match=f"{why}.*EARMARK_KEY_DIR"):
        start(data)
    assert not (data / "ledger.db").exists()


@pytest.fixture
def mount(tmp_path, monkeypatch):
    """Describes a machine: its root's filesystem, and what is mounted at folders of this test's."""

    def mount(root, *, marked=False, **others):
        lines = [f"1 0 0:1 / / rw - {root} none rw"]
        for name, what in others.items():
            kind, _, source = what.partition(" ")
            lines.append(f"2 1 0:2 {source or '/'} {tmp_path.resolve() / name} rw shared:1 - {kind} none rw")
        (tmp_path / "mountinfo").write_text("\n".join(lines))
        monkeypatch.setattr(mounts, "MOUNT_TABLE", tmp_path / "mountinfo")
        monkeypatch.setattr(mounts, "CONTAINER_FILES", (tmp_path,) * marked)
        monkeypatch.setattr(mounts, "CONTAINER_VARIABLES", ())

    return mount


@pytest.mark.parametrize(
    ("root", "machine", "end"),
    [
        ("overlay", {"data": "ext4"}, "this container"),
        ("btrfs", {"data": "ext4", "marked": True}, "this container"),
        ("overlay", {"data": "ext4", "home": "ext4 /pods/7/volumes/kubernetes.io~empty-dir/home"}, "this container"),
        ("ext4", {"home": "tmpfs"}, "a restart"),
    ],
)
def test_no_key_is_made_where_the_memories_would_outlive_it(data, key_dir, mount, root, machine, end):
    mount(root, **machine)
    with pytest.raises(EarmarkError, match=f"would not outlive {end}.*EARMARK_MASTER_KEY"):
        start(data)
    assert not (key_dir.exists() or (data / "ledger.db").exists())
    assert f"would not outlive {end}" in doctor(data, status=1)


@pytest.mark.parametrize(
    ("root", "machine"),
    [
        ("overlay", {}),
        ("overlay", {"data": "tmpfs"}),
        ("overlay", {"data": "ext4", "home": "ext4"}),
        ("ext4", {"data": "xfs"}),
    ],
)
def test_a_key_is_made_where_it_lasts_as_long_as_the_memories(data, mount, root, machine):
    mount(root, **machine)
    start(data)
    assert opens(data)


def test_in_a_container_a_folder_keeps_its_own_keys_rather_than_lose_them(data, mount):
    mount("overlay", data="ext4")
    start_with_its_own_keys(data)
    assert "would not outlive" in earmark("keys", "move-out", "--data-dir", data, status=1)
    with closing(DataFolder(data)) as folder:
        assert folder.master_key() == OWN_KEY
