"""The shipped model of manner, and the engrams that are made with it."""

import numpy as np
import pytest

from earmark_models.engram import VoiceManners
from earmark_pipelines.intake.noise import Noise
from earmark_pipelines.persona.engrams import MANNERS, engram_of, is_comparable, is_unsettled, manner_of
from earmark_pipelines.records import ENGRAM_DIMENSIONS, Mood

USUAL = {"pitch": 0.2, "brightness": -0.1, "pace": 0.1}
HEATED = {"pitch": 4, "brightness": 5, "effort": 4, "emphasis": 2}
LOW = {"pitch": -1.5, "brightness": -2, "melody": -1.5, "pace": -1.5, "breath": 2}
MODEL = VoiceManners()


@pytest.fixture
def engram(embedder):
    def made(text, voice=None, screen=None, noise=None):
        return engram_of(embedder.embed([text])[0], manner_of(None, voice, MODEL), screen, noise)

    return made


@pytest.mark.parametrize(
    ("mood", "voice", "manner", "unsettled"),
    [
        (None, None, "calm", False),
        (None, USUAL, "calm", False),
        (None, HEATED, "frustrated", True),
        (None, LOW, "sad", True),
        (Mood(feeling="thrilled"), HEATED, "happy", False),
        (Mood(feeling="scared"), USUAL, "worried", True),
        (Mood(feeling="embarrassed"), None, "sad", True),
        (Mood("confused"), None, "confused", True),
    ],
)
def test_words_and_voice_make_a_manner(mood, voice, manner, unsettled):
    found = manner_of(mood, voice, MODEL)
    assert (MANNERS[found.argmax()], is_unsettled(found)) == (manner, unsettled)


def test_a_breathy_voice_is_heard_as_lower():
    assert MODEL.chances(USUAL | {"breath": 3})["sad"] > 2 * MODEL.chances(USUAL)["sad"]


@pytest.mark.parametrize(
    "signals", [{}, {"voice": {}}, {"voice": HEATED, "screen": {"app": "Chat"}}, {"noise": Noise(50, 1e-5)}]
)
def test_any_mix_of_signals_gives_a_unit_vector_that_can_be_compared(engram, signals):
    vector = engram("Where is my refund?", **signals)
    assert (vector.shape, vector.dtype, is_comparable(vector)) == ((ENGRAM_DIMENSIONS,), np.float32, True)
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("width", [64, 768])
def test_any_embedding_model_will_do(width):
    assert engram_of(np.ones(width, np.float32), manner_of(None, None, MODEL), None).shape == (ENGRAM_DIMENSIONS,)


def test_an_engram_keeps_both_the_topic_and_the_manner(engram):
    live = engram("My refund has not arrived.", HEATED)
    alike = live @ engram("Where is the refund?", HEATED)
    assert alike > live @ engram("My refund has not arrived.", USUAL) + 0.05
    assert alike > live @ engram("Where is the dentist?", HEATED) + 0.1


def test_a_screens_title_stays_out(engram):
    screen = {"app": "Chat", "interaction": "viewing"}
    assert np.array_equal(engram("Yes.", USUAL, screen), engram("Yes.", USUAL, screen | {"title": "Divorce papers"}))
