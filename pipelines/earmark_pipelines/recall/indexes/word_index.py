"""One caller's episodes by their words. It lives in memory only, since the words on disk are sealed."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from earmark_pipelines.ports import Lexicon, Vector
from earmark_pipelines.recall.indexes.columns import Rows, Table

K1, B = 1.0, 0.4
UNRELATED = 0.2  # any two words are about this alike
NO_TERM = 0  # it begins each run of terms, so that none is empty


@dataclass(frozen=True, slots=True)
class Matches:
    """BM25 scores."""

    of_rows: Vector
    of_calls: Vector  # each call taken as one text


@dataclass(frozen=True, slots=True)
class Echoes:
    """For each row and term, what the row's nearest word is worth: the term's rarity, times how alike the two are."""

    stated: Vector
    asked: Vector  # in the row's questions


class WordIndex:
    def __init__(self) -> None:
        self._terms = [""]
        self._ids: dict[str, int] = {}
        self._postings = [array("I")]  # for each term: row, count, row, count...
        self._rows_with = array("f", [0])  # for each term, how many
        self._runs = array("I")  # for each row, the terms that it states and then those that it asks with
        self._run_starts = array("I", [0])
        self._lengths = array("f")

    def add(self, stated: Sequence[str], asked: Sequence[str]) -> None:
        """Rows count from 0, in the order they are added."""
        for term, count in Counter([*stated, *asked]).items():
            if (number := self._ids.setdefault(term, len(self._terms))) == len(self._terms):
                self._terms.append(term)
                self._postings.append(array("I"))
                self._rows_with.append(0)
            self._postings[number].extend((len(self._lengths), count))
            self._rows_with[number] += 1
        for run in (stated, asked):
            self._runs.extend([NO_TERM, *map(self._ids.__getitem__, set(run))])
            self._run_starts.append(len(self._runs))
        self._lengths.append(len(stated) + len(asked))

    def match(self, terms: Iterable[str], call_of_row: Table) -> Matches:
        lengths = np.array(self._lengths, np.float32)
        row_damping, call_damping = _damping(lengths), _damping(np.bincount(call_of_row, lengths))
        of_rows, of_calls = np.zeros_like(row_damping), np.zeros_like(call_damping)
        for term in sorted(term for term in set(terms) if term in self._ids):
            rows, counts = np.array(self._postings[self._ids[term]], np.intp).reshape(-1, 2).T
            of_rows[rows] += _worth(counts, row_damping[rows], len(of_rows))
            in_calls = np.bincount(call_of_row[rows], counts)
            calls = np.flatnonzero(in_calls)
            of_calls[calls] += _worth(in_calls[calls], call_damping[calls], len(of_calls))
        return Matches(of_rows, of_calls)

    def echoes(self, terms: Sequence[str], rows: Rows, lexicon: Lexicon | None) -> Echoes:
        """It reads these rows alone. With no lexicon, a word is like no other."""
        starts = self._run_starts
        said = np.frombuffer(b"".join(self._runs[starts[2 * r] : starts[2 * r + 2]] for r in rows.tolist()), np.uint32)
        places = np.zeros(len(self._terms), np.intp)
        places[said] = 1
        ids = np.flatnonzero(places)
        places[ids] = np.arange(len(ids))
        alike = np.equal.outer([self._ids.get(term, -1) for term in terms], ids).astype(np.float32)
        if lexicon:
            cosines = lexicon.likeness(terms, list(map(self._terms.__getitem__, ids.tolist())))
            alike = np.maximum(alike, (cosines - UNRELATED) / (1 - UNRELATED))
        rarity = np.log1p(len(self._lengths) / (1 + alike**2 @ np.frombuffer(self._rows_with, np.float32)[ids]))
        nearest = np.maximum.reduceat(alike.take(places[said], 1), np.flatnonzero(said == NO_TERM), 1).T * rarity
        return Echoes(nearest[::2], nearest[1::2])


def _damping(lengths: Table) -> Vector:
    return np.asarray(K1 * (1 - B + B * lengths / max(float(lengths.mean()), 1)), np.float32)


def _worth(counts: Table, damping: Vector, texts: int) -> Vector:
    rarity = math.log(1 + (texts - len(counts) + 0.5) / (len(counts) + 0.5))
    return np.asarray(rarity * (K1 + 1) * counts / (counts + damping), np.float32)
