"""What intake knows of a call before its next turn. Every door gives it this, so every door stores the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from earmark_pipelines.language.analysis import CONTEXT_TURNS
from earmark_pipelines.records import Call, Speaker, Turn
from earmark_pipelines.redaction import WINDOW, Finding
from earmark_pipelines.redaction.scan import Scan

# What is still off the record: the agent's reply, the caller's next turn too, or the rest of the call.
Secrecy = Literal["reply", "next", "rest"]
MOST_TURNS_WITH_SECRETS, MOST_TERMS = 64, 256


@dataclass(frozen=True, slots=True, repr=False)
class Unkept:
    """What was heard and must not be stored, by which a repeat is known. It lives in memory only."""

    secrets: Mapping[str, tuple[Finding, ...]] = field(default_factory=dict)  # by the id of their turn
    terms: tuple[str, ...] = ()  # of what is off the record
    reply: Turn | None = None  # the agent's last turn, if it was left out. It may have asked for a secret

    def with_secrets(self, found: Mapping[str, Sequence[Finding]]) -> Self:
        more = {turn: (*self.secrets.get(turn, ()), *values) for turn, values in found.items() if values}
        return replace(self, secrets=dict(list({**self.secrets, **more}.items())[-MOST_TURNS_WITH_SECRETS:]))

    def with_terms(self, terms: set[str]) -> Self:
        return replace(self, terms=(*self.terms, *sorted(terms.difference(self.terms)))[-MOST_TERMS:])


@dataclass(frozen=True, slots=True)
class SoFar:
    kept: tuple[Turn, ...] = ()  # the latest turns, as stored
    gap_at: int = 0
    secrecy: Secrecy | None = None
    unkept: Unkept = field(default_factory=Unkept)
    scans: Mapping[tuple[Speaker, str], Scan] = field(default_factory=dict, compare=False)  # only to save work

    @classmethod
    def of(cls, call: Call, stored: Sequence[Turn], unkept: Unkept) -> Self:
        secrecy: Secrecy | None = (
            "rest" if call.secret_rest else "next" if call.secret_next else "reply" if call.secret_reply else None
        )
        return cls(tuple(stored[-WINDOW:]), call.gap_at, secrecy, unkept)

    @property
    def spoken(self) -> list[Turn]:
        return [turn for turn in self.kept if not turn.tool]

    @property
    def run(self) -> list[Turn]:
        """What is stored just before the next turn, with nothing left out in between."""
        return [turn for turn in self.spoken if turn.position > self.gap_at]

    @property
    def context(self) -> list[Turn]:
        """What the analyser is shown before the next turn."""
        return [self.unkept.reply] if self.unkept.reply else self.run[-CONTEXT_TURNS:]

    def with_kept(self, turn: Turn) -> Self:
        unkept = self.unkept if turn.tool else replace(self.unkept, reply=None)
        return replace(self, kept=(*self.kept, turn)[-WINDOW:], unkept=unkept)

    def with_left_out(self, turn: Turn) -> Self:
        unkept = self.unkept if turn.tool else replace(self.unkept, reply=turn if turn.speaker == "agent" else None)
        return replace(self, gap_at=turn.position, unkept=unkept)

    def as_now_stored(self, turns: Mapping[str, Turn]) -> Self:
        """After an erasure. No later turn may be read as the answer to something that is gone."""
        gone = [turn.position for turn in self.kept if turn.id not in turns]
        kept = tuple(turns[turn.id] for turn in self.kept if turn.id in turns)
        return replace(self, kept=kept, gap_at=max([self.gap_at, *gone]))
