"""Pitch, energy and timbre, worked out in blocks while the caller speaks."""

from collections import deque

import numpy as np

from earmark_models.sound.audio import FRAME_MS, FRAME_SAMPLES, RATE, Samples
from earmark_models.sound.pitch_path import STEP_MS, pitch_of

STEPS_PER_FRAME = FRAME_MS // STEP_MS
BLOCK_FRAMES = 32
MARGIN_FRAMES = 2  # pitch is unsure near the edges of a block
SILENT_DB = -70
KEPT_FRAMES = 10 * 60_000 // FRAME_MS
_HZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / RATE)
# Both bands lie within what a phone line carries, so a caller's baseline holds from one kind of line to another.
_LOW_BAND, _HIGH_BAND = (_HZ >= 80) & (_HZ < 500), (_HZ >= 500) & (_HZ < 3400)
_WINDOW = np.hanning(FRAME_SAMPLES)
TIMBRE_BANDS, TIMBRE_NUMBERS = 12, 5
_EDGES = np.geomspace(200 + 700, 3400 + 700, TIMBRE_BANDS + 2) - 700  # evenly spaced in mels
_BANDS = np.stack([np.interp(_HZ, _EDGES[band : band + 3], [0, 1, 0]) for band in range(TIMBRE_BANDS)], axis=1)
_COSINES = np.cos(np.pi * np.outer(np.arange(TIMBRE_BANDS) + 0.5, np.arange(1, TIMBRE_NUMBERS + 1)) / TIMBRE_BANDS)

# One row a frame.
CONTOUR = np.dtype(
    [
        ("end_ms", "i8"),
        ("speech", "?"),
        ("pitch_hz", "f4", STEPS_PER_FRAME),  # 0 where unvoiced
        ("level_db", "f4"),
        ("low_power", "f4"),
        ("high_power", "f4"),
        ("timbre", "f4", TIMBRE_NUMBERS),  # the spectrum's rough shape in dB, which stays put while a sound is held
    ]
)


class PitchTracker:
    """Holds about a second of audio. What it keeps for longer is a few numbers a frame."""

    def __init__(self) -> None:
        self._audio: list[Samples] = [np.zeros(FRAME_SAMPLES, np.float32)] * MARGIN_FRAMES
        self._waiting: list[tuple[int, bool, float]] = []
        self._blocks: deque[np.ndarray] = deque(maxlen=KEPT_FRAMES // BLOCK_FRAMES)

    def add(self, frame: Samples, end_ms: int, speech: bool, level_db: float) -> None:
        self._audio.append(frame)
        self._waiting.append((end_ms, speech, level_db))
        if len(self._waiting) == BLOCK_FRAMES + MARGIN_FRAMES:
            self._blocks.append(self._analyse()[:BLOCK_FRAMES])
            del self._audio[:BLOCK_FRAMES], self._waiting[:BLOCK_FRAMES]

    def contour(self, after_ms: int, until_ms: int) -> np.ndarray:
        """The frames that end in that span. Whatever came before it is let go."""
        while self._blocks and self._blocks[0]["end_ms"][-1] <= after_ms:
            self._blocks.popleft()
        rows = np.concatenate([*self._blocks, self._analyse()])
        return rows[(rows["end_ms"] > after_ms) & (rows["end_ms"] <= until_ms)]

    def _analyse(self) -> np.ndarray:
        rows = np.zeros(len(self._waiting), CONTOUR)
        if self._waiting:
            rows["end_ms"], rows["speech"], rows["level_db"] = zip(*self._waiting, strict=True)
        if (rows["level_db"] > SILENT_DB).any():
            rows["pitch_hz"] = pitch_of(np.concatenate(self._audio)).reshape(-1, STEPS_PER_FRAME)[MARGIN_FRAMES:]
            power = np.abs(np.fft.rfft(np.stack(self._audio[MARGIN_FRAMES:]) * _WINDOW)) ** 2
            rows["low_power"], rows["high_power"] = power[:, _LOW_BAND].sum(1), power[:, _HIGH_BAND].sum(1)
            bands = power @ _BANDS
            floor = bands.max(axis=1, keepdims=True) / 3000 + 1e-10  # keeps the line's noise out of the shape
            rows["timbre"] = 10 * np.log10(bands + floor) @ _COSINES * np.sqrt(2) / TIMBRE_BANDS
        return rows
