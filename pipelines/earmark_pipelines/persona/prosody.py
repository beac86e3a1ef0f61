"""A turn's pitch and energy contour, summed up in a few numbers."""

import re
from collections.abc import Sequence

import numpy as np
import numpy.ma  # `np.median` would otherwise import it while the first caller waits

from earmark_pipelines.persona.baseline import Prosody, against_usual, arousal
from earmark_pipelines.persona.held_sounds import held_sounds

__all__ = ["FILLER", "Prosody", "against_usual", "describe"]

SHORTEST_PAUSE_MS = 150
FINAL_STRETCH_MS = 400
FEWEST_VOICED_STEPS, VOWEL_STEPS = 4, 6
OCTAVE_ERROR_SEMITONES = 11
VOICE_RANGE_DB = 40  # what is periodic further below the turn's loudest is hum, or someone else
DETECTOR_LAG_FRAMES = 4
SYLLABLE_MS, LAST_SYLLABLE_MS = 190, 220
BRISK = 1.15  # the tempo at which words are assumed said, to see whether they leave time for a filler
FILLER = re.compile(r"\b(?:u+m+|u+h+m*(?![- ](?:huh|oh)\b)|e+r+m*|e+h+|(?<!m-)h+m+)\b", re.IGNORECASE)
_SYLLABLE = re.compile(r"\d|[aeiouyáéíóúäöü]+", re.IGNORECASE)
_SILENT_E = re.compile(r"[aeiouy][b-df-hj-np-tv-z]e\b", re.IGNORECASE)


def describe(
    contour: np.ndarray, frame_ms: int, text: str, earlier: Sequence[Prosody], answer_delay_ms: int | None = None
) -> Prosody:
    """`earlier` is the same caller's previous turns, oldest first. What can't be measured is None."""
    contour = _speech_in(contour)
    prosody = {**_pitch(contour, frame_ms), **_energy(contour), **_timing(contour, frame_ms, text)}
    prosody["answer_delay_ms"] = answer_delay_ms
    prosody["arousal"] = arousal(prosody, earlier)
    return {name: None if value is None else round(value, 2) for name, value in prosody.items()}


def _speech_in(contour: np.ndarray) -> np.ndarray:
    """From the first speech to the last. The detector clips onsets and misses a faint voice, and pitch shows both."""
    if not len(contour):
        return contour
    reach = np.ones(2 * DETECTOR_LAG_FRAMES + 1)
    near = np.convolve(contour["speech"], reach)[DETECTOR_LAG_FRAMES:-DETECTOR_LAG_FRAMES] > 0
    power = (contour["low_power"] + contour["high_power"]) * (near if near.any() else 1)
    contour = contour.copy()
    contour["pitch_hz"][power <= power.max() / 10 ** (VOICE_RANGE_DB / 10)] = 0
    contour["speech"] |= (contour["pitch_hz"] > 0).any(axis=1)
    speech = np.flatnonzero(contour["speech"])
    return contour[speech[0] : speech[-1] + 1] if len(speech) else contour[:0]


