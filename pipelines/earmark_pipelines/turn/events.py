"""What goes into the turn machine and what comes out of it."""

from dataclasses import dataclass
from typing import Literal

from earmark_pipelines.ports import Vector

Stage = Literal["listening", "speech_tail", "anticipation", "search"]
# A guess at the words so far; a stretch of a turn that is still going on; or all that is left of a turn.
Urgency = Literal["partial", "piece", "final"]


@dataclass(frozen=True, slots=True)
class Frame:
    samples: Vector
    start_ms: int
    end_ms: int
    speech: float  # the probability that it is speech
    loud: bool  # it stands out from the line's noise, speech or not


@dataclass(frozen=True, slots=True)
class Flush:
    """No more audio is coming for now, so the open turn is over."""


@dataclass(frozen=True, slots=True)
class Aside:
    """Something else that happened on the call. It comes back out once the turns before it have finished."""

    payload: object


@dataclass(frozen=True, slots=True)
class StageChanged:
    turn: int
    stage: Stage


@dataclass(frozen=True, slots=True)
class Transcribe:
    """Answer with `transcribed`. A partial may go unanswered; the others only if they are withdrawn."""

    request: int
    audio: Vector
    urgency: Urgency
    doubtful: bool
    guess: str = ""  # the words last heard in the start of this audio


@dataclass(frozen=True, slots=True)
class Withdraw:
    request: int


@dataclass(frozen=True, slots=True)
class Partial:
    """The words so far: show them, and prefetch on them."""

    turn: int
    text: str


@dataclass(frozen=True, slots=True)
class Anticipate:
    """Draft a primer from what has been prefetched."""

    turn: int


@dataclass(frozen=True, slots=True)
class Deadline:
    """The last words are late: send the draft."""

    turn: int
    end_ms: int


@dataclass(frozen=True, slots=True)
class Search:
    """These are the turn's words, unless the caller goes on: send its primer."""

    turn: int
    text: str
    end_ms: int
    start_ms: int = 0


@dataclass(frozen=True, slots=True)
class Finished:
    turn: int
    text: str
    start_ms: int
    end_ms: int
    confidence: float


Input = Frame | Flush | Aside
Output = StageChanged | Transcribe | Withdraw | Partial | Anticipate | Deadline | Search | Finished | Aside
