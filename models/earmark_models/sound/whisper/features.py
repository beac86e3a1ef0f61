"""Whisper's view of a sound: a logarithmic mel spectrogram, two columns to each of the encoder's positions."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark_models.sound.audio import Samples

SAMPLES_PER_POSITION = 320
FULL_POSITIONS = 1500
NEVER = -1e4  # added to an attention score
_FFT, _HOP, _DECADES = 400, 160, 8
_TAPER = np.hanning(_FFT + 1)[:-1].astype(np.float32)


def log_mel(audio: Samples, positions: int, filters: Samples) -> Samples:
    """Of the audio, and then silence until it fills that many positions."""
    window = np.zeros(positions * SAMPLES_PER_POSITION, np.float32)
    window[: len(audio)] = audio[: len(window)]
    frames = sliding_window_view(np.pad(window, _FFT // 2, "reflect"), _FFT)[:-1:_HOP]
    levels = np.log10(np.maximum(filters @ np.square(np.abs(np.fft.rfft(frames * _TAPER))).T, 1e-10))
    return np.ascontiguousarray((np.maximum(levels, levels.max() - _DECADES) + 4) / 4, np.float32)
