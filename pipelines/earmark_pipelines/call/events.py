"""What goes into the call machine, and the effects that come out of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from earmark_pipelines.ports import Vector
from earmark_pipelines.records import Speaker, ToolUse


class Sound(Protocol):
    """How a turn sounded. The machine only passes it on."""

    @property
    def silent(self) -> bool: ...


class Found(Protocol):
    """What a search gave."""

    @property
    def failed(self) -> bool: ...

    @property
    def names(self) -> Sequence[str]: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Said:
    """A finished turn. One from the recogniser comes with its number and has had its primer; the host's has neither."""

    speaker: Speaker
    text: str = field(repr=False)
    host_id: str | None = None
    number: int | None = None
    name: str | None = None
    interrupted: bool = False
    start_ms: int = 0
    end_ms: int = 0
    confidence: float | None = None
    tool: ToolUse | None = None
    embedded: Mapping[str, Vector] | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Question:
    """What a search is for. Turn 0 is the opening primer."""

    turn: int = 0
    heard: str = field(default="", repr=False)
    sound: Sound | None = None
    with_opening: bool = False


@dataclass(frozen=True, slots=True)
class Speaking:
    """A turn is under way, and will need a draft even if no words come before the deadline."""

    turn: int


@dataclass(frozen=True, slots=True)
class WordsSoFar:
    """A host gives no warning that its turn is over, so its words come with their sound and get the whole search."""

    turn: int
    text: str
    sound: Sound | None = None


@dataclass(frozen=True, slots=True)
class Deadline:
    turn: int
    end_ms: int


@dataclass(frozen=True, slots=True)
class LastWords:
    turn: int
    text: str
    end_ms: int
    sound: Sound


@dataclass(frozen=True, slots=True)
class TurnOver:
    said: Said
    sound: Sound | None = None  # the caller's has one


@dataclass(frozen=True, slots=True)
class Asked:
    """`open_turn` is the sound of what the host has yet to transcribe, if the transcripts are the host's."""

    request: object
    text: str | None
    open_turn: Sound | None


@dataclass(frozen=True, slots=True)
class Joined:
    """Someone wants the opening primer."""

    request: object


@dataclass(frozen=True, slots=True)
class Identify:
    """Also an effect: move the call to that caller, and answer with `Moved`."""

    request: object


@dataclass(frozen=True, slots=True)
class Feedback:
    """Also an effect: take it, and answer with `StepDone`."""

    request: object


@dataclass(frozen=True, slots=True)
class Erased:
    """Nothing drafted or begun before now may be told."""


@dataclass(frozen=True, slots=True)
class Searched:
    search: int
    found: Found


@dataclass(frozen=True, slots=True)
class Stored:
    """The caller's turn is in the ledger, or was left out."""

    turn: int


@dataclass(frozen=True, slots=True)
class Moved:
    forgotten: bool  # so there was no call to move


@dataclass(frozen=True, slots=True)
class StepDone:
    """If it failed, the later steps are skipped: to acknowledge a later turn would hide the loss of this one."""

    failed: bool = False


@dataclass(frozen=True, slots=True)
class TimeToPrefetch:
    pass


@dataclass(frozen=True, slots=True)
class OutOfPatience:
    waiting: int


@dataclass(frozen=True, slots=True)
class Search:
    """Answer with `Searched`."""

    search: int
    question: Question


@dataclass(frozen=True, slots=True)
class Analyse:
    """Now, before later audio pushes this turn's out."""

    sound: Sound


@dataclass(frozen=True, slots=True)
class Priming:
    """The turn has its last words, and is waiting for its primer."""

    turn: int


@dataclass(frozen=True, slots=True)
class Store:
    """Answer with `StepDone`, after `Stored` for a caller's turn."""

    said: Said
    sound: Sound | None
    repeated: bool


Reason = Literal["draft", "unasked", "asked", "joined", "identified"]


@dataclass(frozen=True, slots=True)
class Tell:
    reason: Reason
    found: Found
    in_doubt: bool  # the caller is being identified, so it may be the wrong person's
    took_s: float = 0.0
    end_ms: int | None = None
    request: object = None
    leads_reply: bool = False  # the agent's next reply will rest on it


@dataclass(frozen=True, slots=True)
class Later:
    seconds: float
    event: TimeToPrefetch | OutOfPatience


FromCall = Speaking | WordsSoFar | Deadline | LastWords | TurnOver | Asked | Joined | Identify | Feedback | Erased
Event = FromCall | Searched | Stored | Moved | StepDone | TimeToPrefetch | OutOfPatience
Effect = Search | Analyse | Priming | Store | Identify | Feedback | Tell | Later
