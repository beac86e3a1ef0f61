"""Logistic heads that read working states and feelings in a turn's words. `training.mood.train` trains them."""

import re
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(str(files(__package__) / "weights" / "mood.npz"))
_WORD = re.compile(r"[a-z]+")
_MOST_CHARACTERS = 1000  # about what the embedding reads


def grams(text: str) -> set[str]:
    """Words and pairs of words. Case and punctuation are left out, since speech has neither."""
    words = _WORD.findall(re.sub("['\u2019]", "", text[:_MOST_CHARACTERS].lower()))
    return {*words, *map(" ".join, pairwise(["^", *words]))}


class MoodHeads:
    """One head a label, over the default model's embedding and the text's words."""

    def __init__(self, weights: Path = WEIGHTS) -> None:
        with np.load(weights) as arrays:
            self._labels: list[str] = arrays["labels"].tolist()
            self._rows = {gram: row for row, gram in enumerate(arrays["grams"].tolist())}
            self._of_gram, self._of_vector, self._bias = (
                arrays[name].astype(np.float32) for name in ("of_gram", "of_vector", "bias")
            )

    def chances(self, text: str, vector: NDArray[np.float32]) -> dict[str, float]:
        """Each label's chance, from 0 to 1."""
        if vector.shape != self._of_vector.shape[:1]:
            raise ValueError(f"The mood heads read vectors of {len(self._of_vector)} numbers, not {vector.shape}.")
        rows = sorted(self._rows[gram] for gram in grams(text) if gram in self._rows)
        words = self._of_gram[rows].sum(0) / np.sqrt(max(len(rows), 1))
        logits = vector @ self._of_vector + words + self._bias
        return dict(zip(self._labels, (1 / (1 + np.exp(-logits))).tolist(), strict=True))
