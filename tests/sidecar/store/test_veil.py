"""What can be told from the index's files, by someone who has the embedding model and a list of likely sentences."""

from contextlib import closing
from itertools import product

import numpy as np
import pytest
import qdrant_edge as qdrant

from earmark.store.calls.moves import Moves
from earmark.store.index.build import builds_in
from earmark.store.index.points import NOISE_DIMENSIONS, TEXT, Point
from earmark.store.index.veil import Veil
from earmark.store.keys import rotation
from earmark.store.keys.vault import Seal
from earmark.store.store import Store
from earmark_pipelines.records import Entry
from tests.sidecar.store.ledgers import X, Y, Z, add_call, feed, fuse, on_disk, opened, turns

WHO = ("I", "My mother", "Our neighbour", "The doctor", "My son", "A plumber", "Her boss", "The baby", "We", "Nobody")
WHAT = (
    *("needs insulin.", "lost the card.", "moved to Leeds.", "broke the boiler.", "owes the bank money."),
    *("has a biopsy soon.", "missed the flight.", "keeps bees.", "wants a divorce.", "was arrested."),
)
CANDIDATES = [f"{who} {what}" for who, what in product(WHO, WHAT)]
LUCKY = 9  # of 100 guesses among 100, chance gets more than this right once in ten million runs


@pytest.fixture(scope="module")
def known(embedder):
    """Each candidate's vectors as the ledger rounds them: the whole, and then two parts."""
    parts = dict(zip((*WHO, *WHAT), embedder.embed([*WHO, *WHAT]), strict=True))
    wholes = zip(embedder.embed(CANDIDATES), product(WHO, WHAT), strict=True)
    return np.float16([[whole, parts[who], parts[what]] for whole, (who, what) in wholes]).astype(np.float32)


def in_the_files(index, ids):
    shard = qdrant.EdgeShard.load(str(builds_in(index)[-1] / "factual/0"))
    with closing(shard):
        found = {point.payload["id"]: point.vector[TEXT] for point in shard.retrieve(list(range(1000)), True, True)}
    return np.float32([found[each] for each in ids])


def by_direction(stolen, known):
    return (stolen[:, 0, : known.shape[-1]] @ known[:, 0].T).argmax(1)


def by_length(stolen, known):
    lengths = [np.linalg.norm(np.float64(each), axis=2) for each in (stolen, known)]
    return np.abs(lengths[0][:, None] - lengths[1]).sum(2).argmin(1)


def by_angles_between_parts(stolen, known):
    units = [each / np.linalg.norm(each, axis=2, keepdims=True) for each in (stolen, known)]
    angles = [each @ each.transpose(0, 2, 1) for each in units]
    return np.abs(angles[0][:, None] - angles[1]).sum((2, 3)).argmin(1)


def right_guesses(stolen, known):
    attacks = (by_direction, by_length, by_angles_between_parts)
    return [int((attack(stolen, known) == np.arange(len(known))).sum()) for attack in attacks]


def test_without_the_key_no_vector_can_be_matched_to_its_sentence(folder, known):
    with closing(Store(folder, None, "m", known.shape[-1])) as store:
        store.api_keys.set_default("key")
        ids, vectors = {}, dict(zip(CANDIDATES, known, strict=True))
        for name, texts in (("ada", CANDIDATES[:35]), ("bo", CANDIDATES[35:70]), ("cy", CANDIDATES[70:])):
            job = store.fusion.take(add_call(store, name, *texts, vector=known[0, 0]))
            store.fusion.finish(job, [Entry(e.record, vectors[e.record.text], fused=True) for e in job.entries])
            ids |= {entry.record.text: entry.record.id for entry in job.entries}
        feed(store)
        ada = store.caller_named("default", "ada")
        assert store.nearest(ada, "factual", known[7, 0], 1) == [ids[CANDIDATES[7]]]
    stolen = in_the_files(folder.path / "index", [ids[text] for text in CANDIDATES])
    assert max(right_guesses(stolen, known)) <= LUCKY
    assert not on_disk(folder.path / "index", known[7, 0, :4].tobytes())


