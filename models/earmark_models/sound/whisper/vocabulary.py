"""Whisper's tokens, and which of them may come next."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from earmark_models.sound.audio import Samples

NAME_TOKENS = 32
ENGLISH_ONLY_END = 50256  # such a model's tokenizer names the other languages all the same
CAPTION_MARKS = ("[", "(", "*", "♪", "♪♪")  # as in "[baby crying]"


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        config, special = json.loads((folder / "config.json").read_bytes()), self._special
        self.end, self.first_time = special("endoftext"), special("notimestamps") + 1
        self._banned = np.array(sorted({*(config.get("suppress_ids") or ()), *range(self.end + 1, self.first_time)}))
        marks = [
            self._tokenizer.encode(f"{space}{mark}", add_special_tokens=False).ids
            for mark in CAPTION_MARKS
            for space in ("", " ")
        ]
        self.captions = np.array(sorted({ids[0] for ids in marks if len(ids) == 1}))
        self._multilingual = self.end > ENGLISH_ONLY_END
        named = self._tokenizer.decode(list(range(self.end + 2, special("translate"))), skip_special_tokens=False)
        self.languages = frozenset(re.findall(r"\w+", named) if self._multilingual else ["en"])

    def hint(self, names: Sequence[str]) -> list[int]:
        """Goes before the prompt, as if these had just been said."""
        return [self._special("startofprev"), *self.encode(f"{', '.join(names)}.")[-NAME_TOKENS:]] if names else []

    def prompt(self, language: str) -> list[int]:
        """With timestamps, which show where the model would go on past the audio."""
        task = [language, "transcribe"] if self._multilingual else []
        return [*map(self._special, ["startoftranscript", *task]), self.first_time]

    def encode(self, text: str) -> list[int]:
        ids = self._tokenizer.encode(f" {text}", add_special_tokens=False).ids if text else []
        return [token for token in ids if token < self.end]

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode([token for token in tokens if token < self.end])

    def choose(self, chances: Samples, written: Sequence[int]) -> int:
        """The likeliest token that may follow. A segment is a time, some words and a time. It changes `chances`."""
        chances[self._banned] = 0
        chances[self.first_time : max(written, default=0)] = 0  # if time ran backwards, words would be said again
        before, last = [self.first_time, self.first_time, *written][-2:]
        if last >= self.first_time and before >= self.first_time:
            return int(chances[: self.end + bool(written)].argmax())
        if last >= self.first_time:
            return self.end if chances[self.end] > chances[last:].sum() else last + int(chances[last:].argmax())
        word, times = int(chances[: self.first_time].argmax()), chances[self.first_time :]
        return self.first_time + int(times.argmax()) if times.sum() > chances[word] else word

    def _special(self, name: str) -> int:
        (token,) = self._tokenizer.encode(f"<|{name}|>", add_special_tokens=False).ids
        return int(token)
