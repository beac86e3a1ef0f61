"""From the model's chances for each word to the spans that it marked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from earmark_pipelines.claims import State
from earmark_pipelines.ports import Vector, Word

MARKED, FAINTLY_MARKED = 0.5, 0.15
FLAGS = ("unsure", "generic", "switched", "follows")


@dataclass(frozen=True, slots=True)
class Span:
    line: int  # of those that were read together
    start: int
    end: int
    words: str
    marked: float  # the chance that it is a span at all
    kinds: Mapping[str, float]  # a relation, a person, a promise or a secret
    states: Mapping[str, float]
    owners: Mapping[str, float]  # speaker, other, or unsaid
    unsure: bool = False
    generic: bool = False  # it stands for whichever value is held: "the car"
    switched: bool = False  # it takes the place of a value that is not named
    follows: bool = False  # what it belongs to comes after it

    @classmethod
    def unmarked(cls, line: int, start: int, end: int, text: str, kind: str, marked: float = 0.0) -> "Span":
        """One that a list of words found, and not the model."""
        return cls(line, start, end, text[start:end], marked, {kind: 1.0}, {"holds": 1.0}, {"speaker": 1.0})

    @property
    def kind(self) -> str:
        return _likeliest(self.kinds)

    @property
    def state(self) -> State:
        return cast(State, _likeliest(self.states))

    @property
    def owner(self) -> str:
        return _likeliest(self.owners)

    @property
    def place(self) -> tuple[int, int]:
        return self.line, self.start

    def chance_of(self, *kinds: str) -> float:
        return self.marked * sum(self.kinds.get(kind, 0) for kind in kinds)


def nearest(span: Span, others: Sequence[Span]) -> Span | None:
    """Which of `others`, in spoken order, the span belongs to: one in its own line if possible, and before it."""
    before = [other for other in others if other.place < span.place][-1:]
    after = [other for other in others if other.place > span.place][:1]
    either = [*after, *before] if span.follows else [*before, *after]
    return min(either, key=lambda other: other.line != span.line, default=None)


def _likeliest(chances: Mapping[str, float]) -> str:
    return max(chances, key=chances.__getitem__)


def spans_in(
    texts: Sequence[str], words: Sequence[Word], chances: Mapping[str, Vector], labels: Mapping[str, Sequence[str]]
) -> Iterator[Span]:
    """The faint ones too, since a faint allergy is worth quoting."""
    for run in _runs(words, chances):
        line, start, end = *words[run[0]][:2], words[run[-1]][2]
        marked = chances["inside"][run, 1]
        mean = {head: marked @ chances[head][run] / marked.sum() for head in ("kind", "state", "owner", *FLAGS)}
        kinds, states, owners = (
            dict(zip(labels[h], mean[h].tolist(), strict=True)) for h in ("kind", "state", "owner")
        )
        yield Span(
            line=line,
            start=start,
            end=end,
            words=texts[line][start:end],
            marked=float(marked.mean() + marked.max()) / 2,
            kinds=kinds,
            states=states,
            owners=owners,
            **{flag: bool(mean[flag][1] > 0.5) for flag in FLAGS},
        )


def _runs(words: Sequence[Word], chances: Mapping[str, Vector]) -> Iterator[list[int]]:
    inside, kinds = chances["inside"][:, 1], chances["kind"]
    runs: list[list[int]] = []
    for at in np.flatnonzero(inside >= FAINTLY_MARKED).tolist():
        touches = runs and runs[-1][-1] == at - 1 and words[at][0] == words[at - 1][0]
        # Two spans of one kind seldom touch, so it has to be surer that a word begins another.
        if touches and chances["begins"][at, 1] < 0.4 + 0.45 * np.minimum(kinds[at], kinds[at - 1]).sum():
            runs[-1].append(at)
        else:
            runs.append([at])
    for run in runs:
        clear = [at for at in run if inside[at] >= min(MARKED, 0.7 * inside[run].max())]
        yield list(range(clear[0], clear[-1] + 1))
