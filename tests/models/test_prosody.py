"""Prosody of sounds whose pitch and pauses are known by construction."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark_models.sound.audio import FRAME_MS, FRAME_SAMPLES, RATE
from earmark_models.sound.pitch import PitchTracker
from earmark_models.sound.pitch_world import pyworld
from earmark_pipelines.persona.prosody import against_usual, describe


def vowel(seconds, start_hz, end_hz=None, rolloff=2.0):
    phase = 2 * np.pi * np.cumsum(np.geomspace(start_hz, end_hz or start_hz, int(seconds * RATE))) / RATE
    return 0.2 * sum(np.sin(harmonic * phase) / harmonic**rolloff for harmonic in range(1, 12))


def prosody_of(*sounds, text="one two three four", earlier=(), with_world=True):
    tracker, audio = PitchTracker(with_world=with_world), np.concatenate(sounds).astype(np.float32)
    for number, frame in enumerate(audio[: len(audio) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES), 1):
        level_db = 10 * np.log10(np.mean(frame**2) + 1e-10)
        tracker.add(frame, number * FRAME_MS, level_db > -50, level_db)
    return describe(tracker.contour(0, 10**6), FRAME_MS, text, list(earlier))


@pytest.mark.parametrize("hz", [85, 140, 260])
def test_pitch_and_rate(hz):
    prosody = prosody_of(np.zeros(RATE), vowel(2, hz), np.zeros(RATE))
    assert prosody["pitch_median_hz"] == pytest.approx(hz, rel=0.01)
    assert prosody["pitch_std_hz"] < 0.03 * hz
    assert prosody["words_per_minute"] == pytest.approx(120, rel=0.05)


def test_the_final_slope_is_in_semitones_a_second():
    assert prosody_of(vowel(1, 120), vowel(1, 120, 180))["final_pitch_slope"] == pytest.approx(7, abs=0.5)
    assert prosody_of(vowel(1, 180), vowel(1, 180, 120))["final_pitch_slope"] == pytest.approx(-7, abs=0.5)


def test_a_last_vowel_that_starts_high_and_falls_is_no_rise():
    assert prosody_of(vowel(1, 110), np.zeros(RATE // 8), vowel(0.2, 150, 130))["final_pitch_slope"] < 0


def test_pauses_within_the_turn_are_counted():
    gap = np.zeros(RATE // 2)
    prosody = prosody_of(gap, vowel(1, 120), gap, vowel(1, 120), gap, vowel(1, 120), gap, text="um, well, uh, yes")
    assert (prosody["pause_count"], prosody["fillers"]) == (2, 2)
    assert prosody["pause_ms"] == pytest.approx(1000, abs=130)


def test_arousal_is_judged_against_the_callers_own_voice():
    low_voice, high_voice = ([prosody_of(vowel(1, hz))] * 3 for hz in (110, 220))
    assert prosody_of(vowel(1, 220), earlier=high_voice)["arousal"] == pytest.approx(0, abs=0.05)
    assert prosody_of(vowel(1, 170, rolloff=1), earlier=low_voice)["arousal"] > 1


def test_what_cannot_be_measured_is_none():
    assert {value for name, value in prosody_of(np.zeros(RATE)).items() if name != "fillers"} == {None}


def filtered(audio, lowest_hz, highest_hz):
    hz = np.fft.rfftfreq(len(audio), 1 / RATE)
    return np.fft.irfft(np.fft.rfft(audio) * ((hz >= lowest_hz) & (hz <= highest_hz)), len(audio))


def speechlike(hz, formants=(600, 1200, 2500), seconds=1.5, sway=2.0):
    """Harmonics through resonances. The pitch sways by that many semitones about `hz`, which is its median."""
    at = np.arange(int(seconds * RATE)) / RATE
    pitch = hz * 2 ** (sway * np.sin(2 * np.pi * 2 * at / seconds) / 12)
    phase, audio = 2 * np.pi * np.cumsum(pitch) / RATE, 0
    for harmonic in range(1, int(3800 / hz)):
        gain = sum(1 / np.hypot(1, (harmonic * pitch - formant) / 60) for formant in formants)
        audio = audio + gain * np.sin(harmonic * phase) / harmonic
    return 0.05 * audio / audio.std()


LINES = {
    "clean": lambda audio: audio,
    "no fundamental": lambda audio: filtered(audio, 300, 3400),
    "noisy": lambda audio: audio + np.random.default_rng(0).normal(0, 0.016, len(audio)),
    "too faint for the detector": lambda audio: np.pad(audio / 40, RATE // 4),
    "mains hum": lambda audio: audio + 0.02 * np.sin(2 * np.pi * 60 * np.arange(len(audio)) / RATE),
}


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("hz", [72, 100, 150, 220, 300, 420])
def test_median_pitch_holds_from_a_bass_to_a_child_on_any_line(hz, line):
    audio = LINES[line](speechlike(hz))
    for with_world in (False, True):
        assert prosody_of(audio, with_world=with_world)["pitch_median_hz"] == pytest.approx(hz, rel=0.03)


needs_pyworld = pytest.mark.skipif(not pyworld(), reason="pyworld is not installed: pip install '.[world]'")


@needs_pyworld
def test_world_tracks_only_where_the_audio_has_its_fundamental():
    voice = vowel(2, 120, rolloff=1)
    assert prosody_of(voice)["aperiodicity_db"] is not None
    assert prosody_of(filtered(voice, 300, 3400))["aperiodicity_db"] is None
    assert prosody_of(voice, with_world=False)["aperiodicity_db"] is None


@needs_pyworld
def test_breath_raises_aperiodicity():
    voice = vowel(2, 120) + speechlike(120, seconds=2, sway=0)
    breath = filtered(np.random.default_rng(0).normal(0, 0.05, len(voice)), 1500, 5000)
    assert prosody_of(voice + breath)["aperiodicity_db"] > prosody_of(voice)["aperiodicity_db"] + 3


@needs_pyworld
def test_pyworld_loads_without_pkg_resources():
    without = "import sys; sys.modules['pkg_resources'] = None"
    loading = "from earmark_models.sound.pitch_world import pyworld; pyworld().dio"
    assert subprocess.run([sys.executable, "-c", f"{without}; {loading}"]).returncode == 0


@pytest.mark.parametrize("frames", range(1, 8))
def test_the_shortest_sounds_have_their_pitch_or_none(frames):
    assert prosody_of(vowel(frames * FRAME_MS / 1000, 150))["pitch_median_hz"] in (None, pytest.approx(150, rel=0.1))


def test_noise_has_no_pitch_and_still_has_an_arousal():
    prosody = prosody_of(np.random.default_rng(0).normal(0, 0.05, RATE))
    assert (prosody["pitch_median_hz"], prosody["arousal"]) == (None, 0)


def test_a_louder_voice_is_more_aroused():
    earlier = [prosody_of(vowel(1, 120) / 4)] * 3
    assert prosody_of(vowel(1, 120), earlier=earlier)["arousal"] > 1


def test_the_answer_delay_is_passed_through():
    assert describe(PitchTracker().contour(0, 0), FRAME_MS, "Yes.", [], 1800)["answer_delay_ms"] == 1800


def test_a_first_turn_is_judged_against_the_prior_and_later_ones_against_the_caller():
    slow = {"words_per_minute": 100, "pitch_median_hz": 200}
    first = against_usual(slow, [])
    assert first["pace"] < -2 and "pitch" not in first
    assert against_usual(slow, [slow] * 50) == pytest.approx({"pace": 0, "pitch": 0}, abs=0.15)


def test_absolute_pitch_stays_out_of_the_voice():
    low, high = (
        against_usual(
            {"pitch_median_hz": 1.2 * hz, "pitch_std_hz": hz / 10},
            [{"pitch_median_hz": hz, "pitch_std_hz": hz / 8}] * 3,
        )
        for hz in (100, 240)
    )
    assert low == high and low["pitch"] > 1


def test_a_gentler_fall_is_no_rise():
    assert against_usual({"final_pitch_slope": -5}, [{"final_pitch_slope": -30}] * 20)["rise"] <= 0


HOSTS_PROSODY = st.dictionaries(st.sampled_from(list(prosody_of(vowel(1, 120)))), st.none() | st.floats())


@given(HOSTS_PROSODY, st.lists(HOSTS_PROSODY, max_size=4))
@settings(deadline=None)
def test_any_prosody_from_a_host_gives_a_bounded_voice(prosody, earlier):
    assert all(abs(value) <= 6 for value in against_usual(prosody, earlier).values())
