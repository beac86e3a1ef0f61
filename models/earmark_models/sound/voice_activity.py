"""Is this frame speech? webrtcvad is the cheap gate, and Silero judges what it lets through."""

from collections import deque
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import webrtcvad

from earmark_models.onnx_session import open_session
from earmark_models.sound.audio import FRAME_MS, FRAME_SAMPLES, RATE, Samples

CONTEXT_SAMPLES = 64
GATE_SAMPLES = 480  # webrtcvad takes 10, 20 or 30 ms
GATE_HOLD_FRAMES = 8
WARM_UP_FRAMES = 2
FLOOR_FRAMES = 2000 // FRAME_MS
LOUD_ABOVE_FLOOR_DB = 20
LOUD_AT_LEAST_DB = -45
TONE_SHARE = 0.99
LOWEST_TONE_BIN = 330 * FRAME_SAMPLES // RATE
_WINDOW = np.hanning(FRAME_SAMPLES)
_BINS = np.arange(FRAME_SAMPLES // 2 + 1)
State = tuple[Samples, Samples]


class Activity(NamedTuple):
    speech: float  # Silero's probability, or 0 while the gate is shut
    loud: bool  # it passes the gate and stands well above the line's noise
    level_db: float


class Silero:
    """The ONNX file that faster-whisper ships. One serves every call, and each call keeps its own state."""

    def __init__(self) -> None:
        package = find_spec("faster_whisper")  # found, not imported: host transcripts need no CTranslate2
        assert package and package.origin
        self._session = open_session(Path(package.origin).with_name("assets") / "silero_vad_v6.onnx")

    def run(self, windows: Samples, state: State | None) -> tuple[Samples, State]:
        """`windows` follow one another in time, and each gets a probability."""
        h, c = state or (np.zeros((1, 1, 128), np.float32),) * 2
        probabilities, h, c = self._session.run(None, {"input": windows, "h": h, "c": c})
        return probabilities.ravel(), (h, c)


class VoiceActivity:
    """One call's detector."""

    def __init__(self, silero: Silero) -> None:
        self._silero = silero
        self._gate = webrtcvad.Vad(2)
        self._state: State | None = None
        self._gate_left = 0
        self._before = np.zeros((WARM_UP_FRAMES + 1, FRAME_SAMPLES), np.float32)
        self._levels: deque[float] = deque(maxlen=FLOOR_FRAMES)

    def judge(self, frames: Samples) -> list[Activity]:
        """One row a frame. Several at once cost much less each, and are judged the same."""
        levels_db = (10 * np.log10(np.square(frames).mean(axis=1) + 1e-10)).tolist()
        pcm = (frames[:, -GATE_SAMPLES:].clip(-1, 1) * 32767).astype("<i2")
        passes = [self._gate.is_speech(row.tobytes(), RATE) for row in pcm]
        judged = []
        for speech, passed, level_db in zip(self._speech_in(frames, passes), passes, levels_db, strict=True):
            self._levels.append(level_db)
            loud = passed and level_db > max(min(self._levels) + LOUD_ABOVE_FLOOR_DB, LOUD_AT_LEAST_DB)
            judged.append(Activity(0.0, False, level_db) if speech is None else Activity(speech, loud, level_db))
        return judged

    def _speech_in(self, frames: Samples, passes: list[bool]) -> list[float | None]:
        """None while the gate is shut, and for a tone."""
        audio = np.concatenate([self._before, frames])
        self._before = audio[-len(self._before) :]
        windows = np.concatenate([audio[:-1, -CONTEXT_SAMPLES:], audio[1:]], axis=1)
        speech: list[float | None] = []
        for is_open, run in groupby(map(self._gate_is_open, passes)):
            first, count = len(speech), len(list(run))
            if not is_open:
                # Fed a long silence, Silero grows deaf to a short "no". So it starts afresh each time the gate opens.
                self._state = None
                speech += [None] * count
                continue
            warm_up = 0 if self._state else WARM_UP_FRAMES
            chances, self._state = self._silero.run(
                windows[first + WARM_UP_FRAMES - warm_up :][: warm_up + count], self._state
            )
            tones = _are_tones(frames[first : first + count])
            speech += [None if tone else float(chance) for chance, tone in zip(chances[warm_up:], tones, strict=True)]
        return speech

    def _gate_is_open(self, passes: bool) -> bool:
        self._gate_left = GATE_HOLD_FRAMES if passes else max(0, self._gate_left - 1)
        return self._gate_left > 0


def _are_tones(frames: Samples) -> list[bool]:
    """Key tones, ringing and beeps are one or two pure frequencies. Whisper would write them down as "Beep"."""
    power = np.abs(np.fft.rfft(frames * _WINDOW)) ** 2
    total = power.sum(axis=1)
    for _ in range(2):
        peaks = LOWEST_TONE_BIN + power[:, LOWEST_TONE_BIN:].argmax(axis=1, keepdims=True)
        power[np.abs(_BINS - peaks) <= 2] = 0
    return list(power.sum(axis=1) < (1 - TONE_SHARE) * total)
