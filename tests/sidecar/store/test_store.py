from contextlib import closing

import numpy as np
import pytest
from cryptography.exceptions import InvalidTag
from sqlalchemy import update

from earmark.store.disk.folder import DataFolder
from earmark.store.index.embedded import EdgeIndex
from earmark.store.index.points import Point
from earmark.store.ledger.callers import new_id
from earmark.store.ledger.schema import records
from earmark.store.store import Store
from tests.sidecar.store.ledgers import X, Y, Z, add_call, fuse, on_disk, sqlite_only, wrapped_keys


def test_a_forget_during_fusion_is_not_undone_by_it(store):
    job = store.fusion.take(add_call(store, "ada", "first", "second"))
    store.erasure.forget("default", "ada", memories=[job.entries[0].record.id])
    assert not fuse(store, job)
    assert fuse(store, store.fusion.take(job.call))
    caller = store.caller_named("default", "ada")
    assert store.nearest(caller, "factual", Y, 5) == [job.entries[1].record.id]


@sqlite_only
def test_forgetting_a_caller_leaves_no_trace_of_their_key_and_no_vector(store, folder):
    fuse(store, store.fusion.take(add_call(store, "ada", "first")))
    caller, (wrapped_key,) = store.caller_named("default", "ada"), wrapped_keys(folder.ledger)
    assert on_disk(folder.path, wrapped_key, "ledger*")
    store.erasure.forget("default", "ada")
    store.feed_index()
    assert not on_disk(folder.path, wrapped_key, "ledger*")
    assert store.nearest(caller, "factual", Y, 5) == []


def test_a_cache_is_told_only_what_it_missed_unless_something_was_erased(store):
    add_call(store, "ada", "first")
    caller = store.caller_named("default", "ada")
    add_call(store, "ada", "second")
    missed = store.changes(caller.id, caller.generation)
    assert ([entry.record.text for entry in missed.entries], missed.whole) == (["second"], False)
    store.erasure.forget("default", "ada", memories=[missed.entries[0].record.id])
    after = store.changes(caller.id, missed.generation)
    assert ([entry.record.text for entry in after.entries], after.whole) == (["first"], True)


def test_a_row_copied_to_another_caller_does_not_open(store):
    add_call(store, "ada", "secret")
    add_call(store, "bo", "mine")
    thief = store.caller_named("default", "bo")
    with store.database.write() as sql:
        sql.execute(update(records).values(caller=thief.id))
    with pytest.raises(InvalidTag):
        store.changes(thief.id, 0)


@sqlite_only
def test_another_embedding_model_queues_every_call_again_and_keeps_the_words(store, folder):
    call = add_call(store, "ada", "first")
    fuse(store, store.fusion.take(call))
    with closing(Store(folder, None, "four-dimensions", 4)) as changed:
        assert changed.fusion.due([]) == [call]
        assert [(entry.record.text, entry.vectors) for entry in changed.fusion.take(call).entries] == [("first", None)]


def test_the_index_keeps_tenants_callers_and_collections_apart_and_lasts(tmp_path):
    near, far, taste, other, stranger = ids = [new_id() for _ in range(5)]
    points = [
        Point(near, "t", "ada", "factual", np.stack([Z, X])),
        Point(far, "t", "ada", "factual", Y[None]),
        Point(taste, "t", "ada", "persona", X[None]),
        Point(other, "t", "bo", "factual", X[None]),
        Point(stranger, "u", "ada", "factual", X[None]),
    ]
    with closing(EdgeIndex(tmp_path / "own", "m", 3, lambda: None)) as index:
        index.replace(ids, points)
    with closing(EdgeIndex(tmp_path / "own", "m", 3, pytest.fail)) as index:
        assert index.search("factual", "t", "ada", X, 5) == [near, far]
        assert index.search("persona", "t", "ada", X, 5) == [taste]
        index.replace([near, far], [Point(far, "t", "ada", "persona", Y[None])])
        assert index.search("factual", "t", "ada", X, 5) == []
        assert index.search("persona", "t", "ada", Y, 1) == [far]


def test_a_first_start_leaves_a_users_own_index_folder_alone_and_an_empty_key_file_is_no_key(tmp_path):
    (tmp_path / "home/index").mkdir(parents=True)
    (tmp_path / "home/index/mine.html").write_text("mine")
    (tmp_path / "home/api.key").write_text("\n")
    with closing(DataFolder(tmp_path / "home")) as folder, closing(Store(folder, None, "m", 3)):
        assert len(folder.keys.api_key()) > 32
    assert (tmp_path / "home/index/mine.html").read_text() == "mine"
