"""Erased bytes leave the files: Qdrant Edge's, and SQLite's write-ahead log."""

import shutil
import subprocess
import sys

import pytest

from earmark.store.index.embedded import IndexUnavailableError
from earmark.store.index.rebuilding import BATCH, fill_draft, strays
from earmark.store.privacy import leftovers
from tests.sidecar.store.ledgers import Y, Z, add_call, feed, fuse, on_disk, opened, turns, wrapped_keys

READER = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('BEGIN'); c.execute('SELECT * FROM meta'); input('in\\n')"  # noqa: E501


@pytest.fixture
def store(tmp_path):
    with opened(tmp_path / "data") as store:
        fuse(store, store.fusion.take(add_call(store, "ada", "secret")), Z)
        fuse(store, store.fusion.take(add_call(store, "bo", *map(str, range(BATCH + 1)))))
        yield store


@pytest.fixture
def in_index_files(store):
    """Whether Ada's vector is in a store's, as the index was given it."""
    with store.database.read() as sql:
        (point,) = store.points(sql, [turns(store, "ada")["secret"].id])
    return lambda store: on_disk(store.folder.path / "index", point.vectors.tobytes())


def found(store, name):
    return len(store.nearest(store.caller_named("default", name), "factual", Y, 1000))


def finish(store, after=None):
    while ids := fill_draft(store, store.index, after):
        after = ids[-1]
    store.index.finish_rebuild()
    store.index.remove_old()


def rebuild(store):
    store.index.begin_rebuild()
    finish(store)


def forget_ada(store):
    store.erasure.forget("default", "ada")
    feed(store)


def test_a_deleted_vector_is_in_the_files_until_the_rebuild_and_not_after(store, in_index_files):
    assert store.index.unscrubbed_since() is None
    forget_ada(store)
    assert in_index_files(store)
    assert "next scrub" in next(leftovers.in_files(store.folder.path))
    rebuild(store)
    assert (in_index_files(store), store.index.unscrubbed_since(), found(store, "bo")) == (False, None, BATCH + 1)


def test_a_vector_that_is_overwritten_owes_a_scrub_and_one_written_again_does_not(store):
    (ada,) = turns(store, "ada").values()
    with store.database.read() as sql:
        (point,) = store.points(sql, [ada.id])
    store.index.replace([ada.id, "0" * 32], [point])
    assert store.index.unscrubbed_since() is None
    point.vectors[0, 0] += 1
    store.index.replace([ada.id], [point])
    assert store.index.unscrubbed_since()


def test_writes_during_a_rebuild_are_in_the_new_build_and_an_erasure_owes_another(store, in_index_files):
    store.index.begin_rebuild()
    after = fill_draft(store, store.index, fill_draft(store, store.index, None)[-1])[-1]
    fuse(store, store.fusion.take(add_call(store, "cy", *"abcdefgh")))
    forget_ada(store)
    assert found(store, "cy") == 8
    finish(store, after)
    assert (found(store, "bo"), found(store, "cy"), strays(store, "factual", None)[0]) == (BATCH + 1, 8, set())
    assert store.index.unscrubbed_since()
    rebuild(store)
    assert not in_index_files(store)


@pytest.mark.parametrize("swapped", [False, True])
def test_a_crash_in_a_rebuild_loses_neither_a_vector_nor_the_scrub(store, in_index_files, tmp_path, swapped):
    forget_ada(store)
    store.index.begin_rebuild()
    after = fill_draft(store, store.index, None)[-1]
    if swapped:
        fill_draft(store, store.index, after)
        store.index.finish_rebuild()
    subprocess.run(["cp", "-R", store.folder.path, tmp_path / "crashed"], check=True)  # it keeps files sparse
    with opened(tmp_path / "crashed") as again:
        assert (found(again, "bo"), len(list((tmp_path / "crashed/index").iterdir()))) == (BATCH + 1, 1)
        assert in_index_files(again) == bool(again.index.unscrubbed_since()) == (not swapped)


def test_an_index_that_breaks_says_so_misses_no_write_and_is_made_again(store, in_index_files):
    shutil.rmtree(store.folder.path / "index")
    with pytest.raises(IndexUnavailableError, match="recall goes on"):
        fuse(store, store.fusion.take(add_call(store, "cy", "meanwhile")))
    with pytest.raises(IndexUnavailableError, match="being rebuilt"):
        found(store, "bo")
    forget_ada(store)
    assert not store.index.is_usable
    rebuild(store)
    assert (found(store, "bo"), found(store, "cy"), in_index_files(store)) == (BATCH + 1, 1, False)


def test_a_reader_delays_the_scrub_of_the_log_and_it_is_known(store):
    key = wrapped_keys(store.folder.ledger)[0]
    command = [sys.executable, "-c", READER, store.folder.ledger]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        reader.stdout.readline()
        forget_ada(store)
        assert not store.database.scrub()
        reader.communicate(b"\n")
    assert store.database.scrub()
    assert not on_disk(store.folder.path, key, "ledger*")
