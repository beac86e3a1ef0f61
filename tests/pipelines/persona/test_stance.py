"""Stance and advice. The three approvals are synthetic: one Piper recording, reshaped."""

from typing import get_args

import numpy as np
import pytest

from earmark.engine.live.audio.voice_detector import VoiceDetector
from earmark.wire.live import AudioFormat
from earmark_models.sound.audio import FRAME_MS
from earmark_models.sound.voice_activity import Silero
from earmark_pipelines.persona.prosody import against_usual, describe
from earmark_pipelines.persona.stance import Reading, advice, is_approval, read_stance
from earmark_pipelines.records import Stance
from support.socket_call import live_call, pcm_format
from support.speech import clip, silence

OFFER, APPROVAL = "Shall I send the transfer?", "Yes, go ahead with the transfer."
EARLIER = {"pharmacy": "My pharmacy is the one next to the library.", "name": "I am calling about my daughter Shivon."}
BANK, CHAT = {"app": "Bank", "interaction": "viewing"}, {"app": "Chat", "interaction": "viewing", "title": "Secret"}
STEADY = {"pace": 0.0, "rise": 0.0, "melody": 0.0}
THREE_WAYS = pytest.mark.parametrize(
    ("way", "screen", "stance", "words"),
    [
        ("firm", BANK, "confident", ["Noticed in this approval (steady voice, no rise in pitch)."]),
        ("hesitant", BANK, "hesitant", ["confirm first", "slower than usual, rising pitch, filled pause"]),
        ("rushed", CHAT, "distracted", ["come back to it later", "another app, flat pitch, faster than usual"]),
    ],
)


def spoken(name, rate):
    return np.concatenate([silence(0.3, rate), clip(name, rate), silence(0.3, rate)])


def prosody_of(name, text, rate):
    detector = VoiceDetector(AudioFormat(**pcm_format(rate)), Silero(), 0)
    detector.hear(spoken(name, rate).tobytes(), paused=False)
    return describe(detector.contour(0, detector.now_ms), FRAME_MS, text, [])


@THREE_WAYS
@pytest.mark.parametrize(("rate", "earlier"), [(8000, {}), (8000, EARLIER), (16000, EARLIER)])
def test_one_approval_three_ways(way, screen, stance, words, rate, earlier):
    usual = [prosody_of(name, text, rate) for name, text in earlier.items()]
    reading = read_stance(APPROVAL, against_usual(prosody_of(f"approval-{way}", APPROVAL, rate), usual), screen, BANK)
    line = advice(reading, is_approval(APPROVAL, OFFER))
    assert reading.stance == stance
    assert all(phrase in line for phrase in words)
    assert len(line.split()) <= 20 and "Secret" not in line and stance not in line


@THREE_WAYS
def test_one_approval_three_ways_through_the_sidecar(sidecar, caller, way, screen, stance, words):
    with live_call(sidecar, caller=caller, audio=pcm_format(8000), transcripts="host") as call:
        call.send("screen", **BANK)
        call.send_audio(spoken("pharmacy", 8000))
        assert "Noticed" not in call.say(EARLIER["pharmacy"])["text"]
        call.send("transcript", speaker="agent", text=OFFER, final=True)
        call.send("screen", **screen)
        call.send_audio(spoken(f"approval-{way}", 8000))
        primer = call.say(APPROVAL)
    assert all(phrase in primer["text"] for phrase in words)
    assert call.of("turn")[-1]["stance"] == stance


@pytest.mark.parametrize("stance", get_args(Stance))
@pytest.mark.parametrize("approval", [True, False])
def test_a_guess_may_ask_for_more_care_and_never_for_less(stance, approval):
    line = advice(Reading(stance, ("one", "two", "three")), approval) or ""
    cautions = (": confirm first.", ": come back to it later.") if approval and stance != "confident" else ("", ".")
    assert line.partition("(one, two, three)")[2] in cautions


def test_words_alone_give_no_stance():
    assert read_stance("Um, I guess so, maybe?", None, None, None) == Reading(None, ())


@pytest.mark.parametrize("cue", [{"pace": -6}, {"rise": 6}, {"fillers": 6}, {"delay": 6}, {"pitch": 6}])
def test_one_cue_is_never_enough(cue):
    assert read_stance(APPROVAL, STEADY | cue, BANK, BANK).stance is None


def test_a_firm_voice_with_the_screen_elsewhere_is_left_unjudged():
    assert read_stance(APPROVAL, STEADY, CHAT | {"interaction": "editing"}, BANK).stance is None


def test_a_quick_level_yes_is_not_distracted():
    assert read_stance("Yes.", STEADY | {"pace": 2, "melody": -3}, None, None).stance == "confident"


def test_a_question_may_rise():
    voice = STEADY | {"rise": 3, "pace": -2}
    assert read_stance("Can I pay by card?", voice, None, None).stance is None
    assert read_stance("Yes?", voice, None, None).stance == "hesitant"


def test_a_turn_that_approves_nothing_gets_a_line_only_when_notable():
    def line(**voice):
        return advice(read_stance("It was on Monday.", STEADY | voice, None, None), approval=False)

    assert line() is None
    assert line(pace=-2, rise=2) is None
    assert line(pitch=3, loudness=3) == "Noticed in this turn (higher pitch than usual, louder than usual)."


@pytest.mark.parametrize(
    ("text", "stance"),
    [
        ("I'm so excited about the new flat!", None),
        ("That's wonderful, thank you!", None),
        ("Thanks for nothing!", "stressed"),
        ("Thank you, but I'm furious.", "stressed"),
    ],
)
def test_loud_delight_is_not_stress(text, stance):
    assert read_stance(text, STEADY | {"pitch": 3, "loudness": 3}, None, None).stance == stance


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Yes.", OFFER),
        ("Um... yes?", "Would you like me to cancel it?"),
        ("I guess so.", "Do you want the Tuesday slot?"),
        ("Okay.", "That's forty pounds, is that all right?"),
        ("Sure, why not.", "How about Friday?"),
        ("Uh-huh.", "Can I book that for you?"),
        ("Yes, that\N{RIGHT SINGLE QUOTATION MARK}s fine.", None),
        ("Okay, book it.", None),
        ("Yes, transfer the money.", None),
        ("I approve the payment.", None),
        ("Sí, adelante.", "¿Quiere que haga la transferencia?"),
    ],
)
def test_approvals(text, question):
    assert is_approval(text, question)


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Yes.", "Do you smoke?"),
        ("Okay.", None),
        ("Yeah, my card was stolen.", None),
        ("No, don't go ahead.", OFFER),
        ("Yes, but not today.", OFFER),
        ("Wait, how much is it?", OFFER),
        ("Should I go ahead and pay it?", None),
        ("Yes, it's Maria.", "Can I take your name?"),
        ("Sure, it's 12 Mill Road.", "Can you confirm your address?"),
        ("Okay, the blue one.", "Which would you like?"),
        ("I always pay it on Fridays.", None),
        ("", OFFER),
    ],
)
def test_not_approvals(text, question):
    assert not is_approval(text, question)
