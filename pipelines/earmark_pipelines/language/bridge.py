"""Lets a query in one language find a memory in another, with an embedder that knows English alone."""

from collections.abc import Callable, Sequence

import numpy as np

from earmark_pipelines.language.pack import ENGLISH, language_of
from earmark_pipelines.ports import Embedder, Vector, WordScorer

OWN_SHARE = 0.35  # the embedder's own vector still knows the names, and the words that languages share


class BridgedEmbedder:
    """The default embedder, with other languages put where their English translation would be."""

    def __init__(self, embedder: Embedder, scorer: Callable[[], WordScorer]) -> None:
        """`scorer` is called only when another language is met."""
        self.model_id, self.dimensions = embedder.model_id, embedder.dimensions
        self._embedder = embedder
        self._scorer = scorer

    def embed(self, texts: Sequence[str]) -> Vector:
        vectors = self._embedder.embed(texts)
        for row, text in enumerate(texts):
            if language_of(text).code != ENGLISH:
                mixed = self._scorer().meaning(text) + OWN_SHARE * vectors[row]
                vectors[row] = mixed / np.linalg.norm(mixed)
        return vectors
