"""What one turn's own words say of a matter. Stored as JSON: add fields with defaults, and rename none."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal


@dataclass(frozen=True, slots=True)
class Slot:
    """A day, a time, or both, as one turn named them."""

    day: date | None = None
    minutes: int | None = None  # after midnight
    half_known: bool = True  # or else `minutes` may be twelve hours early


@dataclass(frozen=True, slots=True, kw_only=True)
class Dealing:
    acts: dict[str, float] = field(default_factory=dict)  # the chance of each that is not negligible
    slots: tuple[Slot, ...] = ()
    nouns: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()  # the keys of a pack's `matters.cues`
    references: tuple[str, ...] = ()
    amounts: tuple[str, ...] = ()
    refund: Literal["promised", "paid"] | None = None

    def chance(self, act: str) -> float:
        return self.acts.get(act, 0.0)
