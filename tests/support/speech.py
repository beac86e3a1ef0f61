"""Synthetic speech (Piper), at whatever rate a test needs."""

import re
from pathlib import Path

import av
import numpy as np

from earmark.cli.calls.playback import DEMO

FIRST_CALL, SECOND_CALL = DEMO / "synthetic-call-1.ogg", DEMO / "synthetic-call-2.ogg"
CLIPS = Path(__file__).parents[1] / "clips"


def pcm(path, rate):
    """Mono int16 samples."""
    resampler = av.AudioResampler("s16", "mono", rate)
    with av.open(str(path)) as file:
        frames = [frame for decoded in file.decode(audio=0) for frame in resampler.resample(decoded)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def clip(name, rate):
    return pcm(CLIPS / f"{name}.ogg", rate)


def silence(seconds, rate):
    return np.zeros(int(seconds * rate), np.int16)


def words(text):
    return " ".join(re.findall(r"[a-z]+", text.lower()))
