"""What the pipelines ask of a model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
Word = tuple[int, int, int]  # its line, start and end


class Embedder(Protocol):
    model_id: str
    dimensions: int

    def embed(self, texts: Sequence[str]) -> Vector:
        """One unit vector a row."""


class Lexicon(Protocol):
    def likeness(self, these: Sequence[str], those: Sequence[str]) -> Vector:
        """A cosine for each pair of stems, a row for each of `these`. It is 0 where either is unknown."""


class Reranker(Protocol):
    def relevance(self, query: str, passages: Sequence[str]) -> Vector:
        """A logit for each passage, or for as many of the first as there is time for. Higher answers it better."""


class WordScorer(Protocol):
    version: str

    @property
    def labels(self) -> Mapping[str, Sequence[str]]:
        """Of each head."""

    def score(self, lines: Sequence[tuple[bool, str]]) -> Iterable[tuple[Sequence[Word], int, Mapping[str, Vector]]]:
        """`lines` say whether each is the caller's. For each piece of the last: its words with their context's, how
        many are context, and each head's chances, a row a word. The head "act" has one row."""

    def meaning(self, text: str) -> Vector:
        """Where the default embedder would put this text if it were English."""
