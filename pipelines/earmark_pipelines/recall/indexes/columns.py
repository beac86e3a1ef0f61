"""What ranking needs to know about every episode, as arrays, so that no recall loops over a whole history."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark_pipelines.intake.classify import is_firm_preference
from earmark_pipelines.records import UnderstoodTurn
from earmark_pipelines.words import plain_words

Rows = NDArray[np.intp]
Table = NDArray[Any]
NO_ROW = -1
COLUMNS = np.dtype(
    [
        ("call", "i4"),
        ("speaker", "i4"),
        ("before", "i4"),  # the rows of its neighbours in the same call
        ("after", "i4"),
        ("said_at", "f8"),
        ("retired_at", "f8"),
        ("year", "i2"),  # the date is the caller's own
        ("month", "i2"),
        ("day", "i4"),  # as an ordinal
        ("unindexed", "?"),  # Qdrant can't propose it yet
        ("specifics", "i4"),  # names and numbers
        ("asks", "?"),
        ("ends_asking", "?"),
        ("tells_when", "?"),
        ("about_self", "?"),
        ("critical", "?"),
        ("preference", "?"),
        ("firm", "?"),  # a rule or an aversion, more than a liking
    ],
    align=True,
)
_TELLS_WHEN = re.compile(
    r"\b(?:yesterday|tomorrow|tonight|today|ago|recently|since|the other day|(?:19|20)\d\d|(?:year|month|week)s?"
    r"|(?:last|next|this|on) (?:night|morning|weekend|spring|summer|autumn|fall|winter|\w{3,6}day))\b",
    re.IGNORECASE,
)
_SPECIFIC = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+|\d+")
_ABOUT_SELF = re.compile(r"\b(?:i|me|my|we|our|yo|mis?|nuestr[oa]s?)\b", re.IGNORECASE)


class Columns:
    def __init__(self) -> None:
        self._table: Table = np.zeros(16, COLUMNS)
        self._count = 0
        self._speakers: dict[str, int] = {}

    def __getitem__(self, column: str) -> Table:
        return self._table[column][: self._count]

    def of(self, rows: Rows) -> Table:
        return self._table[rows]

    def add(self, turn: UnderstoodTurn, call: int, before: int, speakers: Collection[str]) -> None:
        if self._count == len(self._table):
            self._table = np.concatenate([self._table, np.zeros_like(self._table)], dtype=COLUMNS)
        preference = turn.intent in ("preference", "critical")
        self._table[self._count] = (
            call,
            self._speakers.setdefault(turn.name or "", len(self._speakers)),
            before,
            NO_ROW,
            turn.said_at.timestamp(),
            np.inf,
            turn.said_at.year,
            turn.said_at.month,
            turn.said_at.toordinal(),
            True,
            sum(word.casefold() not in speakers for word in _SPECIFIC.findall(turn.text)),
            "?" in turn.text,
            turn.text.endswith("?"),
            bool(_TELLS_WHEN.search(turn.text)),
            bool(_ABOUT_SELF.search(turn.text)),
            turn.intent == "critical",
            preference,
            preference and is_firm_preference(turn.text),
        )
        if before != NO_ROW:
            self["after"][before] = self._count
        self._count += 1

    def said_by(self, name_words: Collection[str]) -> NDArray[np.bool_]:
        named = np.array([any(word in name_words for word in plain_words(name)) for name in self._speakers])
        return named[self["speaker"]]

    def neighbours(self, rows: Rows, side: str) -> Rows:
        """`NO_ROW` where there is none, and for `NO_ROW` itself."""
        return np.where(rows == NO_ROW, NO_ROW, self[side][rows]).astype(np.intp)


def best_rows(scores: Table, most: int) -> Rows:
    """The places of the highest scores above zero, in no order."""
    above = np.flatnonzero(scores > 0)
    return above if len(above) <= most else above[np.argpartition(scores[above], -most)[-most:]]
