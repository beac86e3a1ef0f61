"""How alike two words are, with no forward pass. `training.word_vectors` makes the table."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WORD_VECTORS = Path(str(files(__package__) / "weights" / "word_vectors.npz"))


class WordVectors:
    """A vector for each of the commoner English stems, whichever model embeds sentences."""

    def __init__(self) -> None:
        with np.load(WORD_VECTORS) as stored:
            stems, table = stored["stems"].tobytes().decode().split(), stored["table"]
        self._rows = {stem: row for row, stem in enumerate(stems, 1)}
        self._table = np.pad(table, ((1, 0), (0, 0)))  # the first row is for unknown stems
        squares = np.einsum("ij,ij->i", self._table, self._table, dtype=np.float32)
        self._lengths = np.sqrt(np.maximum(squares, 1))

    def likeness(self, these: Sequence[str], those: Sequence[str]) -> NDArray[np.float32]:
        one, other = (np.array([self._rows.get(stem, 0) for stem in stems], np.intp) for stems in (these, those))
        products = self._table[one].astype(np.float32) @ self._table[other].astype(np.float32).T
        return np.asarray(products / np.outer(self._lengths[one], self._lengths[other]))
