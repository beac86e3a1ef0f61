"""Pitch, energy and timbre, worked out in blocks while the caller speaks."""

from collections import deque
from types import ModuleType

import numpy as np

from earmark_models.sound.audio import FRAME_MS, FRAME_SAMPLES, RATE, Samples
from earmark_models.sound.pitch_candidates import STEP_MS
from earmark_models.sound.pitch_path import pitch_of
from earmark_models.sound.pitch_world import aperiodicity_db, pyworld, world_pitch

STEPS_PER_FRAME = FRAME_MS // STEP_MS
BLOCK_FRAMES = 32
MARGIN_FRAMES = 2  # pitch is unsure near the edges of a block
SILENT_DB, STEADY_WITHIN_DB = -70, 8
KEPT_FRAMES = 10 * 60_000 // FRAME_MS
FUNDAMENTAL_WITHIN_DB = 20  # of the strongest harmonic
WORTH_WORLD = 0.7  # the share of a block's voiced steps that must have their fundamental
SAME_FUNDAMENTAL = 0.03  # further from where it was seen, DIO has followed hum or slipped at the edge of a vowel
APERIODICITY_EVERY = 6  # voiced frames, since D4C is dear
_HZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / RATE)
# Both bands lie within what 8 kHz audio carries, so a caller's baseline holds from one sample rate to another.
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
        ("aperiodicity_db", "f4"),  # NaN in most frames, and in all that WORLD did not track
        ("level_db", "f4"),
        ("low_power", "f4"),
        ("high_power", "f4"),
        ("timbre", "f4", TIMBRE_NUMBERS),  # the spectrum's rough shape in dB, which stays put while a sound is held
    ]
)


class PitchTracker:
    """Holds about a second of audio. What it keeps for longer is a few numbers a frame."""

    def __init__(self, *, with_world: bool = True) -> None:
        self._world = pyworld() if with_world else None
        self._audio: list[Samples] = [np.zeros(FRAME_SAMPLES, np.float32)] * MARGIN_FRAMES
        self._waiting: list[tuple[int, bool, float]] = []
        self._blocks: deque[np.ndarray] = deque(maxlen=KEPT_FRAMES // BLOCK_FRAMES)

    def add(self, frame: Samples, end_ms: int, speech: bool, level_db: float) -> None:
        self._audio.append(frame)
        self._waiting.append((end_ms, speech, level_db))
        if len(self._waiting) == BLOCK_FRAMES + MARGIN_FRAMES:
            self._blocks.append(self._analyse(self._world)[:BLOCK_FRAMES])
            del self._audio[:BLOCK_FRAMES], self._waiting[:BLOCK_FRAMES]

    def contour(self, after_ms: int, until_ms: int) -> np.ndarray:
        """The frames that end in that span. Whatever came before it is let go."""
        while self._blocks and self._blocks[0]["end_ms"][-1] <= after_ms:
            self._blocks.popleft()
        rows = np.concatenate([*self._blocks, self._analyse(None)])  # a reply waits for this, so WORLD is left out
        return rows[(rows["end_ms"] > after_ms) & (rows["end_ms"] <= until_ms)]

    def _analyse(self, world: ModuleType | None) -> np.ndarray:
        rows = np.zeros(len(self._waiting), CONTOUR)
        rows["aperiodicity_db"] = np.nan
        if self._waiting:
            rows["end_ms"], rows["speech"], rows["level_db"] = zip(*self._waiting, strict=True)
        if _may_hold_a_voice(rows):
            power = np.abs(np.fft.rfft(np.stack(self._audio[MARGIN_FRAMES:]) * _WINDOW)) ** 2
            self._track(rows, power, world)
            rows["low_power"], rows["high_power"] = power[:, _LOW_BAND].sum(1), power[:, _HIGH_BAND].sum(1)
            bands = power @ _BANDS
            floor = bands.max(axis=1, keepdims=True) / 3000 + 1e-10  # keeps the line's noise out of the shape
            rows["timbre"] = 10 * np.log10(bands + floor) @ _COSINES * np.sqrt(2) / TIMBRE_BANDS
        return rows

    def _track(self, rows: np.ndarray, power: np.ndarray, world: ModuleType | None) -> None:
        """Only a tracker that needs no fundamental can say where to look for one, so Earmark's own goes first."""
        audio, margin = np.concatenate(self._audio), MARGIN_FRAMES * STEPS_PER_FRAME
        rows["pitch_hz"] = own = pitch_of(audio)[margin:].reshape(-1, STEPS_PER_FRAME)
        present = _has_fundamental(own, power)
        if not world or present.sum() <= WORTH_WORLD * np.count_nonzero(own):
            return
        hz = world_pitch(world, audio)
        found = hz[margin:].reshape(own.shape)
        taken = present & (np.abs(found - own) < SAME_FUNDAMENTAL * own)
        rows["pitch_hz"][taken] = found[taken]
        frames = np.flatnonzero(taken.all(axis=1))[APERIODICITY_EVERY // 2 :: APERIODICITY_EVERY]
        if len(frames):
            rows["aperiodicity_db"][frames] = aperiodicity_db(world, audio, hz, margin + frames * STEPS_PER_FRAME)


def _may_hold_a_voice(rows: np.ndarray) -> bool:
    """Most of a call is a line's steady noise. A voice that is too faint for the detector still rises out of it."""
    heard = np.maximum(rows["level_db"], SILENT_DB)
    return bool((heard > SILENT_DB).any() and (rows["speech"].any() or np.ptp(heard) > STEADY_WITHIN_DB))


def _has_fundamental(hz: np.ndarray, power: np.ndarray) -> np.ndarray:
    """For each step. The sample rate can't say, since a phone line may arrive at any."""
    at_pitch = np.take_along_axis(power, np.rint(hz / _HZ[1]).astype(int), axis=1)
    return np.asarray((hz > 0) & (at_pitch > power.max(axis=1)[:, None] / 10 ** (FUNDAMENTAL_WITHIN_DB / 10)))
