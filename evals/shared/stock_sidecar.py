"""The `earmark` command, hearing as one would without it: stock faster-whisper, after 500 ms of silence."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the `earmark` command sets it

import sys
from collections.abc import Callable
from pathlib import Path

from faster_whisper import WhisperModel

from earmark.cli.main import run
from earmark_models.sound import whisper
from earmark_models.sound.speech import Transcript, Utterance
from earmark_pipelines.turn import machine

SILENCE_MS = 500


class StockRecogniser:
    def __init__(self, folder: Path, device: str = "cpu", threads: int = 2, lanes: int = 1) -> None:
        self._whisper = WhisperModel(str(folder), device, compute_type="int8", cpu_threads=threads, num_workers=lanes)
        self.languages = self._whisper.supported_languages

    def transcribe(self, utterance: Utterance, abandoned: Callable[[], bool] = bool) -> Transcript:
        if utterance.doubtful:  # Silero alone would not pass it on, and stock Whisper makes up words for noise
            return Transcript()
        # At its fastest: greedy, told the language, and with no second try at a higher temperature.
        segments, _ = self._whisper.transcribe(utterance.audio, language="en", beam_size=1, temperature=0)
        return Transcript("".join(segment.text for segment in segments).strip(), 1.0)


if __name__ == "__main__":
    whisper.WhisperRecogniser = StockRecogniser
    machine.BET_MS = machine.PAUSE_MS = SILENCE_MS
    machine.PARTIAL_EVERY_MS = sys.maxsize
    run()
