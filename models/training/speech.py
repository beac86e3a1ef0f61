"""Recorded speech that may train weights, which of its speakers are held out, and the lines that it is heard down.

Emo-DB is by Burkhardt and others (2005; CC0), and LibriSpeech by Panayotov and others (2015; CC BY 4.0).
"""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import signal

from earmark_models.sound.audio import RATE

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


class Clip(NamedTuple):
    path: Path
    speaker: str
    text: str
    emotion: str | None = None  # as at least 16 of 20 listeners heard it


def emodb_clips(data: Path) -> list[Clip]:
    return [
        Clip(data / "emodb/wav" / row["file"], row["speaker"], EMODB_SENTENCES[row["sentence"]], row["emotion"])
        for row in _rows(data / "emodb/labels.csv")
    ]


def librispeech_clips(data: Path) -> list[Clip]:
    rows = _rows(data / "librispeech/transcripts.csv")
    return [Clip(data / "librispeech/audio" / row["file"], row["speaker"], row["text"].capitalize()) for row in rows]


def split(clips: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """One corpus's clips to train on, and those of every third speaker."""
    held_out = sorted({clip.speaker for clip in clips})[1::3]
    return [c for c in clips if c.speaker not in held_out], [c for c in clips if c.speaker in held_out]


def audio_of(path: Path) -> np.ndarray:
    audio, rate = soundfile.read(path, always_2d=True)
    return signal.resample_poly(audio.mean(axis=1), RATE, rate)


def filtered(audio: np.ndarray, hz: float | list[float], kind: str, order: int) -> np.ndarray:
    return signal.sosfilt(signal.butter(order, hz, kind, fs=RATE, output="sos"), audio)


def phone_band(audio: np.ndarray) -> np.ndarray:
    return filtered(audio, [300, 3400], "bandpass", 6)


def with_noise(audio: np.ndarray, below_db: float, rng: np.random.Generator) -> np.ndarray:
    return audio + rng.normal(size=len(audio)) * audio.std() / 10 ** (below_db / 20)


def with_rumble_and_hum(audio: np.ndarray, rng: np.random.Generator, mains_hz: float = 60) -> np.ndarray:
    rumble = filtered(rng.normal(size=len(audio)), 40, "lowpass", 2)
    hum = np.sin(2 * np.pi * mains_hz * np.arange(len(audio)) / RATE)
    return audio + audio.std() * (rumble / rumble.std() + hum / 3)


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))
