"""A turn's prosody against the same caller's usual. A host may supply prosody, so any field may be missing or odd."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

Prosody = dict[str, float | None]

BASELINE_TURNS = 100
PRIOR_TURNS = 2  # what the prior counts for; where there is none, how many turns make a usual
CALM_PERCENTILE = 35  # people get worked up more often than they get subdued, so their usual is below the median
FURTHEST = 6.0
TYPICAL_WORDS_PER_MINUTE, TYPICAL_TURN_MS = 170, 4000


class Norm(NamedTuple):
    prior: float | None  # None where voices and lines differ so much that only the caller's own turns will do
    step: float  # about how much one speaker's ordinary turns differ


NORMS = {
    "pitch": Norm(None, 2.0),  # semitones
    "loudness": Norm(None, 4.0),  # dB
    "brightness": Norm(None, 4.0),  # dB
    "effort": Norm(None, 1.5),  # dB of tilt
    "emphasis": Norm(None, 1.3),  # dB between vowels
    "breath": Norm(None, 1.8),  # dB of aperiodicity
    "movement": Norm(None, 7.0),  # semitones a second
    "melody": Norm(1.3, 0.6),  # log2 of the pitch's spread in semitones
    "rise": Norm(-3.0, 8.0),  # semitones a second
    "pace": Norm(0.0, 0.3),  # log2 of the tempo
    "pauses": Norm(0.05, 0.1),  # share of the turn
    "fillers": Norm(0.0, 0.7),
    "drawn_out": Norm(0.0, 0.7),
    "delay": Norm(700.0, 700.0),  # ms
}
# Not fitted: a fit to one corpus of actors would lean on pitch, which distress raises too, and drop loudness, which
# that corpus levels. Each cue also moves with the words and the line, so several share the weight.
AROUSAL_WEIGHTS = {
    "loudness": 0.38,
    "brightness": 0.16,
    "effort": 0.14,
    "pitch": 0.11,
    "emphasis": 0.08,
    "movement": 0.07,
    "breath": -0.06,
}
_AS_GIVEN = {
    "loudness": "intensity_db",
    "brightness": "brightness_db",
    "effort": "tilt_db",
    "emphasis": "vowel_std_db",
    "breath": "aperiodicity_db",
    "movement": "pitch_movement",
    "fillers": "fillers",
    "drawn_out": "drawn_out",
    "delay": "answer_delay_ms",
}


def against_usual(prosody: Prosody, earlier: Sequence[Prosody]) -> dict[str, float]:
    """Each of `NORMS` in steps from the caller's usual. What was not measured, or has no usual yet, is left out."""
    history = [_measures(turn) for turn in earlier[-BASELINE_TURNS:]]
    voice = {}
    for name, value in _measures(prosody).items():
        prior, step = NORMS[name]
        seen = [turn[name] for turn in history if name in turn]
        if prior is not None:
            usual = prior + (median(seen or [prior]) - prior) * len(seen) / (len(seen) + PRIOR_TURNS)
        elif len(seen) >= PRIOR_TURNS:
            usual = _calm(seen)
        else:
            continue
        voice[name] = round(_within((value - usual) / step, -FURTHEST, FURTHEST), 2)
    return voice


def arousal(prosody: Prosody, earlier: Sequence[Prosody]) -> float | None:
    now = _measures(prosody)
    # The turn counts towards its own baseline, so a caller's very first is 0.
    history = [*map(_measures, earlier[-BASELINE_TURNS:]), now]
    parts = [
        weight * (now[name] - _calm([turn[name] for turn in history if name in turn])) / NORMS[name].step
        for name, weight in AROUSAL_WEIGHTS.items()
        if name in now
    ]
    return sum(parts) if parts else None


def _calm(values: list[float]) -> float:
    ordered, (below, beyond) = sorted(values), divmod((len(values) - 1) * CALM_PERCENTILE, 100)
    return ordered[below] + (ordered[below + 1] - ordered[below]) * beyond / 100 if beyond else ordered[below]


def _within(value: float, lowest: float, highest: float) -> float:
    return max(lowest, min(highest, value))


def _measures(prosody: Prosody) -> dict[str, float]:
    given = {name: value for name, value in prosody.items() if value is not None and abs(value) < 1e9}
    measures = {name: given[source] for name, source in _AS_GIVEN.items() if source in given}
    if (hz := given.get("pitch_median_hz", 0)) > 0:
        measures["pitch"] = 12 * math.log2(hz)
        if (spread := given.get("pitch_std_hz", -1)) >= 0:
            measures["melody"] = math.log2(_within(12 * math.log2(1 + spread / hz), 0.25, 12))
    if "final_pitch_slope" in given:
        # All falls count alike, so that a gentler fall than usual is never taken for a rise.
        measures["rise"] = _within(given["final_pitch_slope"], -4, 30)
    if (tempo := given.get("tempo", given.get("words_per_minute", 0) / TYPICAL_WORDS_PER_MINUTE)) > 0:
        measures["pace"] = math.log2(tempo)
    if "pause_ms" in given:
        measures["pauses"] = given["pause_ms"] / max(given.get("duration_ms", TYPICAL_TURN_MS), 1)
    return measures
