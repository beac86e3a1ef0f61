"""Where one call has got to, while its turns are applied to the caller's matters."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from earmark_pipelines.matters.docket import Docket, File
from earmark_pipelines.matters.in_call.negotiation import Negotiation
from earmark_pipelines.records import HeardTurn, Turn

SURE, LIKELY, EXPECTED = 0.7, 0.5, 0.3  # the last is for an act that the turn before calls for


@dataclass(frozen=True, slots=True)
class Provisional:
    """A read-back can sound just like a booking. It was none if the caller says no, or agrees and is then refused."""

    file: File
    as_it_was: File
    table: Negotiation
    said_in: Turn
    agreed: bool = False


@dataclass(slots=True)
class Proceedings:
    docket: Docket
    table: Negotiation = field(default_factory=Negotiation)
    focus: File | None = None  # what the call is about by now
    made: File | None = None  # what it last booked or raised
    provisional: Provisional | None = None
    problem: Turn | None = None  # reported, and not yet taken up
    advice: Turn | None = None  # given, with no result yet

    def about(self, *kinds: str) -> File | None:
        return self.focus if self.focus and self.focus.kind in kinds else None

    def live(self, turn: HeardTurn, *kinds: str) -> list[File]:
        return [file for file in self.docket.live(turn.said_at) if not kinds or file.kind in kinds]

    def meant(self, files: Sequence[File]) -> File | None:
        """Of several, none unless the call shows which."""
        named = [file for file in files if file.when.day in self.table.days_named]
        return only(named) or (self.focus if self.focus in files else only(files))


def only(files: Sequence[File]) -> File | None:
    return files[0] if len(files) == 1 else None
