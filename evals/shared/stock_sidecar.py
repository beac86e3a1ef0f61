"""The `earmark` command, hearing as one would without it: stock faster-whisper, after 500 ms of silence."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the `earmark` command sets it

import sys
from pathlib import Path

from faster_whisper import WhisperModel

from earmark.cli.main import run
from earmark.engine import loading
from earmark_models.cache import whisper_folder
from earmark_models.sound.speech import Attempt, Transcript, Utterance
from earmark_pipelines.turn import machine

SILENCE_MS = 500


class StockRecogniser:
    def __init__(self, folder: Path, threads: int = 2) -> None:
        self._whisper = WhisperModel(str(folder), compute_type="int8", cpu_threads=threads)
        self.languages = self._whisper.supported_languages

    def transcribe(self, utterance: Utterance, attempt: Attempt) -> Transcript:
        if utterance.doubtful:  # Silero alone would not pass it on, and stock Whisper makes up words for noise
            return Transcript()
        # At its fastest: greedy, told the language, and with no second try at a higher temperature.
        segments, _ = self._whisper.transcribe(utterance.audio, language="en", beam_size=1, temperature=0)
        return Transcript("".join(segment.text for segment in segments).strip(), 1.0)


if __name__ == "__main__":
    # One process, so that these changes reach the turn machine, and one lane with every core.
    os.environ.update(EARMARK_WORKERS="1", EARMARK_SPEECH__LANES="1", EARMARK_LIMITS__AUDIO_CALLS_PER_LANE="100")
    loading.WhisperRecogniser, loading.whisper_onnx_folder = StockRecogniser, whisper_folder
    machine.BET_MS = machine.PAUSE_MS = SILENCE_MS
    machine.PARTIAL_EVERY_MS = sys.maxsize
    run()
