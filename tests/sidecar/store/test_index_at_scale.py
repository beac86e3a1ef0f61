"""The embedded index with more callers than it keeps open, and with a history too long to read whole."""

import shutil
from contextlib import closing

import numpy as np
import pytest

from earmark.store.index import catalogue, shards, shortlists
from earmark.store.index.build import builds_in
from earmark.store.index.embedded import EdgeIndex, IndexUnavailableError
from earmark.store.index.points import Point, veiled_size
from earmark.store.index.veil import Veil
from earmark.store.keys.vault import Seal
from earmark.store.ledger.callers import new_id
from tests.sidecar.store.ledgers import X, Y

VEIL, DIMENSIONS = Veil(Seal(b"k" * 32)), 128


def opened(folder, dimensions=3):
    return closing(EdgeIndex(folder / "index", "m", dimensions, lambda: None))


def put(index, *points):
    index.replace([point.id for point in points], points)


def point_of(caller, vector=X):
    return Point(new_id(), "t", caller, "factual", vector[None])


def found(index, caller):
    return index.search("factual", "t", caller, X, 5)


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(catalogue, "CALLERS_A_SHARD", 2)
    monkeypatch.setattr(shards, "RESIDENT_BYTES", 4 * shards.SHARD_BYTES)


def test_callers_in_shards_that_were_closed_are_found_moved_and_erased(tmp_path, small_shards):
    points = [point_of(str(n)) for n in range(10)]
    with opened(tmp_path) as index:
        put(index, *points)
        assert [found(index, point.caller) for point in points] == [[point.id] for point in points]
        assert len(index._current._shards._open) == 4
        assert len(list(builds_in(tmp_path / "index")[0].glob("factual/*"))) == 6
        index.replace([points[0].id, points[1].id], [Point(points[1].id, "t", "9", "factual", Y[None])])
    with opened(tmp_path) as index:
        assert [found(index, caller) for caller in "019"] == [[], [], [points[9].id, points[1].id]]
        assert index.unscrubbed_since()


@pytest.mark.parametrize(
    "damage",
    [
        lambda shard: (shard / "edge_config.json").write_text("{"),
        lambda shard: [shutil.rmtree(segment) for segment in shard.glob("segments/*")],
    ],
    ids=["settings", "segments"],
)
def test_a_damaged_shard_gives_the_build_up_when_it_is_first_used(tmp_path, small_shards, damage):
    with opened(tmp_path) as index:
        put(index, point_of("ada"), point_of("bo"))
    damage(builds_in(tmp_path / "index")[0] / "factual/0")
    with opened(tmp_path) as index:
        assert found(index, "bo")
        with pytest.raises(IndexUnavailableError):
            found(index, "ada")
        assert not index.is_usable


@pytest.mark.parametrize("committed", [False, True])
def test_a_write_that_was_cut_short_can_be_made_again(tmp_path, small_shards, monkeypatch, committed):
    class Crash(BaseException):
        pass

    def crash(*arguments):
        if committed:
            replace(*arguments)
        raise Crash

    ada, bo, replace = point_of("ada"), point_of("bo"), catalogue.Catalogue.replace
    with opened(tmp_path) as index, monkeypatch.context() as patch:
        put(index, ada)
        patch.setattr(catalogue.Catalogue, "replace", crash)
        with pytest.raises(Crash):
            index.replace([ada.id, bo.id], [bo])
    with opened(tmp_path) as index:
        index.replace([ada.id, bo.id], [bo])
        assert (found(index, "ada"), found(index, "bo"), index.ids("factual", None)[0]) == ([], [bo.id], [bo.id])
        assert index.unscrubbed_since()


def test_a_long_history_is_shortlisted_through_the_veil_as_it_grows_and_shrinks(tmp_path):
    dice = np.random.default_rng(0)
    vectors = dice.normal(size=(shortlists.LONG + 110, 3, DIMENSIONS)).astype(np.float32) / DIMENSIONS**0.5
    ids = [new_id() for _ in vectors]
    points = [
        VEIL.over(Point(id, "t", "ada", "factual", own[:2], {"context": own[2]}))
        for id, own in zip(ids, vectors, strict=True)
    ]

    def finds(index, at):
        """By its second part, and by its view."""
        asked = ((VEIL.query(vectors[at, part], "factual", view), view) for part, view in ((1, None), (2, "context")))
        return [index.search("factual", "t", "ada", query, 1, view) == [ids[at]] for query, view in asked]

    def shortlist(index, at):
        space = index._current._catalogue.space("factual", "t", "ada", "text")
        return index._current._shortlists.of(space, VEIL.query(vectors[at, 1], "factual", None), 1)

    sample = [*range(0, len(ids), 100), len(ids) - 1]
    with opened(tmp_path, veiled_size(DIMENSIONS)) as index:
        put(index, *points[:-110])
        assert finds(index, 0) == [True, True]
        put(index, *points[-110:-10])
        put(index, *points[-10:])
        assert all(all(finds(index, at)) for at in sample)
        before = shortlist(index, 0)
        assert len(before) <= shortlists.FEWEST + 10
        index.replace(ids[:1], [])
        assert finds(index, 0) == [False, False]
        assert shortlist(index, 0) == before
        gone = [at for at in range(shortlists.MOST_STALE + 2) if at not in sample]
        index.replace([ids[at] for at in gone], [])
        assert before - shortlist(index, 0)
    with opened(tmp_path, veiled_size(DIMENSIONS)) as index:
        assert all(all(finds(index, at)) for at in sample[1:])
