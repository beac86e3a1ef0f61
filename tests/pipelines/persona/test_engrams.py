"""The shipped engram weights, on sentences that they were not trained on."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from earmark_models.engram import OnnxEngrams
from earmark_pipelines.persona.engrams import decoded, engram_of, note_on
from earmark_pipelines.persona.stance import ELSEWHERE
from earmark_pipelines.records import ENGRAM_DIMENSIONS, Turn

APPROVAL = "Yes, go ahead with the refund."
STEADY = {"pace": 0.2, "rise": -0.1, "melody": 0.1, "pauses": -0.2}
HESITANT = STEADY | {"pace": -2.2, "rise": 1.6, "fillers": 1.4}
AWAY = {"screen": {"app": "Chat", "interaction": "viewing"}, "cues": (ELSEWHERE,)}
MODEL = OnnxEngrams()


def turn(text=APPROVAL, **fields):
    said_at = datetime(2026, 3, 3, 10, tzinfo=UTC)
    return Turn(id="t", call_id="c", turn_id="1", position=1, speaker="caller", text=text, said_at=said_at, **fields)


@pytest.fixture
def engram(embedder):
    return lambda turn: engram_of(turn, embedder.embed([turn.text])[0], MODEL)


@pytest.mark.parametrize("signals", [{}, {"voice": STEADY}, {"voice": {}}, AWAY, {"voice": HESITANT, **AWAY}])
def test_any_mix_of_signals_gives_a_unit_vector(engram, signals):
    vector = engram(turn(**signals))
    assert (vector.shape, vector.dtype) == ((ENGRAM_DIMENSIONS,), np.float32)
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("said", "stance"),
    [
        (turn(voice=STEADY), "confident"),
        (turn(voice=HESITANT), "hesitant"),
        (turn(voice=STEADY | {"pace": 2, "melody": -3}, **AWAY), "distracted"),
        (turn("The parcel never came.", voice=STEADY | {"pitch": 3.5, "brightness": 3, "loudness": 3}), "stressed"),
        (turn("The parcel came on Monday.", voice=STEADY), None),
        (turn(), None),
        (turn("Um, I guess so, maybe?"), None),
    ],
)
def test_an_engram_decodes_to_how_it_sounded(engram, said, stance):
    assert decoded(engram(said), MODEL) == stance


def test_an_engram_keeps_both_the_subject_and_the_voice(engram):
    stored = engram(turn(voice=HESITANT))
    assert stored @ engram(turn("What about my refund?")) > stored @ engram(turn("Where is the dentist?")) + 0.1
    other = "Okay, renew the policy."
    assert stored @ engram(turn(other, voice=HESITANT)) > stored @ engram(turn(other, voice=STEADY)) + 0.05


def test_a_screens_title_and_raw_prosody_stay_out(engram):
    plain = turn(voice=STEADY, screen=AWAY["screen"])
    fuller = replace(plain, screen=AWAY["screen"] | {"title": "Divorce papers"}, prosody={"pitch_median_hz": 210})
    assert np.array_equal(engram(plain), engram(fuller))


@pytest.mark.parametrize(
    ("text", "question", "sounded", "note"),
    [
        ("Yes.", "Shall I send the transfer now?", "hesitant", "about the transfer on 3 March; confirm first"),
        ("Okay, cancel it.", None, "distracted", 'saying "Okay, cancel it." on 3 March; come back to it later'),
        ("Sure.", "Shall I move it to the savings account?", "confident", 'when asked "Shall I move it to the savings'),
        ("My new card is still missing!", "What is the matter?", "stressed", "about their new card on 3 March"),
    ],
)
def test_notes(text, question, sounded, note):
    written = note_on(turn(text, question=question, sounded=sounded, voice=STEADY))
    assert written.startswith(f"sounded {sounded} {note}") and "proceed" not in written


def test_an_ordinary_turn_has_no_note():
    assert note_on(turn(stance="confident", voice=STEADY)) is None


def test_words_alone_have_no_note():
    assert note_on(turn(sounded="confident")) is None
