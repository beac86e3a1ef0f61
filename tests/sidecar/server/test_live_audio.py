"""Audio through the real detector and the real recogniser."""

import jiwer
import numpy as np
import psutil
import pytest

from earmark_models.cache import default_cache_dir
from support.sidecar import SidecarProcess
from support.socket_call import live_call, open_socket, pcm_format, said, stored_texts
from support.speech import CLIPS, clip, silence, words

RATE = 8000
STORY = (CLIPS / "story.txt").read_text()


def spoken(*names, rate=RATE):
    return np.concatenate(
        [silence(0.3, rate), *(part for name in names for part in (clip(name, rate), silence(1.2, rate)))]
    )


def breathless_story(rate):
    """With its pauses cut out. Played at RATE, a higher `rate` is slower."""
    story = clip("story", rate)
    frames = story[: len(story) // 160 * 160].reshape(-1, 160)
    return frames[np.abs(frames).max(axis=1) > 150].ravel()


def hear(sidecar, caller, audio, chunk_bytes=16_000, rate=RATE):
    with live_call(sidecar, caller=caller, audio=pcm_format(rate)) as call:
        call.send_audio(audio, chunk_bytes)
        call.end()
    assert not call.of("error")
    return call


def test_the_second_call_is_primed_with_what_the_first_said(sidecar, caller):
    hear(sidecar, caller, spoken("pharmacy"))
    call = hear(sidecar, caller, spoken("which-pharmacy", rate=48_000), rate=48_000)
    assert "library" in call.ready["primer"]
    assert [event["stage"] for event in call.of("stage")][-4:] == ["listening", "speech_tail", "anticipation", "search"]
    primer, (turn,) = call.of("primer")[-1], call.of("turn")
    assert (primer["turn"], primer["complete"], words(primer["heard"])) == (1, True, "which pharmacy do i use")
    assert "library" in primer["text"]
    assert call.events.index(primer) < call.events.index(turn)
    assert 60 < turn["prosody"]["pitch_median_hz"] < 180
    assert 200 < turn["start_ms"] < 600


def test_memories_are_prefetched_before_the_caller_has_finished(sidecar, client, caller):
    client.remember(caller, said("My brother and I go skiing in the mountains every winter."), wait=True)
    audio = clip("story", RATE)
    with live_call(sidecar, caller=caller, audio=pcm_format(RATE)) as call:
        call.send_audio(audio[: 9 * RATE])
        assert "brother" in call.next("partial")["text"]
        call.send("get_primer", request_id="mid-turn")
        assert "skiing" in call.next("primer", request_id="mid-turn")["text"]


def test_any_chunk_size_gives_the_same_turns_and_a_short_word_is_one(sidecar, caller):
    audio = spoken("yes", "no")
    twenty_ms, *others = (
        [(turn["text"], turn["start_ms"], turn["end_ms"]) for turn in hear(sidecar, caller, audio, size).of("turn")]
        for size in (320, 592, 1, 48_000)
    )
    assert [words(text) for text, _, _ in twenty_ms] == ["yes", "no"]
    assert others == [twenty_ms] * 3


def test_silence_hiss_and_key_tones_are_no_words_and_no_memory(sidecar, client, caller):
    seconds = np.arange(4 * RATE) / RATE
    hiss = np.random.default_rng(0).normal(0, 1000, len(seconds))
    keys = 6000 * (np.sin(2 * np.pi * 697 * seconds) + np.sin(2 * np.pi * 1209 * seconds))
    audio = np.concatenate([0 * hiss, hiss, 0 * hiss, keys * (seconds % 0.5 < 0.2), keys * (seconds % 2 > 1.7)])
    call = hear(sidecar, caller, audio.astype(np.int16))
    assert not call.of("turn")
    assert not stored_texts(client, caller)


def test_three_minutes_without_a_pause_lose_and_double_no_words_in_flat_memory(sidecar, caller):
    # Each at its own speed, or the same three cuts would be tried again and again.
    tellings = [breathless_story(RATE + step * 100) for step in range(-5, 7)]
    hear(sidecar, caller, tellings[0])
    before = psutil.Process(sidecar.process.pid).memory_info().rss
    (turn,) = hear(sidecar, caller, np.concatenate(tellings)).of("turn")
    errors = jiwer.process_words(words(f"{STORY} " * len(tellings)), words(turn["text"]))
    cuts = 180 / 5.5
    assert errors.insertions < cuts / 4
    assert errors.deletions < cuts * 2 / 3  # Whisper itself skips up to a dozen of these words, by the CPU
    assert errors.wer < 0.08
    assert psutil.Process(sidecar.process.pid).memory_info().rss - before < 60 * 2**20


def test_a_turn_ends_when_the_host_just_stops_sending(sidecar, caller):
    with live_call(sidecar, caller=caller, audio=pcm_format(RATE)) as call:
        call.send_audio(clip("pharmacy", RATE))
        assert "pharmacy" in words(call.next("turn")["text"])


@pytest.mark.usefixtures("sidecar")  # which has fetched the models
def test_the_multilingual_model_stands_in_when_the_english_one_cannot_be_fetched(tmp_path, caller):
    models = tmp_path / "models"
    models.mkdir()
    for folder in default_cache_dir().glob("*--*"):
        if not folder.name.endswith(".en"):
            (models / folder.name).symlink_to(folder)
    cut_off = SidecarProcess(tmp_path, speech=True, EARMARK_MODEL_DIR=str(models), HF_HUB_OFFLINE="1")
    del cut_off.environment["EARMARK_SPEECH__MODEL"]
    with cut_off:
        (turn,) = hear(cut_off, caller, spoken("pharmacy")).of("turn")
    assert "library" in words(turn["text"])
    assert "Using the multilingual model" in cut_off.log.read_text()


def test_nothing_is_heard_during_a_pause(sidecar, client, caller):
    with live_call(sidecar, caller=caller, audio=pcm_format(RATE)) as call:
        call.send("pause")
        call.send_audio(spoken("pharmacy"))
        call.send("resume")
        call.send_audio(spoken("yes"))
        call.end()
    assert [words(text) for text in stored_texts(client, caller)] == ["yes"]


def test_a_language_that_the_model_lacks_is_refused(sidecar, caller):
    with open_socket(sidecar) as call:
        call.send("start", caller=caller, audio=pcm_format(RATE), language="xx")
        assert "'xx'" in call.next("error", code="bad_language")["message"]


@pytest.mark.parametrize("kind", ["pharmacy", None])
def test_host_transcripts_bypass_the_recogniser_and_audio_gives_prosody_alone(sidecar, caller, kind):
    with live_call(sidecar, caller=caller, audio=pcm_format(RATE), transcripts="host") as call:
        call.send_audio(spoken(kind) if kind else silence(1, RATE))
        call.say("Words that were never in the audio.")
    (turn,) = call.of("turn")
    assert not call.of("stage")
    assert (turn["prosody"]["pitch_median_hz"] is not None) == bool(kind)


def test_a_remembered_name_is_given_to_the_recogniser(sidecar, client, caller):
    def heard():
        return hear(sidecar, caller, spoken("name")).of("turn")[0]["text"]

    assert "Chivonne" not in heard()
    client.forget(caller)
    client.remember(caller, said("My daughter is called Chivonne."))
    assert "Chivonne" in heard()
