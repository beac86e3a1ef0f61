"""BM25 over one caller's episodes. It lives in memory only, since the words on disk are sealed."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from earmark_pipelines.ports import Vector
from earmark_pipelines.recall.indexes.columns import Rows, Table

K1, B = 1.0, 0.4


@dataclass(frozen=True, slots=True)
class Matches:
    of_rows: Vector
    of_calls: Vector  # each call taken as one text
    _terms: list[tuple[Rows, Vector]]  # for each term, the rows that have it and what it is worth in them

    def in_any_of(self, groups: Rows) -> Vector:
        """The score of each column of rows taken together, where a term counts once. `NO_ROW` has no terms."""
        scores = np.zeros(groups.shape[1], np.float32)
        worth = np.zeros(len(self.of_rows) + 1, np.float32)
        for rows, values in self._terms:
            worth[rows] = values
            scores += worth[groups].max(axis=0)
            worth[rows] = 0
        return scores


class WordIndex:
    def __init__(self) -> None:
        self._postings: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))  # row, count, row, count...
        self._lengths = array("f")

    def add(self, terms: Sequence[str]) -> None:
        """Rows count from 0, in the order they are added."""
        for term, count in Counter(terms).items():
            self._postings[term].extend((len(self._lengths), count))
        self._lengths.append(len(terms))

    @property
    def lengths(self) -> Vector:
        return np.array(self._lengths, np.float32)

    def match(self, terms: Iterable[str], call_of_row: Table) -> Matches:
        lengths = self.lengths
        row_damping, call_damping = _damping(lengths), _damping(np.bincount(call_of_row, lengths))
        of_rows, of_calls, found = np.zeros_like(row_damping), np.zeros_like(call_damping), []
        for term in sorted(term for term in set(terms) if term in self._postings):
            rows, counts = np.array(self._postings[term], np.intp).reshape(-1, 2).T
            found.append((rows, _worth(counts, row_damping[rows], len(of_rows))))
            of_rows[rows] += found[-1][1]
            in_calls = np.bincount(call_of_row[rows], counts)
            calls = np.flatnonzero(in_calls)
            of_calls[calls] += _worth(in_calls[calls], call_damping[calls], len(of_calls))
        return Matches(of_rows, of_calls, found)


def _damping(lengths: Table) -> Vector:
    return np.asarray(K1 * (1 - B + B * lengths / max(float(lengths.mean()), 1)), np.float32)


def _worth(counts: Table, damping: Vector, texts: int) -> Vector:
    rarity = math.log(1 + (texts - len(counts) + 0.5) / (len(counts) + 0.5))
    return np.asarray(rarity * (K1 + 1) * counts / (counts + damping), np.float32)
