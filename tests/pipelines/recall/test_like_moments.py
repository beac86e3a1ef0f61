from dataclasses import replace

import numpy as np
import pytest

from earmark_models.engram import VoiceManners
from earmark_pipelines.fusion import fuse, scenes
from earmark_pipelines.notes import Feedback
from earmark_pipelines.recall.like_moments import Delivery, like_moment
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import ENGRAM_DIMENSIONS, Entry
from tests.pipelines.lessons.talk import FIRST_CALL, call, mood_of

MODEL = VoiceManners()
HEATED = {"pitch": 4, "brightness": 5, "effort": 4, "emphasis": 2}
AGAIN = "My parcel is at the depot again."


@pytest.fixture(scope="module")
def entries(embedder):
    calls = [
        (("My parcel is sitting at the depot.", {"voice": HEATED, "stance": "stressed"}), "A: A van will bring it."),
        ("I'm worried about my parcel at the depot.", "A: It is insured in full."),
        (("The meter reading on my bill is high.", {"voice": HEATED, "stance": "stressed"}), "A: I have corrected it."),
    ]
    turns = [call(*lines, "Oh good, thank you.", week=week) for week, lines in enumerate(calls)]
    return [entry for said in turns for entry in fuse(scenes([*map(Entry, said)], said), embedder, MODEL)]


@pytest.fixture
def helped(embedder, entries):
    def found(text, delivery, nearest=None, entries=entries, notes=()):
        def two_nearest(engram):
            having = [entry for entry in entries if "engram" in entry.views]
            return [entry.record.id for entry in sorted(having, key=lambda e: -e.views["engram"] @ engram)[:2]]

        memory = WorkingSet()
        memory.update(entries, notes=notes)
        query = Query(text=text, vector=embedder.embed([text])[0], mood=mood_of(text), call_id="live")
        moment = like_moment(memory, query, delivery, MODEL, nearest or two_nearest)
        return moment and moment.text.rpartition(": ")[2]

    return found


def test_the_manner_chooses_between_moments_on_one_topic(helped):
    assert helped(AGAIN, Delivery(voice=HEATED)) == "A van will bring it"
    assert helped("I'm anxious about a parcel at the depot.", Delivery()) == "It is insured in full"


def test_another_topic_or_another_speaker_is_not_alike(helped):
    assert helped("What time does the pool open?", Delivery(voice=HEATED)) is None
    assert helped(AGAIN, Delivery("Ben", HEATED)) is None


def test_a_calm_turn_does_not_ask_the_index(helped):
    asked = []
    assert (helped(AGAIN, Delivery(voice={"pitch": 0.1}), asked.append), asked) == (None, [])


def test_the_index_proposes_and_is_done_without_when_it_is_down(helped):
    assert helped(AGAIN, Delivery(voice=HEATED), lambda engram: ["erased"]) is None
    assert helped(AGAIN, Delivery(voice=HEATED), lambda engram: None) == "A van will bring it"


def test_a_moment_with_an_engram_of_another_kind_is_judged_from_its_record(helped, entries):
    dense = np.full(ENGRAM_DIMENSIONS, 1 / 16, np.float32)
    older = [replace(entry, views={"engram": dense}) for entry in entries]
    assert helped(AGAIN, Delivery(voice=HEATED), lambda engram: [], older) == "A van will bring it"


def test_a_resolution_that_the_host_found_wrong_is_not_told(helped):
    wrong = {"at": FIRST_CALL, "about": ("0.1",), "memory_id": "resolution:0.1", "helped": False}
    notes = [Feedback(id=name, **wrong) for name in "ab"]
    assert helped(AGAIN, Delivery(voice=HEATED), notes=notes) is None
