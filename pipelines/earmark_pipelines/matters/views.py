"""A matter, as the rest of Earmark sees it. Always folded from turns and the host's records, and never stored."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from earmark_pipelines.claims import Claim
from earmark_pipelines.derived import Derived
from earmark_pipelines.records import Turn

Status = Literal["open", "booked", "cancelled", "resolved", "past"]
LIVE = ("open", "booked")
TROUBLES = ("ticket", "claim", "complaint")


@dataclass(frozen=True, slots=True)
class Attempt:
    step: str
    worked: bool


@dataclass(frozen=True, slots=True)
class Event:
    text: str
    source: Turn | Claim


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Matter(Derived):
    status: Status
    about: str | None
    when: str | None  # ISO 8601, in the caller's local time
    earlier: tuple[str, ...]
    references: tuple[str, ...]
    amounts: tuple[str, ...]
    tried: tuple[Attempt, ...]
    history: tuple[Event, ...]
    nouns: frozenset[str]  # what it has been called
    rulings: tuple[Claim, ...]  # the host's
    leads_until: datetime | None  # with no news by then, it is told only when asked for

    @property
    def record_ids(self) -> list[str]:
        """Erase all of these to forget it."""
        return [*(turn.id for turn in self.turns), *(claim.id for claim in self.rulings)]

    def leads(self, now: datetime | None) -> bool:
        return self.status in LIVE and not (now and self.leads_until and self.leads_until < now)
