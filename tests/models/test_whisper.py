"""The real recogniser, alone."""

import re

import numpy as np
import pytest

from earmark_models.cache import default_cache_dir, whisper_folder, whisper_onnx_folder
from earmark_models.sound.audio import RATE
from earmark_models.sound.speech import Attempt, Utterance
from earmark_models.sound.whisper.decoding import Decoding
from earmark_models.sound.whisper.judging import cut_at_a_word, is_noise
from earmark_models.sound.whisper.on_gpu import GpuRecogniser
from earmark_models.sound.whisper.recogniser import WhisperRecogniser
from support.sidecar import SPEECH_MODEL
from support.speech import clip, words


@pytest.fixture(scope="module")
def recogniser():
    return WhisperRecogniser(whisper_onnx_folder(SPEECH_MODEL, default_cache_dir()))


@pytest.mark.parametrize(
    ("cut_at_s", "last_words"), [(7.125, "farm beside"), (7.75, "beside the river"), (8.0, "beside the river and")]
)
def test_a_sentence_that_was_cut_off_gets_no_invented_ending(recogniser, cut_at_s, last_words):
    audio = clip("story", RATE)[int((cut_at_s - 7) * RATE) : int(cut_at_s * RATE)].astype(np.float32) / 2**15
    text = recogniser.transcribe(Utterance(audio, "en", interrupted=True), Attempt()).text
    assert re.search(rf"{last_words}( \w+)?$", words(text))  # the cut may fall inside one more word


def test_time_never_runs_backwards(recogniser):
    vocabulary = recogniser._vocabulary
    at, [word] = vocabulary.first_time, vocabulary.encode("storm")
    chances = np.zeros(at + 1501, np.float32)
    chances[[at + 100, word]] = 0.7, 0.3
    assert vocabulary.choose(chances.copy(), [word]) == at + 100
    assert vocabulary.choose(chances, [word, at + 200, at + 200, word]) == word


def samples(name):
    return np.pad(clip(name, RATE).astype(np.float32) / 2**15, (RATE // 4, 0))


@pytest.fixture
def passes(monkeypatch):
    """Those of the decoder."""
    made, read = [], Decoding._read
    monkeypatch.setattr(Decoding, "_read", lambda *arguments: made.append(1) or read(*arguments))
    return made


def test_a_right_guess_saves_most_passes_and_a_wrong_one_is_not_believed(recogniser, passes):
    audio = samples("pharmacy")
    unaided = recogniser.transcribe(Utterance(audio, "en"), Attempt()).text
    assert "library" in unaided
    for guess, most_passes in [
        (unaided, len(passes) // 2),
        ("I have no allergies <|endoftext|> at all.", len(passes) + 2),
    ]:
        passes.clear()
        assert words(recogniser.transcribe(Utterance(audio, "en", guess=guess), Attempt()).text) == words(unaided)
        assert len(passes) <= most_passes


def test_a_stopped_attempt_gives_nothing_and_never_reaches_the_decoder(recogniser, passes):
    attempt = Attempt()
    attempt.stop()
    assert (recogniser.transcribe(Utterance(samples("pharmacy"), "en"), attempt), passes) == (None, [])


@pytest.mark.parametrize("doubtful", [False, True])
@pytest.mark.parametrize("word", ["no", "yes"])
def test_a_lone_word_is_heard(recogniser, word, doubtful):
    assert words(recogniser.transcribe(Utterance(samples(word), "en", doubtful), Attempt()).text) == word


def noises():
    seconds, hiss = np.arange(2 * RATE) / RATE, np.random.default_rng(0).normal(0, 0.1, 2 * RATE)
    phase = 2 * np.pi * np.cumsum(450 + 120 * np.sin(2 * np.pi * 1.3 * seconds)) / RATE
    wail = sum(np.sin(n * phase) / n for n in range(1, 7)) * 0.1
    return {"hiss": hiss, "wail": wail, "knocks": hiss * np.exp(-40 * (seconds % 0.3))}


@pytest.mark.parametrize("names", [(), ("Ada Byron", "Dunmore")])
@pytest.mark.parametrize("noise", noises())
def test_a_noise_that_passed_for_speech_gives_no_words(recogniser, noise, names):
    assert recogniser.transcribe(Utterance(noises()[noise].astype(np.float32), "en", names=names), Attempt()).text == ""


@pytest.mark.parametrize(
    ("text", "confidence", "doubtful", "caption", "noise"),
    [
        ("No, no, no.", 0.7, False, 0.6, True),
        ("No, no, no.", 0.7, False, 0.02, False),
        ("I'm allergic to penicillin.", 0.8, False, 0.7, False),  # after a cough
        ("That's the view.", 0.45, True, 0.02, True),
        ("Four.", 0.45, True, 0.02, False),
        ("...", 0.9, False, 0.0, True),
    ],
)
def test_a_sound_that_whisper_would_sooner_describe_is_noise(text, confidence, doubtful, caption, noise):
    assert is_noise(text, confidence, doubtful, lambda: caption) == noise


@pytest.mark.parametrize(
    ("text", "start", "kept"),
    [
        (" I take warfarin daily", " I take war", " I take "),
        (" I take warfarin daily", " I take", " I take"),
        ("我对青霉素过敏", "我对青霉\N{REPLACEMENT CHARACTER}", "我对青霉"),
    ],
)
def test_a_cut_leaves_no_half_word_and_keeps_a_script_without_spaces(text, start, kept):
    assert cut_at_a_word(text, start) == kept


def test_the_languages_are_those_of_the_tokenizer(recogniser):
    assert {"en", "es", "haw", "su"} <= recogniser.languages
    assert len(recogniser.languages) == 99


def test_the_gpus_recogniser_hears_too_when_run_on_the_cpu():
    recogniser = GpuRecogniser(whisper_folder(SPEECH_MODEL, default_cache_dir()), lanes=1, device="cpu")
    assert "library" in recogniser.transcribe(Utterance(samples("pharmacy"), "en"), Attempt()).text
