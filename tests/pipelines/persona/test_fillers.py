"""Fillers and drawn-out syllables, in synthetic speech."""

import numpy as np
import pytest

from earmark.engine.live.audio.voice_detector import VoiceDetector
from earmark.wire.live import AudioFormat
from earmark_models.sound.audio import FRAME_MS
from earmark_models.sound.voice_activity import Silero
from earmark_pipelines.persona.prosody import describe
from support.socket_call import pcm_format
from support.speech import CLIPS, clip, silence

RATE = 8000
APPROVAL = "Yes, go ahead with the transfer."


def heard(text, *sounds):
    detector = VoiceDetector(AudioFormat(**pcm_format(RATE)), Silero(), 0)
    detector.hear(np.concatenate([silence(0.3, RATE), *sounds, silence(0.3, RATE)]).tobytes(), paused=False)
    return describe(detector.contour(0, detector.now_ms), FRAME_MS, text, [])


def held_vowel(seconds):
    phase = 2 * np.pi * 110 * np.arange(int(seconds * RATE)) / RATE
    return (4000 * sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 20))).astype(np.int16)


@pytest.mark.parametrize("text", [APPROVAL, f"Uh, {APPROVAL}"])
def test_a_filler_counts_once_whether_or_not_the_transcript_has_it(text):
    assert heard(text, clip("approval-hesitant", RATE))["fillers"] == 1


def test_fluent_speech_has_none():
    prosody = heard((CLIPS / "story.txt").read_text(), clip("story", RATE))
    assert (prosody["fillers"], prosody["drawn_out"]) == (0, 0)


def test_a_held_word_is_drawn_out_and_no_filler():
    prosody = heard("No.", held_vowel(0.7))
    assert (prosody["fillers"], prosody["drawn_out"]) == (0, 1)


def test_a_filler_does_not_slow_the_words_after_it():
    plain = heard(APPROVAL, clip("approval-firm", RATE))
    filled = heard(APPROVAL, held_vowel(0.6), silence(0.3, RATE), clip("approval-firm", RATE))
    assert filled["fillers"] == 1
    assert filled["tempo"] == pytest.approx(plain["tempo"], rel=0.15)


@pytest.mark.parametrize(("text", "count"), [("Um, er, yes, hmm", 3), ("Uh-huh.", 0), ("Mm-hmm.", 0), ("Umbrella", 0)])
def test_written_fillers(text, count):
    assert heard(text)["fillers"] == count
