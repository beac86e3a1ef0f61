"""Matters while they are being folded, and which of them some words are about."""

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta, timezone, tzinfo

from earmark_pipelines.claims import Claim
from earmark_pipelines.dealings import Slot
from earmark_pipelines.language.matter_words import kinds_of, nouns_of, things_in
from earmark_pipelines.matters.views import LIVE, Attempt, Event, Status
from earmark_pipelines.records import Turn

COMPARED = 24  # the latest
LAST_ZONE = timezone(timedelta(hours=-12))  # where a day ends last


def matter_id(source_id: str) -> str:
    return f"{source_id}-matter"


def reference_key(reference: str) -> str:
    return "".join(filter(str.isalnum, reference)).casefold()


@dataclass(eq=False, slots=True)
class File:
    id: str
    kind: str
    status: Status = "open"
    about: str | None = None
    when: Slot = field(default_factory=Slot)
    zone: tzinfo = LAST_ZONE
    earlier: list[Slot] = field(default_factory=list)
    references: dict[str, str] = field(default_factory=dict)  # by their keys
    amounts: tuple[str, ...] = ()
    tried: list[Attempt] = field(default_factory=list)
    nouns: dict[str, None] = field(default_factory=dict)
    turns: dict[str, Turn] = field(default_factory=dict)
    rulings: list[Claim] = field(default_factory=list)
    history: list[Event] = field(default_factory=list)

    def copy(self) -> "File":
        lists = {name: copy(getattr(self, name)) for name in ("earlier", "references", "nouns", "turns", "history")}
        return replace(self, **lists)

    def note(self, text: str, source: Turn | Claim) -> None:
        if isinstance(source, Turn):
            self.cite(source)
        if not self.history or (self.history[-1].text, self.history[-1].source.call_id) != (text, source.call_id):
            self.history.append(Event(text, source))

    def cite(self, *turns: Turn) -> None:
        for turn in turns:
            self.turns[turn.id] = turn
            self.zone = turn.said_at.tzinfo or self.zone

    def move_to(self, slot: Slot) -> bool:
        """True if that is a change of plan, and not just more detail."""
        old, self.when = self.when, slot
        if moved := bool(old.day) and (old.day != slot.day or old.minutes not in (None, slot.minutes)):
            self.earlier.append(old)
        return moved

    def add_references(self, references: Iterable[str]) -> None:
        for reference in references:
            self.references.setdefault(reference_key(reference), reference)

    def status_at(self, moment: datetime | None) -> Status:
        """Once its day is over, nothing says how it went."""
        if moment and self.when.day and self.status in LIVE:
            lapses = self.status == "booked" or self.kind in ("appointment", "refund", "quote")
            if lapses and moment > datetime.combine(self.when.day, time.max, self.zone):
                return "past"
        return self.status

    def answers_to(self, nouns: Collection[str]) -> bool:
        return answers_to(self.kind, self.nouns, nouns)


def answers_to(kind: str, known_as: Collection[str], nouns: Collection[str]) -> bool:
    """A table is a booking. It is not the dentist's, though a booking that was never called anything else may be."""
    for named in set(kinds_of(nouns)) & {kind, *kinds_of(known_as)}:
        said, own = (set(things_in(nouns_of(each, named))) for each in (nouns, known_as))
        if not said or not own or said & own:
            return True
    return False


class Docket:
    def __init__(self) -> None:
        self.files: list[File] = []

    def open(self, kind: str, source_id: str) -> File:
        """One turn may open two, as when an order is cancelled and refunded."""
        new_id = matter_id(source_id)
        taken = any(file.id == new_id for file in self.files[-COMPARED:])
        return self.add(File(f"{new_id}-{kind}" if taken else new_id, kind))

    def add(self, file: File) -> File:
        self.files.append(file)
        return file

    def put_back(self, file: File, as_it_was: File) -> None:
        """One that had only just been opened goes."""
        at = self.files.index(file)
        self.files[at : at + 1] = [as_it_was] if as_it_was.history else []

    def latest(self) -> list[File]:
        return self.files[: -COMPARED - 1 : -1]

    def live(self, moment: datetime) -> list[File]:
        """The latest first."""
        return [file for file in self.latest() if file.status_at(moment) in LIVE]

    def with_reference(self, references: Iterable[str]) -> File | None:
        keys = set(map(reference_key, references))
        return next((f for f in reversed(self.files) if not keys.isdisjoint(f.references)), None) if keys else None

    def with_id(self, wanted: str) -> File | None:
        """A matter takes its id from its first turn, which a new reading may make its second."""
        source_id = wanted.removesuffix(matter_id(""))
        exact = next((file for file in reversed(self.files) if file.id == wanted), None)
        return exact or next((file for file in self.files if source_id in file.turns), None)
