"""What is on the table in one call, and not yet agreed."""

from dataclasses import dataclass, field
from datetime import date

from earmark_pipelines.dealings import Dealing, Slot
from earmark_pipelines.matters.slots import agrees, over
from earmark_pipelines.records import Turn


@dataclass(slots=True)
class Negotiation:
    slot: Slot = field(default_factory=Slot)
    day_from: Turn | None = None
    time_from: Turn | None = None
    choices: tuple[Slot, ...] = ()  # offered together, and none taken yet
    days_named: set[date] = field(default_factory=set)
    nouns: list[str] = field(default_factory=list)  # the latest last
    cues: set[str] = field(default_factory=set)
    offered: bool = False
    accepted: bool = False
    turned_down: bool = False  # by either side, with nothing in its place yet

    def mention(self, dealing: Dealing) -> None:
        self.nouns += dealing.nouns
        self.cues.update(dealing.cues)
        self.days_named.update(slot.day for slot in dealing.slots if slot.day)

    def propose(self, turn: Turn, dealing: Dealing) -> None:
        slots = dealing.slots
        if not slots:
            return
        self.turned_down = False
        if len(slots) > 1 and "either" in dealing.cues:
            days = {slot.day for slot in slots} - {None} or {self.slot.day}
            self.choices, self.slot = slots, Slot(days.pop() if len(days) == 1 else None)
            self.day_from = self.time_from = turn
            return
        taken = [choice for choice in self.choices if agrees(choice, slots[-1])]
        if len(taken) == 1:
            self.slot, self.choices = over(self.slot, taken[0]), ()
        for slot in slots:
            self.slot = over(self.slot, slot)
            self.day_from = turn if slot.day else self.day_from
            self.time_from = turn if slot.minutes is not None else self.time_from

    def standing(self) -> tuple[Slot, list[Turn]]:
        """With the turns that named it."""
        if self.turned_down:
            return Slot(), []
        return self.slot, [turn for turn in (self.day_from, self.time_from) if turn]
