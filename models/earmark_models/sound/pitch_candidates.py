"""A few periods that each step of audio might have, and the evidence for each.

A phone line cuts off the fundamental. The period survives in the harmonics, and in how they beat together.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark_models.sound.audio import RATE, Samples

STEP_MS = 16
LOWEST_HZ, HIGHEST_HZ = 60.0, 600.0
CANDIDATES = 6
OCTAVE_BONUS = 0.03  # two periods match as well as one, so the higher pitch wins a tie
RIVALS = (1, 1 / 2, 1 / 3, 2 / 3, 3 / 2, 2)  # the periods that one is mistaken for, after itself
NEIGHBOURS = (-3, -1, 1, 3)  # steps

_THINNING = 4  # harmonics above 2 kHz add little, so the work is done at 4 kHz
_STEP = RATE // _THINNING * STEP_MS // 1000
_LONG, _SHORT = 3 * _STEP, 2 * _STEP  # three of the longest periods; and for a pitch that moves fast
_SIZE = 320  # room for the window and the longest lag
_SHORTEST, _LONGEST = int(RATE / HIGHEST_HZ), int(RATE / LOWEST_HZ)  # lags are in samples of the audio as it came
_LAGS = np.arange(_LONGEST * 3 // 2)
_SWAYED = [np.minimum(np.rint(_LAGS * by), _LAGS[-1]).astype(int) for by in (0.95, 0.975, 1, 1.025, 1.05)]
_BINS = np.arange(_SIZE // 2 + 1)
_HZ = _BINS * RATE / _THINNING / _SIZE + 1e-3
_COSINES = np.cos(2 * np.pi * np.outer(_HZ, _LAGS) / RATE).astype(np.float32)
_NEARBY = np.exp(-0.5 * ((_HZ[:, None] - _HZ) / 130) ** 2).astype(np.float32)


def candidates(audio: Samples) -> tuple[np.ndarray, np.ndarray]:
    """For each step and candidate: its Hz, and a row of evidence that does not depend on the audio's level."""
    wave, beating = _thinned(audio)
    spectrum = _spectra(wave, _LONG)
    low = _band(140, 800)  # rumble and mains hum lie below, and above there is more hiss than harmonics
    # Whitened, a harmonic that the line has all but removed counts as much as one in a formant.
    whitened = spectrum / (spectrum @ _NEARBY + spectrum.max(axis=1, keepdims=True) / 30 + 1e-12)
    views = np.stack(
        [
            _correlation(spectrum * low, _LONG),
            _correlation((whitened * _band(90, 1100)) ** 2, _LONG),
            _correlation(_spectra(beating, _LONG) * _band(70, 600), _LONG),
            _correlation(_spectra(wave, _SHORT) * low, _SHORT),
        ]
    )
    overall = views[:3].mean(axis=0)
    lags, between, heights = _peaks(overall)
    steps = np.arange(len(lags))[:, None]
    rivals = np.rint(lags[..., None] * RIVALS).astype(int)
    rivals[rivals >= len(_LAGS)] = 0
    level = np.log10((spectrum**2 @ low) + 1e-12)
    level = np.maximum(level - level.max(), -5)
    widened = np.maximum.reduce([overall[:, swayed] for swayed in _SWAYED])
    usual = np.average(widened, axis=0, weights=10 ** (level / 4))  # a voice keeps near its pitch of a moment ago
    near = [np.clip(steps + away, 0, len(lags) - 1) for away in NEIGHBOURS]
    shares = np.log10(np.add.reduceat(spectrum**2, [4, 20, 48, 88], axis=1) + 1e-12)
    of_step = np.column_stack([level, heights.max(axis=1), np.maximum(shares - shares.max(axis=1)[:, None], -4)])
    evidence = [
        *views[:, steps[..., None], rivals],
        usual[rivals],
        np.stack([*(widened[other, lags] for other in near), heights, np.log2(lags / 100)], axis=-1),
        np.repeat(of_step[:, None], CANDIDATES, axis=1),
    ]
    return RATE / (lags + between), np.concatenate(evidence, axis=-1, dtype=np.float32)


def _thinned(audio: Samples) -> tuple[np.ndarray, np.ndarray]:
    """The wave below 2 kHz, and the envelope of a phone line's band."""
    size = -(-(len(audio) + RATE // 20) // 2048) * 2048
    spectrum, thin = np.fft.rfft(audio, size), size // _THINNING
    wave = np.fft.irfft(spectrum[: thin // 2 + 1])
    beating = np.abs(np.fft.ifft(spectrum[250 * size // RATE : 3400 * size // RATE], thin))
    return wave[: len(audio) // _THINNING], beating[: len(audio) // _THINNING]


def _spectra(wave: np.ndarray, width: int) -> np.ndarray:
    windows = sliding_window_view(np.pad(wave, (width - _STEP) // 2), width)[::_STEP]
    return np.abs(np.fft.rfft((windows - windows.mean(axis=1, keepdims=True)) * _window(width), _SIZE))


def _correlation(spectra: np.ndarray, width: int) -> np.ndarray:
    """Of magnitudes and not powers, with which one strong harmonic can pass for the pitch."""
    by_lag = spectra @ _COSINES
    return np.asarray(by_lag / (by_lag[:, :1] + 1e-12) / _fading(width))


def _peaks(correlation: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The highest few: their lags, how far between two lags each lies, and their heights."""
    before, at, after = (correlation[:, _SHORTEST + shift : _LONGEST + 1 + shift] for shift in (-1, 0, 1))
    lags = _LAGS[_SHORTEST : _LONGEST + 1]
    heights = np.where((at > before) & (at >= after), at + OCTAVE_BONUS * np.log2(_LONGEST / lags), -1)
    best = np.arange(len(at))[:, None], np.argpartition(-heights, CANDIDATES, axis=1)[:, :CANDIDATES]
    between = (after[best] - before[best]) / (2 * np.maximum(2 * at[best] - before[best] - after[best], 1e-9))
    return lags[best[1]], np.clip(between, -0.5, 0.5), heights[best]


@cache
def _band(lowest_hz: float, highest_hz: float) -> np.ndarray:
    return np.asarray(((1 + (lowest_hz / _HZ) ** 8) * (1 + (_HZ / highest_hz) ** 4)) ** -0.5, np.float32)


@cache
def _window(width: int) -> np.ndarray:
    return np.hanning(width).astype(np.float32)


@cache
def _fading(width: int) -> np.ndarray:
    """What the window alone does to a correlation."""
    by_lag = np.abs(np.fft.rfft(_window(width), _SIZE)) @ (_COSINES * np.where(_BINS, 2, 1)[:, None])
    return np.asarray(np.maximum(by_lag / by_lag[0], 0.4), np.float32)
