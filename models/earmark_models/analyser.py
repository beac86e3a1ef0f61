"""The analyser's encoder: for each word of a turn and of its context, the chance of each label of each head."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from earmark_models.analyser_input import CONTEXT_ROLE, Line, Window, windows
from earmark_models.onnx_session import open_session

WEIGHTS = Path(__file__).with_name("weights")
WORD = re.compile(r"\d+(?:[.,:]\d+)+|[^\W_]+|\S")
Chances = NDArray[np.float32]
Word = tuple[int, int, int]  # its line, start and end
Scored = tuple[list[Word], int, dict[str, Chances]]


class OnnxAnalyser:
    """Safe to call from several threads."""

    def __init__(self, folder: Path = WEIGHTS) -> None:
        self._session = open_session(folder / "analyser.onnx")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        described = json.loads((folder / "analyser.json").read_bytes())
        self.version: str = described["version"]
        self.labels: dict[str, list[str]] = described["heads"]
        self._head_ends = list(accumulate(map(len, self.labels.values())))[:-1]

    def score(self, lines: Sequence[Line]) -> Iterator[Scored]:
        """For each piece of the last line: the words, how many of them are context, and a row a word for each head.

        The head "act" is of the whole piece, and has one row.
        """
        for window in windows(lines, self._tokenizer):
            logits = self._run(window, "logits")
            tokens_of = _words(window, lines)
            shares = np.zeros((len(tokens_of), len(logits)), np.float32)
            for row, tokens in enumerate(tokens_of.values()):
                shares[row, tokens] = 1 / len(tokens)
            heads = dict(zip(self.labels, np.split(logits, self._head_ends, axis=-1), strict=True))
            by_word = {name: shares @ _softmax(each) for name, each in heads.items() if name != "act"}
            by_word["act"] = _softmax(heads["act"][np.less(window.roles, CONTEXT_ROLE)].mean(0, keepdims=True))
            # Only a word's first token can begin a span.
            by_word["begins"] = _softmax(heads["begins"][[tokens[0] for tokens in tokens_of.values()]])
            yield list(tokens_of), sum(tokens[0] < window.piece_from for tokens in tokens_of.values()), by_word

    def meaning(self, text: str) -> Chances:
        """Where the default embedder would put this text if it were English. Zero for an empty text."""
        pieces = [self._run(window, "meaning") for window in windows([(True, text)], self._tokenizer)]
        total: Chances = np.sum(pieces, axis=0, dtype=np.float32)
        return total / max(float(np.linalg.norm(total)), 1e-6)

    def _run(self, window: Window, output: str) -> Chances:
        feed = {"ids": [[token.id for token in window.tokens]], "roles": [window.roles]}
        result: Chances = self._session.run([output], {k: np.array(v, np.int64) for k, v in feed.items()})[0][0]
        return result


def _words(window: Window, lines: Sequence[Line]) -> dict[Word, list[int]]:
    """The places of each word's tokens."""
    by_line: defaultdict[int, list[int]] = defaultdict(list)
    for at, token in enumerate(window.tokens):
        if token.end > token.start:
            by_line[token.line].append(at)
    tokens_of: dict[Word, list[int]] = {}
    for line, places in by_line.items():
        owner = {place: at for at in places for place in range(window.tokens[at].start, window.tokens[at].end)}
        for word in WORD.finditer(lines[line][1], min(owner), max(owner) + 1):
            if tokens := sorted({owner[place] for place in range(*word.span()) if place in owner}):
                tokens_of[line, *word.span()] = tokens
    return tokens_of


def _softmax(logits: Chances) -> Chances:
    raised = np.exp(logits - logits.max(-1, keepdims=True))
    shares: Chances = raised / raised.sum(-1, keepdims=True)
    return shares
