"""Greedy decoding that checks a guess at the words in one pass, and goes token by token only where the guess ends."""

from dataclasses import dataclass, field

import numpy as np
from onnxruntime import InferenceSession

from earmark_models.sound.audio import Samples
from earmark_models.sound.speech import Attempt, Utterance
from earmark_models.sound.whisper.vocabulary import Vocabulary

GUESSED_AFTER_A_MISS = 6  # a token that is checked costs a fraction of one that is decoded, even if it was wrong


@dataclass(slots=True)
class Written:
    tokens: list[int] = field(default_factory=list)
    chances: list[float] = field(default_factory=list)  # of each token
    looked: list[Samples] = field(default_factory=list)  # for each token, the attention to each position
    caption: float = 0.0  # the chance that Whisper would sooner have described the sound
    finished: bool = False


class Decoding:
    def __init__(
        self,
        decoder: InferenceSession,
        vocabulary: Vocabulary,
        heard: dict[str, Samples],
        attempt: Attempt,
        utterance: Utterance,
    ) -> None:
        self._decoder, self._vocabulary, self._heard, self._attempt = decoder, vocabulary, heard, attempt
        self._past = np.zeros((0, next(i.shape[1] for i in decoder.get_inputs() if i.name == "past")), np.float32)
        hint = [] if utterance.doubtful else vocabulary.hint(utterance.names)  # given noise, it would recite them
        self._unread = [*hint, *vocabulary.prompt(utterance.language)]
        self._guess = vocabulary.encode(utterance.guess)
        self._written = Written()

    def write(self, most_tokens: int, last_time: float) -> Written:
        """Until it has that many tokens, or a segment ends at the timestamp `last_time`. Any more would be made up."""
        written, vocabulary = self._written, self._vocabulary
        while not written.finished and len(written.tokens) < most_tokens:
            guessed = self._likely_next()[: most_tokens - len(written.tokens) - 1]
            chances, looked, added = self._read([*self._unread, *guessed], len(self._unread) - 1)
            if not written.tokens:
                written.caption = float(chances[0, vocabulary.captions].sum())
            for right, expected in enumerate([*guessed, None]):
                token = vocabulary.choose(chances[right], written.tokens)
                written.tokens.append(token)
                written.chances.append(float(chances[right, token]))
                written.looked.append(looked[right])
                if token != expected:
                    break
            written.finished = token == vocabulary.end or token - vocabulary.first_time >= max(last_time, 0)
            self._past = np.concatenate([self._past, added[: len(self._unread) + right]])
            self._unread = [token]
        return written

    def _likely_next(self) -> list[int]:
        """After a miss, the guess is taken up again where it has the token just written."""
        if not (tokens := self._written.tokens):
            return self._guess
        places = [at for at, token in enumerate(self._guess) if token == tokens[-1] and abs(at - len(tokens)) < 4]
        return self._guess[places[0] + 1 :][:GUESSED_AFTER_A_MISS] if places else []

    def _read(self, tokens: list[int], first: int) -> list[Samples]:
        asked = {"tokens": np.array(tokens), "first": np.array([first]), "past": self._past}
        return list(self._decoder.run(["chances", "looked", "added"], self._heard | asked, self._attempt.options))
