"""faster-whisper, encoding only as much audio as was spoken.

Stock Whisper pads every input to 30 s, and most of its delay goes on encoding that padding. Cutting the window short
saves the time, but the decoder, which has never seen such a window, starts to repeat itself. So the padding is encoded
once, at start-up, and a thinned copy of it is joined to each short encoding.
"""

import math
import re
from collections.abc import Callable, Collection
from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer

from earmark_models.cache import ModelUnavailableError
from earmark_models.sound.audio import RATE, Samples
from earmark_models.sound.speech import Transcript, Utterance

SAMPLES_PER_POSITION = 320
FULL_POSITIONS = 1500
SHORTEST_WINDOW_S = 4
SILENCE_AFTER_S = 2
PADDING_STRIDE = 3  # the decoder's time grows with the positions it attends to
TOKENS_PER_SECOND = 7
SHORTEST_SEGMENT_S = 0.1
UNSURE_EDGE_S = 0.2
MOST_TOKENS = 200
NAME_TOKENS = 32

# A run of words, said again and again to the end of the text, the last time perhaps cut short.
_LOOP = re.compile(r"(.{2,}?)\1{2,}.{0,40}$|(.{12,}?)\2.{0,40}$", re.IGNORECASE)


class WhisperRecogniser:
    """`lanes` threads may call `transcribe` at once, and each call uses `threads` cores."""

    def __init__(self, folder: Path, device: str = "cpu", threads: int = 2, lanes: int = 1) -> None:
        try:
            self._whisper = WhisperModel(
                str(folder), device, compute_type="int8", cpu_threads=threads, num_workers=lanes
            )
            self._padding = self._encode(_hum(), FULL_POSITIONS)
        except (RuntimeError, ValueError) as error:
            raise ModelUnavailableError(f"Could not run the speech model {folder.name} on {device}: {error}") from error
        self.languages: Collection[str] = frozenset(self._whisper.supported_languages)

    def transcribe(self, utterance: Utterance, abandoned: Callable[[], bool] = bool) -> Transcript | None:
        seconds = len(utterance.audio) / RATE
        positions = math.ceil(max(SHORTEST_WINDOW_S, seconds + SILENCE_AFTER_S) * RATE / SAMPLES_PER_POSITION)
        speech = self._encode(utterance.audio, min(positions, FULL_POSITIONS))
        if abandoned():
            return None
        encoding = np.concatenate([speech, self._padding[:, positions::PADDING_STRIDE]], axis=1)
        token_limit = min(12 + int(seconds * TOKENS_PER_SECOND), MOST_TOKENS)
        text, confidence, no_speech, cut_off = self._decode(encoding, utterance, token_limit)
        if _is_noise(text, confidence, no_speech, utterance.doubtful):
            return Transcript()
        if cut_off and not _LOOP.search(text):  # fast speech, or a script that takes many tokens a word
            text, confidence, _, cut_off = self._decode(encoding, utterance, min(3 * token_limit, MOST_TOKENS))
        if cut_off:
            text = _LOOP.sub(lambda loop: loop[1] or loop[2], text)
        if utterance.interrupted:
            text = self._without_invented_ending(text, encoding, utterance)
        return Transcript(text.strip(), confidence)

    def _encode(self, audio: Samples, positions: int) -> Samples:
        window = np.zeros(positions * SAMPLES_PER_POSITION, np.float32)
        window[: len(audio)] = audio[: len(window)]
        mel = self._whisper.feature_extractor(window, padding=0)
        features = ctranslate2.StorageView.from_array(np.ascontiguousarray(mel[None], np.float32))
        encoded = self._whisper.model.encode(features, to_cpu=True)
        return np.array(encoded.to(ctranslate2.DataType.float32))

    def _decode(self, encoding: Samples, utterance: Utterance, token_limit: int) -> tuple[str, float, float, bool]:
        model = self._whisper.model
        tokenizer = self._tokenizer(utterance.language)
        prompt = tokenizer.sot_sequence  # with timestamps, which show where the model goes on past the audio
        if utterance.names and not utterance.doubtful:  # given noise, it would recite them
            prompt = [tokenizer.sot_prev, *tokenizer.encode(f" {', '.join(utterance.names)}.")[-NAME_TOKENS:], *prompt]
        result = model.generate(
            ctranslate2.StorageView.from_array(encoding),
            [prompt],
            beam_size=1,
            # CTranslate2 generates at most half of this, and no more than the prompt leaves of it.
            max_length=token_limit + max(token_limit, len(prompt)),
            return_scores=True,
            return_no_speech_prob=True,
        )[0]
        end = tokenizer.timestamp_begin + (len(utterance.audio) - SHORTEST_SEGMENT_S * RATE) / SAMPLES_PER_POSITION
        tokens = _until(result.sequences_ids[0], end, tokenizer.timestamp_begin)
        return tokenizer.decode(tokens), math.exp(result.scores[0]), result.no_speech_prob, len(tokens) >= token_limit

    def _without_invented_ending(self, text: str, encoding: Samples, utterance: Utterance) -> str:
        """Whisper likes to finish a broken sentence. Words with no sound behind them align to the audio's very end."""
        tokenizer = self._tokenizer(utterance.language)
        frames = len(utterance.audio) // self._whisper.feature_extractor.hop_length
        features = ctranslate2.StorageView.from_array(encoding)
        (words,) = self._whisper.find_alignment(tokenizer, [tokenizer.encode(text)], features, frames)
        edge_s = len(utterance.audio) / RATE - UNSURE_EDGE_S
        return "".join(word["word"] for word in words if word["start"] < edge_s)

    def _tokenizer(self, language: str) -> Tokenizer:
        return Tokenizer(self._whisper.hf_tokenizer, self._whisper.model.is_multilingual, "transcribe", language)


def _until(tokens: list[int], end: float, first_timestamp: int) -> list[int]:
    """Up to the first segment that ends at the audio's end. Any that follow were made up."""
    return next((tokens[:at] for at, token in enumerate(tokens) if at and token >= max(end, first_timestamp)), tokens)


def _hum() -> Samples:
    """Padding that follows a sound tells the decoder "it is over". Padding after pure silence does not."""
    return (0.1 * np.sin(2 * np.pi * 200 * np.arange(RATE) / RATE)).astype(np.float32)


def _is_noise(text: str, confidence: float, no_speech: float, doubtful: bool) -> bool:
    """Whisper writes something for any sound, but its scores give it away. A lone real word scores low too."""
    if not any(character.isalnum() for character in text):
        return True
    if doubtful:
        return no_speech > 0.45 or confidence < 0.3
    return no_speech > 0.55 and (confidence < 0.35 or bool(_LOOP.fullmatch(text.strip())))
