"""The pitch of clean wideband speech, by two trackers with unlike methods. It stands in for a laryngograph."""

import numpy as np
import parselmouth

from earmark_models.sound.audio import RATE
from earmark_models.sound.pitch_candidates import HIGHEST_HZ, LOWEST_HZ
from earmark_models.sound.pitch_world import pyworld

EVERY_S = 0.008
AGREE_WITHIN = 0.05


def praat_and_dio(audio: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hz every `EVERY_S` from the start, and 0 where there is no voice."""
    world = pyworld()
    assert world, "pip install pyworld"
    rough, seconds = world.dio(audio, RATE, LOWEST_HZ, HIGHEST_HZ, frame_period=EVERY_S * 1000, speed=4)
    praat = parselmouth.Sound(audio, RATE).to_pitch_ac(EVERY_S, LOWEST_HZ, pitch_ceiling=HIGHEST_HZ)
    nearest = np.clip(np.rint((seconds - praat.t1) / EVERY_S).astype(int), 0, praat.n_frames - 1)
    return praat.selected_array["frequency"][nearest], world.stonemask(audio, rough, seconds, RATE)


def agreed_pitch(audio: np.ndarray) -> np.ndarray:
    """NaN where the two differ."""
    praat, dio = praat_and_dio(audio)
    return np.where(np.abs(praat - dio) <= AGREE_WITHIN * praat, (praat + dio) / 2, np.nan)
