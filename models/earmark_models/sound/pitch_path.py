"""Pitch by autocorrelation, with the likeliest path through each step's candidates (the method of Boersma, 1993).

WORLD's DIO looks for the fundamental itself, which a phone line cuts off. The period survives in the harmonics.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark_models.sound.audio import RATE, Samples

STEP_MS = 16
LOWEST_HZ, HIGHEST_HZ = 60.0, 600.0
WINDOW_SAMPLES = 768  # about three of the longest periods
CANDIDATES = 5
VOICED_ABOVE = 0.32
BAND_HZ = 140, 800  # rumble and mains hum lie below, and above there is more hiss than harmonics
FLATTENING = 1.1  # 2 is plain autocorrelation, in which one strong harmonic can pass for the pitch
OCTAVE_BONUS = 0.02  # two periods match as well as one, so the higher pitch wins a tie
JUMP_COST, VOICING_COST = 0.5, 0.1  # for an octave, and for a start or a stop

_STEP = RATE * STEP_MS // 1000
_SIZE = 1280  # room for the window and the longest lag
_WINDOW = np.hanning(WINDOW_SAMPLES).astype(np.float32)
_SHORTEST, _LONGEST = int(RATE / HIGHEST_HZ), int(RATE / LOWEST_HZ)


def pitch_of(audio: Samples) -> np.ndarray:
    """Hz at the middle of each step, and 0 where there is no voice."""
    padded = np.pad(_filtered(audio), (WINDOW_SAMPLES - _STEP) // 2)
    windows = sliding_window_view(padded, WINDOW_SAMPLES)[::_STEP]
    return _best_path(*_candidates(_correlation(windows * _WINDOW) / _WINDOW_CORRELATION))


def _filtered(audio: Samples) -> np.ndarray:
    size = 1 << len(audio).bit_length()
    return np.fft.irfft(np.fft.rfft(audio, size) * _gain(size))[: len(audio)]


@cache
def _gain(size: int) -> np.ndarray:
    hz = np.fft.rfftfreq(size, 1 / RATE) + 1e-3
    return np.asarray(((1 + (BAND_HZ[0] / hz) ** 8) * (1 + (hz / BAND_HZ[1]) ** 4)) ** -0.5, np.float32)


def _correlation(windows: np.ndarray) -> np.ndarray:
    by_lag = np.fft.irfft(np.abs(np.fft.rfft(windows, _SIZE)) ** FLATTENING)[:, : _LONGEST + 2]
    return by_lag / (by_lag[:, :1] + 1e-12)


_WINDOW_CORRELATION = _correlation(_WINDOW[None])


def _candidates(correlation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    before, at, after = (correlation[:, _SHORTEST + shift : _LONGEST + 1 + shift] for shift in (-1, 0, 1))
    lags = np.arange(_SHORTEST, _LONGEST + 1)
    scores = np.where((at > before) & (at >= after), np.minimum(at, 1) + OCTAVE_BONUS * np.log2(_LONGEST / lags), -1)
    best = np.arange(len(at))[:, None], np.argpartition(-scores, CANDIDATES, axis=1)[:, :CANDIDATES]
    between = (after - before)[best] / (2 * np.maximum((2 * at - before - after)[best], 1e-9))
    return RATE / (lags[best[1]] + np.clip(between, -0.5, 0.5)), scores[best]


def _best_path(hz: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Viterbi. The last choice at each step is no voice."""
    octaves = np.log2(hz)
    costs = np.full((len(hz) - 1, CANDIDATES + 1, CANDIDATES + 1), VOICING_COST)
    costs[:, :-1, :-1] = JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])
    costs[:, -1, -1] = 0
    totals = np.pad(scores, ((0, 0), (0, 1)), constant_values=VOICED_ABOVE)
    for step, cost in enumerate(costs):
        totals[step + 1] += (totals[step] - cost).max(axis=1)
    came_from = (totals[:-1, None, :] - costs).argmax(axis=2)
    path = [int(totals[-1].argmax())]
    for choices in came_from[::-1].tolist():
        path.append(choices[path[-1]])
    return np.pad(hz, ((0, 0), (0, 1)))[np.arange(len(hz)), path[::-1]]
