"""The text that the models are trained on. EARMARK_TEST_DATA names the folder of public corpora."""

import os
import random
import tomllib
from itertools import chain
from pathlib import Path

import pytest

from earmark_pipelines.factual.relations import built_in
from training.analyser.examples import KINDS
from training.analyser.labelled import labelled
from training.analyser.markup import phrasings
from training.overlap import Measured, checks_in

ROOT = Path(__file__).parents[3]
DATA = Path(os.environ.get("EARMARK_TEST_DATA", ROOT.parent / "shared/data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public corpora are not here")


@pytest.fixture(scope="module")
def measured():
    held_back = [example.turns[-1].text for _, example in labelled(DATA, held_back=True)]
    directives = chain(*tomllib.loads((ROOT / "evals/language/directives.toml").read_text()).values())
    return Measured([*held_back, *directives, *checks_in(DATA, DATA.parent.glob("acceptance/*.yaml"))])


def test_a_near_copy_is_noticed_and_a_like_sentence_is_not():
    measured = Measured(["Well. The crate of pears was left out in the rain all night."])
    assert measured.has_near_copy_of("the crate of pears was left out in the rain all day")
    assert not measured.has_near_copy_of("A crate of plums sat in the sun all day.")


def test_every_phrasing_is_well_formed_and_every_relation_is_taught():
    rng = random.Random(0)
    taught = {label.kind for phrasing in phrasings() for label in phrasing.example(rng).labels}
    assert set(built_in()) <= taught == set(KINDS)


@needs_data
def test_no_phrasing_copies_a_sentence_that_measures(measured):
    """A frame may fall on one by chance, and training then drops that draw."""
    rng = random.Random(0)

    def copies(phrasing):
        return all(measured.has_near_copy_of(phrasing.example(rng).turns[-1].text) for _ in range(20))

    assert [phrasing.text for phrasing in phrasings() if copies(phrasing)] == []


@needs_data
def test_no_mood_sentence_copies_a_sentence_that_measures(measured):
    lines = (ROOT / "models/training/mood/calls.txt").read_text().splitlines()
    assert [text for line in lines for text in line.split("|") if measured.has_near_copy_of(text)] == []


@needs_data
def test_no_conversation_is_both_trained_on_and_held_back():
    trained, held = ({key.rpartition(":")[0] for key, _ in labelled(DATA, held_back=back)} for back in (False, True))
    assert trained and held and trained.isdisjoint(held)
