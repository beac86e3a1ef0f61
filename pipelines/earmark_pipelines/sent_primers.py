"""A primer as it was sent. Stored as JSON: add fields with defaults, and rename none.

It is the one thing that copies words out of other records. So each line names those records, and goes when they do.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from earmark_pipelines.consent import Refused

Occasion = Literal["opening", "draft", "unasked", "asked"]
Test = Literal[
    "similarity",
    "score",
    "feedback",
    "shared_words",
    "small_talk",
    "nothing_asked",
    "advice_limit",
    "this_call_limit",
    "limit",
    "already_told",
    "overtaken",
    "words",
    "tokens",
]


@dataclass(frozen=True, slots=True)
class Miss:
    """Why a candidate was left out: the test that it failed, what it had, and the bar."""

    test: Test
    value: float | None = None
    bar: float | None = None


@dataclass(frozen=True, slots=True)
class Copy:
    text: str | None  # None once it is erased
    about: tuple[str, ...] = ()  # the turns and imported claims that its words came from
    persona: bool = False  # the persona brain gave it
    signals: int = 0  # the consent switches that it may rest on


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    id: str
    kind: str
    said_at: datetime
    words: Copy
    score: float
    why: dict[str, float] = field(default_factory=dict)
    miss: Miss | None = None  # None if it was told


@dataclass(frozen=True, slots=True, kw_only=True)
class SentPrimer:
    id: str
    at: datetime
    occasion: Occasion
    turn: int | None = None  # the number of the caller's turn
    answers: str | None = None  # that turn's id. The primer shows what it was about, so it goes with it
    other_words: bool = False  # it was made for other words than the turn ended with
    withheld: str | None = None
    lines: tuple[Copy, ...] = ()
    candidates: tuple[Candidate, ...] = ()

    def copies(self) -> Iterator[Copy]:
        yield from self.lines
        yield from (candidate.words for candidate in self.candidates)

    def without(self, goes: Callable[[Copy], bool]) -> "SentPrimer":
        """An erased line keeps its place, so that the primer is not taken for a shorter one."""
        if not any(map(goes, self.copies())):
            return self
        return replace(
            self,
            lines=tuple(Copy(None) if goes(line) else line for line in self.lines),
            candidates=tuple(replace(each, words=Copy(None)) if goes(each.words) else each for each in self.candidates),
        )

    def consented(self, refused: Refused) -> "SentPrimer":
        return self.without(lambda copy: bool(copy.signals & refused))
