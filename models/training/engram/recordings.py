"""Real speech, heard as a call would hear it at 8 kHz. `data` holds `emodb`, `librispeech` and `harper_valley`.

Emo-DB is by Burkhardt and others (2005; CC0), and LibriSpeech by Panayotov and others (2015; CC BY 4.0).
"""

import csv
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from faster_whisper import decode_audio

from earmark.engine.live.audio.voice_detector import VoiceDetector
from earmark.wire.live import AudioFormat
from earmark_models.sound.audio import FRAME_MS
from earmark_models.sound.voice_activity import Silero
from earmark_pipelines.persona.prosody import Prosody, against_usual, describe
from evals.shared.harper_valley import recorded_calls

LINE_RATE = 8000
MARGIN_MS = 250
WARM_UP_TURNS = 3
EMODB_SENTENCES = {
    "a01": "Der Lappen liegt auf dem Eisschrank.",
    "a02": "Das will sie am Mittwoch abgeben.",
    "a04": "Heute abend könnte ich es ihm sagen.",
    "a05": "Das schwarze Stück Papier befindet sich da oben neben dem Holzstück.",
    "a07": "In sieben Stunden wird es soweit sein.",
    "b01": "Was sind denn das für Tüten, die da unter dem Tisch stehen?",
    "b02": "Sie haben es gerade hochgetragen und jetzt gehen sie wieder runter.",
    "b03": "An den Wochenenden bin ich jetzt immer nach Hause gefahren und habe Agnes besucht.",
    "b09": "Ich will das eben wegbringen und dann mit Karl was trinken gehen.",
    "b10": "Die wird auf dem Platz sein, wo wir sie immer hinlegen.",
}
_silero = cache(Silero)


@dataclass
class Recording:
    corpus: str
    speaker: str
    text: str
    contour: np.ndarray
    emotion: str | None = None


def contour_of(audio: np.ndarray) -> np.ndarray:
    """`audio` is float samples at `LINE_RATE`."""
    detector = VoiceDetector(AudioFormat(encoding="pcm_s16le", sample_rate=LINE_RATE), _silero(), 0)
    padded = np.pad(audio, MARGIN_MS * LINE_RATE // 1000)
    detector.hear((np.clip(padded, -1, 1) * 32767).astype("<i2").tobytes(), paused=False)
    return detector.contour(0, detector.now_ms)


def emodb(data: Path) -> Iterator[Recording]:
    """Shuffled, after three neutral clips from each actor."""
    rows = list(csv.DictReader((data / "emodb/labels.csv").read_text().splitlines()))
    random.Random(0).shuffle(rows)
    for speaker in sorted({row["speaker"] for row in rows}):
        own = [row for row in rows if row["speaker"] == speaker]
        first = [row for row in own if row["emotion"] == "neutral"][:WARM_UP_TURNS]
        for row in first + [row for row in own if row not in first]:
            contour = contour_of(decode_audio(str(data / "emodb/wav" / row["file"]), LINE_RATE))
            yield Recording("emodb", f"emodb {speaker}", EMODB_SENTENCES[row["sentence"]], contour, row["emotion"])


def librispeech(data: Path) -> Iterator[Recording]:
    for row in csv.DictReader((data / "librispeech/transcripts.csv").read_text().splitlines()):
        contour = contour_of(decode_audio(str(data / "librispeech/audio" / row["file"]), LINE_RATE))
        yield Recording("librispeech", f"librispeech {row['speaker']}", row["text"].capitalize(), contour)


def harper_valley(data: Path, side: str) -> Iterator[Recording]:
    for path, turns in recorded_calls(data / "harper_valley", side):
        speaker = json.loads((data / f"harper_valley/metadata/{path.stem}.json").read_bytes())[side]["speaker_id"]
        contour = contour_of(decode_audio(str(path), LINE_RATE))
        for turn in turns:
            within = (contour["end_ms"] > turn.start_ms) & (contour["end_ms"] <= turn.end_ms + 2 * MARGIN_MS)
            yield Recording(f"harper_valley {side}s", f"harper_valley {speaker}", turn.text, contour[within])


def all_recordings(data: Path) -> list[Recording]:
    return [*emodb(data), *librispeech(data), *harper_valley(data, "caller"), *harper_valley(data, "agent")]


def as_heard(recordings: list[Recording]) -> Iterator[tuple[Recording, Prosody, dict[str, float]]]:
    """Each with its prosody, and its voice against what that speaker had said before."""
    earlier: defaultdict[str, list[Prosody]] = defaultdict(list)
    for recording in recordings:
        prosody = describe(recording.contour, FRAME_MS, recording.text, earlier[recording.speaker])
        yield recording, prosody, against_usual(prosody, earlier[recording.speaker])
        earlier[recording.speaker].append(prosody)
