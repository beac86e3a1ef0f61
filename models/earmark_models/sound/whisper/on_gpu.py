"""Whisper on a GPU, where its whole window costs little: faster-whisper, with Earmark's tests for noise."""

import math
import time
from collections.abc import Collection
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel

from earmark_models.cache import ModelUnavailableError
from earmark_models.sound.audio import RATE
from earmark_models.sound.speech import USUAL_TURN_S, Attempt, Transcript, Utterance
from earmark_models.sound.whisper.judging import UNSURE_EDGE_S, is_noise, without_loop

MOST_TOKENS = 200
USUAL_NO_SPEECH = 0.4  # for a lone word. faster-whisper tells nothing of captions, so any more stands in for them


class GpuRecogniser:
    def __init__(self, folder: Path, lanes: int, device: str = "cuda") -> None:
        try:
            self._whisper = WhisperModel(str(folder), device, compute_type="int8", num_workers=lanes)
        except (RuntimeError, ValueError) as error:
            raise ModelUnavailableError(f"Could not run the speech model {folder.name} on {device}: {error}") from error
        self.languages: Collection[str] = frozenset(self._whisper.supported_languages)

    def transcribe(self, utterance: Utterance, attempt: Attempt) -> Transcript:
        hint = f"{', '.join(utterance.names)}." if utterance.names and not utterance.doubtful else None
        found, _ = self._whisper.transcribe(
            utterance.audio,
            utterance.language,
            beam_size=1,
            temperature=0,
            initial_prompt=hint,
            word_timestamps=True,
            max_new_tokens=MOST_TOKENS,
        )
        if not (segments := list(found)):
            return Transcript()
        until_s = len(utterance.audio) / RATE - UNSURE_EDGE_S * utterance.interrupted
        text = "".join(word.word for segment in segments for word in segment.words if word.start < until_s)
        confidence, no_speech = math.exp(segments[0].avg_logprob), segments[0].no_speech_prob
        if is_noise(text, confidence, utterance.doubtful, lambda: no_speech - USUAL_NO_SPEECH):
            return Transcript()
        ran_on = sum(len(segment.tokens) for segment in segments) >= MOST_TOKENS - 1
        return Transcript((without_loop(text) if ran_on else text).strip(), confidence)

    def usual_turn_s(self) -> float:
        began = time.monotonic()
        self.transcribe(Utterance(np.zeros(USUAL_TURN_S * RATE, np.float32), "en"), Attempt())
        return time.monotonic() - began
