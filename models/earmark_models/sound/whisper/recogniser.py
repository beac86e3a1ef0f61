"""Whisper on the CPU, working through only as much audio as was spoken."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from earmark_models.cache import ModelUnavailableError
from earmark_models.onnx_session import open_session
from earmark_models.sound.audio import RATE, Samples
from earmark_models.sound.speech import USUAL_TURN_S, Attempt, Transcript, Utterance
from earmark_models.sound.whisper.decoding import Decoding, Written
from earmark_models.sound.whisper.features import FULL_POSITIONS, NEVER, SAMPLES_PER_POSITION, log_mel
from earmark_models.sound.whisper.judging import UNSURE_EDGE_S, cut_at_a_word, is_noise, loops, without_loop
from earmark_models.sound.whisper.vocabulary import Vocabulary

POSITIONS_PER_S = RATE // SAMPLES_PER_POSITION
SILENCE_AFTER_S = 0.5
# Lost in 30 s of padding, a lone "five" is heard as "bye". So the encoder gets a short window for it, and no more.
LONE_WORD_S, LONE_WORD_WINDOW_S = 1.5, 3
TOKENS_PER_SECOND, SPARE_TOKENS, MOST_TOKENS = 7, 12, 200
SHORTEST_SEGMENT_S = 0.3  # with the silence after it
USUAL_TURN_TOKENS = 8


class WhisperRecogniser:
    """Any number of threads may call `transcribe` at once. An attempt that is alone uses `threads` cores."""

    def __init__(self, folder: Path, threads: int = 1) -> None:
        try:
            self._encoder, self._decoder = open_session(folder / "encoder.onnx"), open_session(folder / "decoder.onnx")
            self._wide_encoder = open_session(folder / "encoder.onnx", threads) if threads > 1 else self._encoder
            self._vocabulary, self._filters = Vocabulary(folder), np.load(folder / "mel_filters.npy")
        except Exception as error:  # the bindings raise nothing more specific
            message = f"Could not load the speech model: {error}. Delete {folder} to have it made again."
            raise ModelUnavailableError(message) from error
        self.languages: Collection[str] = self._vocabulary.languages

    def transcribe(self, utterance: Utterance, attempt: Attempt) -> Transcript | None:
        try:
            decoding = partial(
                Decoding, self._decoder, self._vocabulary, self._encode(utterance.audio, attempt), attempt
            )
            return self._words(utterance, decoding)
        except Exception:
            if attempt.stopped:
                return None
            raise

    def usual_turn_s(self) -> float:
        began, attempt = time.thread_time(), Attempt()
        heard = self._encode(np.zeros(USUAL_TURN_S * RATE, np.float32), attempt)
        for _ in range(USUAL_TURN_TOKENS):  # silence gives no words, so the first step stands for each
            Decoding(self._decoder, self._vocabulary, heard, attempt, Utterance(np.zeros(0, "f"), "en")).write(
                1, math.inf
            )
        return time.thread_time() - began

    def _encode(self, audio: Samples, attempt: Attempt) -> dict[str, Samples]:
        lone = len(audio) <= LONE_WORD_S * RATE
        window_s = LONE_WORD_WINDOW_S if lone else len(audio) / RATE + SILENCE_AFTER_S
        mel = log_mel(audio, min(math.ceil(window_s * POSITIONS_PER_S), FULL_POSITIONS), self._filters)
        encoder = self._wide_encoder if attempt.alone else self._encoder
        heard = encoder.run(None, {"mel": mel, "padding_weight": np.full(1, NEVER * lone, "f")}, attempt.options)
        return {f"heard_{number}": each for number, each in enumerate(heard)}

    def _decode(self, utterance: Utterance, decoding: Decoding) -> Written:
        seconds = len(utterance.audio) / RATE
        usual, last_time = SPARE_TOKENS + int(seconds * TOKENS_PER_SECOND), seconds - SHORTEST_SEGMENT_S
        for most in (usual, 3 * usual):  # for fast speech, or a script that takes many tokens a word
            written = decoding.write(min(most, MOST_TOKENS), last_time * POSITIONS_PER_S)
            if loops(self._vocabulary.decode(written.tokens)):
                break
        return written

    def _words(self, utterance: Utterance, decoding: Callable[[Utterance], Decoding]) -> Transcript:
        def caption() -> float:
            """Names in the prompt tell Whisper that someone is speaking, so it is asked again without them."""
            unprompted = replace(utterance, names=(), guess="")
            return (decoding(unprompted).write(1, math.inf) if utterance.names else written).caption

        written = self._decode(utterance, decoding(utterance))
        spoken = [at for at, token in enumerate(written.tokens) if token < self._vocabulary.end]
        text = self._vocabulary.decode(written.tokens)
        confidence = math.exp(np.log([written.chances[at] + 1e-9 for at in spoken]).mean())
        if is_noise(text, confidence, utterance.doubtful, caption):
            return Transcript()
        if utterance.interrupted:
            kept = _heard_in_time([written.looked[at] for at in spoken], len(utterance.audio) / RATE)
            text = cut_at_a_word(text, self._vocabulary.decode([written.tokens[at] for at in spoken[:kept]]))
        return Transcript((text if written.finished else without_loop(text)).strip(), confidence)


def _heard_in_time(looked: list[Samples], seconds: float) -> int:
    """Whisper likes to finish a broken sentence. For words with no sound behind them, it looks to the audio's end."""
    edge, end = (round(s * POSITIONS_PER_S) for s in (seconds - UNSURE_EDGE_S, seconds + SILENCE_AFTER_S))
    inside = np.array([each[:edge].sum() / each[:end].sum() for each in looked])
    return int(np.concatenate([[0], np.cumsum(inside - 0.5)]).argmax())