def test_the_same_guesses_are_right_with_no_veil_and_two_of_them_with_only_a_rotation(known):
    rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(known.shape[-1],) * 2))
    assert right_guesses(known, known) == [100, 100, 100]
    assert min(right_guesses(np.float32(known @ rotation), known)[1:]) > 90


def veiled(vectors, key=b"k" * 32, collection="factual"):
    veil = Veil(Seal(key))
    return np.stack([veil.over(Point(str(at), "t", "c", collection, each)).vectors for at, each in enumerate(vectors)])


def test_every_score_is_unchanged_for_the_key_and_meaningless_for_another(known):
    def scores(key, collection):
        return veiled(known) @ Veil(Seal(key)).query(known[0, 0], collection, None)

    plain = known @ known[0, 0]
    assert np.abs(scores(b"k" * 32, "factual") - plain).max() < 2e-5
    for wrong in (scores(b"j" * 32, "factual"), scores(b"k" * 32, "persona")):
        assert abs(np.corrcoef(wrong.ravel(), plain.ravel())[0, 1]) < 0.25


@pytest.mark.parametrize(("count", "hidden"), [(NOISE_DIMENSIONS - 8, True), (NOISE_DIMENSIONS + 8, False)])
def test_no_sum_of_a_callers_vectors_cancels_the_noise_until_they_outnumber_its_dimensions(known, count, hidden):
    said_again_and_again = veiled([known[0, :1]] * count)[:, 0]
    assert (np.linalg.svd(said_again_and_again, compute_uv=False).min() > 1) == hidden


def test_what_a_stored_index_was_written_with_never_changes():
    """Or its vectors would no longer meet their queries. A new veil needs a new `build.LAYOUT` and fleet era."""
    assert Veil(Seal(b"k" * 32)).query(X, "factual", None)[:3] == pytest.approx(
        [0.0035964, 0.0195769, 0.1821193], abs=1e-6
    )


def nearest(store, name, vector, view=None):
    texts = {turn.id: text for text, turn in turns(store, name).items()}
    return [texts[found] for found in store.nearest(store.caller_named("default", name), "factual", vector, 9, view)]


def add_one_along_each_axis(store, name):
    for text, vector in (("x", X), ("y", Y), ("z", Z)):
        call = add_call(store, name, text, call_id=name + text)
        fuse(store, store.fusion.take(call), vector, context=-vector)


def finds_each(store, name):
    said = [nearest(store, name, vector)[0] for vector in (X, Y, Z)]
    return said == [nearest(store, name, -vector, "context")[0] for vector in (X, Y, Z)] == ["x", "y", "z"]


def test_moved_and_merged_calls_are_found_under_their_new_key(store):
    add_one_along_each_axis(store, "ada")
    moves = Moves(store.database, store.vault, store.callers)
    moves.move("default", "adax", "bo")
    moves.merge("default", "ada", "bo")
    for job in map(store.fusion.take, store.fusion.due([])):
        vector = job.entries[0].vectors[0]
        fuse(store, job, vector, context=-vector)
    assert finds_each(store, "bo")


def test_the_index_outlasts_a_rotation_of_the_master_key(tmp_path):
    with opened(tmp_path / "data") as store:
        add_one_along_each_axis(store, "ada")
        rotation.rotate_key_file(store.database, store.folder)
    before = builds_in(tmp_path / "data/index")
    with opened(tmp_path / "data") as store:
        assert finds_each(store, "ada")
    assert builds_in(tmp_path / "data/index") == before


def test_a_forgotten_callers_vectors_are_useless_at_once_even_with_the_master_key(tmp_path):
    with opened(tmp_path / "data") as store:
        add_one_along_each_axis(store, "ada")
        ada, ids = store.caller_named("default", "ada"), [turn.id for turn in turns(store, "ada").values()]
        store.erasure.forget("default", "ada")
        add_call(store, "ada", "back again")
        again = store.caller_named("default", "ada")
    left = in_the_files(tmp_path / "data/index", ids)[:, 0]
    then, now = (left @ Veil(caller.seal).query(X, "factual", None) for caller in (ada, again))
    assert sorted(then) == pytest.approx([0, 0, 1], abs=1e-4)
    assert now != pytest.approx(then, abs=0.01)
