"""Real speech, heard as a call would hear it. `data` holds `emodb`, `librispeech` and `harper_valley`."""

import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal

from earmark.engine.live.audio.voice_detector import VoiceDetector
from earmark.wire.live import AudioFormat
from earmark_models.sound.audio import FRAME_MS, RATE
from earmark_models.sound.voice_activity import Silero
from earmark_pipelines.persona.prosody import Prosody, against_usual, describe
from evals.shared.harper_valley import recorded_calls
from training import speech

MARGIN_MS = 250
WARM_UP_TURNS = 3
_silero = cache(Silero)
# Each line's sample rate, and what else it does to the sound.
LINES: dict[str, tuple[int, Callable[[np.ndarray], np.ndarray]]] = {
    "wideband": (RATE, lambda audio: audio),
    "8 kHz": (8000, lambda audio: audio),
    "noisy phone": (8000, lambda audio: speech.with_noise(speech.phone_band(audio), 20, np.random.default_rng(0))),
}


@dataclass
class Recording:
    corpus: str
    speaker: str
    text: str
    contour: np.ndarray
    emotion: str | None = None


def contour_of(path: Path, line: str) -> np.ndarray:
    rate, spoiled = LINES[line]
    detector = VoiceDetector(AudioFormat(encoding="pcm_s16le", sample_rate=rate), _silero(), 0)
    padded = np.pad(signal.resample_poly(spoiled(speech.audio_of(path)), rate, RATE), MARGIN_MS * rate // 1000)
    detector.hear((np.clip(padded, -1, 1) * 32767).astype("<i2").tobytes(), paused=False)
    return detector.contour(0, detector.now_ms)


def recorded(corpus: str, clips: Iterable[speech.Clip], line: str = "8 kHz") -> list[Recording]:
    return [Recording(corpus, clip.speaker, clip.text, contour_of(clip.path, line), clip.emotion) for clip in clips]


def as_calls(recordings: list[Recording], seed: int = 0) -> list[Recording]:
    """Each speaker's in a random order, after three neutral ones."""
    shuffled, ordered = random.Random(seed).sample(recordings, len(recordings)), []
    for speaker in sorted({recording.speaker for recording in recordings}):
        own = [recording for recording in shuffled if recording.speaker == speaker]
        first = [recording for recording in own if recording.emotion == "neutral"][:WARM_UP_TURNS]
        ordered += [*first, *(recording for recording in own if all(recording is not other for other in first))]
    return ordered


def harper_valley(data: Path, side: str) -> Iterator[Recording]:
    for path, turns in recorded_calls(data / "harper_valley", side):
        speaker = json.loads((data / f"harper_valley/metadata/{path.stem}.json").read_bytes())[side]["speaker_id"]
        contour = contour_of(path, "8 kHz")
        for turn in turns:
            within = (contour["end_ms"] > turn.start_ms) & (contour["end_ms"] <= turn.end_ms + 2 * MARGIN_MS)
            yield Recording(f"harper_valley {side}s", f"harper_valley {speaker}", turn.text, contour[within])


def all_recordings(data: Path) -> list[Recording]:
    return [
        *as_calls(recorded("emodb", speech.emodb_clips(data))),
        *recorded("librispeech", speech.librispeech_clips(data)),
        *harper_valley(data, "caller"),
        *harper_valley(data, "agent"),
    ]


def as_heard(recordings: list[Recording]) -> Iterator[tuple[Recording, Prosody, dict[str, float]]]:
    """Each with its prosody, and its voice against what that speaker had said before."""
    earlier: defaultdict[str, list[Prosody]] = defaultdict(list)
    for recording in recordings:
        prosody = describe(recording.contour, FRAME_MS, recording.text, earlier[recording.speaker])
        yield recording, prosody, against_usual(prosody, earlier[recording.speaker])
        earlier[recording.speaker].append(prosody)