def _pitch(contour: np.ndarray, frame_ms: int) -> Prosody:
    hz = contour["pitch_hz"].ravel().astype(float)
    voiced = np.flatnonzero(hz)
    if len(voiced) < FEWEST_VOICED_STEPS:
        return dict.fromkeys(("pitch_median_hz", "pitch_std_hz", "pitch_movement", "final_pitch_slope"))
    median = float(np.median(hz[voiced]))
    semitones = 12 * np.log2(hz[voiced] / median)
    plausible = np.abs(semitones) < OCTAVE_ERROR_SEMITONES
    if plausible.sum() >= FEWEST_VOICED_STEPS:
        voiced, semitones = voiced[plausible], semitones[plausible]
    at_ms = voiced * frame_ms / contour["pitch_hz"].shape[1]
    # Counted in voice and not by the clock, so that a stray step after a last consonant can't stand for the ending.
    final = slice(-FINAL_STRETCH_MS * contour["pitch_hz"].shape[1] // frame_ms, None)
    slope = _median_slope(at_ms[final] / 1000, semitones[final])
    # A last vowel that starts high and falls is an accent, though it ends above the one before it.
    vowels = np.split(np.arange(len(voiced)), np.flatnonzero(np.diff(voiced) > 2) + 1)
    last = next((vowel[final] for vowel in reversed(vowels) if len(vowel) >= VOWEL_STEPS), None)
    if slope > 0 and last is not None:
        slope = min(slope, _median_slope(at_ms[last] / 1000, semitones[last]))
    return {
        "pitch_median_hz": median,
        "pitch_std_hz": float(np.std(hz[voiced])),
        "pitch_movement": float(np.median(np.abs(np.diff(semitones)) / np.diff(at_ms / 1000))),
        "final_pitch_slope": slope,
    }


def _median_slope(x: np.ndarray, y: np.ndarray) -> float:
    """Over all pairs of points, since a voice often creaks on its last few."""
    first, second = np.triu_indices(len(x), 1)
    return float(np.median((y[second] - y[first]) / (x[second] - x[first])))


def _energy(contour: np.ndarray) -> Prosody:
    spoken = contour[contour["speech"]]
    if not len(spoken):
        return dict.fromkeys(
            ("intensity_db", "intensity_std_db", "vowel_std_db", "brightness_db", "tilt_db", "aperiodicity_db")
        )
    voiced = spoken[(spoken["pitch_hz"] > 0).any(axis=1)]
    vowels = voiced if len(voiced) else spoken
    stressed = vowels[vowels["level_db"] >= np.median(vowels["level_db"])]
    breath = vowels["aperiodicity_db"][np.isfinite(vowels["aperiodicity_db"])]
    return {
        "intensity_db": float(np.percentile(spoken["level_db"], 95)),
        "intensity_std_db": float(np.std(np.maximum(spoken["level_db"], -70))),
        "vowel_std_db": float(np.std(vowels["level_db"])),
        # Unlike loudness, the rest survive a line's gain control.
        "brightness_db": float(10 * np.log10((vowels["high_power"].sum() + 1e-9) / (vowels["low_power"].sum() + 1e-9))),
        "tilt_db": -float(stressed["timbre"][:, 0].mean()),
        "aperiodicity_db": float(breath.mean()) if len(breath) else None,
    }


def _timing(contour: np.ndarray, frame_ms: int, text: str) -> Prosody:
    words, written_fillers = FILLER.subn("", text)
    if not len(contour):
        unknown = ("duration_ms", "words_per_minute", "tempo", "pause_count", "pause_ms", "drawn_out")
        return {**dict.fromkeys(unknown), "fillers": written_fillers}
    gaps_ms = (np.diff(np.flatnonzero(contour["speech"])) - 1) * frame_ms
    pauses_ms = gaps_ms[gaps_ms >= SHORTEST_PAUSE_MS]
    duration_ms = len(contour) * frame_ms
    speaking_ms = duration_ms - int(pauses_ms.sum())
    # Words a minute make every short answer look slow, since any turn's last syllable is long.
    syllables = len(_SYLLABLE.findall(words)) - len(_SILENT_E.findall(words))
    typical_ms = LAST_SYLLABLE_MS + SYLLABLE_MS * syllables
    # Words in a script whose syllables are not counted here may explain all of the time.
    spare_ms = speaking_ms - typical_ms / BRISK if syllables else 0
    held = held_sounds(contour, spare_ms / frame_ms)
    unheard_ms = SYLLABLE_MS * max(0, written_fillers - len(held.filler_frames))
    words_ms = speaking_ms - sum(held.filler_frames) * frame_ms
    return {
        "duration_ms": duration_ms,
        "words_per_minute": len(text.split()) * 60_000 / duration_ms,
        "tempo": (typical_ms + unheard_ms) / words_ms if syllables and words_ms else None,
        "pause_count": len(pauses_ms),
        "pause_ms": int(pauses_ms.sum()),
        "fillers": max(written_fillers, len(held.filler_frames)),
        "drawn_out": held.drawn_out,
    }
