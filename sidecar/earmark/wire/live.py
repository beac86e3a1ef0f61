"""The live socket's text frames, in both directions."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from earmark.wire.base import (
    Answered,
    Id,
    Language,
    Moment,
    OffTheRecord,
    Outcome,
    Persona,
    Prosody,
    Recalled,
    Screen,
    Sent,
    Speaker,
    Text,
    Tool,
)

# Audio that is only for prosody is not needed before the next event, and costs far less in batches.
PROSODY_BATCH_S = 0.32


class AudioFormat(Sent):
    encoding: Literal["pcm_s16le", "mulaw", "alaw"] = "pcm_s16le"
    sample_rate: int = Field(ge=1000, le=384_000)
    offset_ms: int | None = Field(
        default=None, ge=0, le=10**9
    )  # on reopening: the audio time of the first sample now sent


class Start(Sent):
    type: Literal["start"] = "start"
    caller: Id | None = None
    phone: Annotated[str, StringConstraints(max_length=256)] | None = None
    call_id: Id | None = None
    started_at: Moment | None = None
    language: Language | None = None
    max_tokens: int | None = Field(default=None, ge=0)
    audio: AudioFormat | None = None
    transcripts: Literal["sidecar", "host"] | None = None
    outbound: bool = False  # `phone` was dialled, so it never stands for the caller
    agent: Id | None = None
    shadow: bool = False  # the host will not show these primers to its agent

    @model_validator(mode="after")
    def _is_workable(self) -> Self:
        if self.caller is None and self.phone is None:
            raise ValueError('give caller (someone you have verified) or phone (caller ID, "" if there is none)')
        if self.transcripts == "sidecar" and self.audio is None:
            raise ValueError('transcripts is "sidecar", so audio must give the encoding and sample_rate')
        return self

    @property
    def needs_recogniser(self) -> bool:
        return self.audio is not None and self.transcripts != "host"


class Follow(Sent):
    type: Literal["follow"] = "follow"
    call_id: Id
    wait_s: float = Field(default=10, ge=0, le=60)  # for a call that has not started yet
    redacted: bool = False  # for a screen, and not the call's own agent: no words as spoken, and `kept` events


class Transcript(Sent):
    type: Literal["transcript"] = "transcript"
    speaker: Speaker
    text: Text
    final: bool
    id: Id | None = None
    name: Id | None = None
    interrupted: bool = False
    tool: Tool | None = None


class ScreenChange(Screen):
    type: Literal["screen"] = "screen"


class Identify(Sent):
    type: Literal["identify"] = "identify"
    caller: Id
    name: Id | None = None


class Pause(Sent):
    type: Literal["pause", "resume"]


class GetPrimer(Sent):
    type: Literal["get_primer"] = "get_primer"
    request_id: Id | int
    text: Text | None = None
    traceparent: Annotated[str, StringConstraints(max_length=256)] | None = None  # of the host's span that waits


class Feedback(Sent):
    type: Literal["feedback"] = "feedback"
    outcome: Outcome
    turn: int | None = Field(default=None, ge=1)  # whose primer is meant; the latest, if left out
    memory_id: Id | None = None  # or else everything in that primer


class End(Sent):
    type: Literal["end"] = "end"
    wait: bool = False
    discard: bool = False


HostEvent = Start | Follow | Transcript | ScreenChange | Identify | Pause | GetPrimer | Feedback | End


class Ready(Answered):
    type: Literal["ready"] = "ready"
    call_id: str
    primer: str
    persona: Persona = Field(default_factory=Persona)
    verified: bool
    audio_ms: int = 0  # the audio time of the first sample that this socket sends
    shadow: bool = False  # so that a follower, too, shows its agent nothing
    names: list[str] = []  # remembered ones, for the host's recogniser
    traced: bool = False  # the sidecar makes spans, so a `traceparent` is of use to it


class Identified(Answered):
    type: Literal["identified"] = "identified"
    primer: str
    persona: Persona = Field(default_factory=Persona)
    caller: str
    name: str | None = None
    names: list[str] = []


class StageEvent(Answered):
    type: Literal["stage"] = "stage"
    turn: int
    stage: str


class PartialEvent(Answered):
    type: Literal["partial"] = "partial"
    turn: int
    text: str


class PrimerEvent(Answered):
    type: Literal["primer"] = "primer"
    turn: int
    text: str = ""
    memories: list[Recalled] = []
    persona: Persona = Field(default_factory=Persona)
    heard: str
    complete: bool
    end_ms: int | None = None  # the audio time of the caller's last word so far
    request_id: str | int | None = None
    withheld: str | None = None
    took_ms: int | None = None  # from when the sidecar had the words, or the `get_primer`


class TurnEvent(Answered):
    type: Literal["turn"] = "turn"
    turn: int
    id: str | None
    text: str
    start_ms: int
    end_ms: int
    prosody: Prosody | None
    stance: str | None = None
    cues: list[str] = []
    state: str | None = None
    not_stored: str | None = None  # the reason, if it was not


class OffTheRecordEvent(OffTheRecord):
    type: Literal["off_the_record"] = "off_the_record"
    turn: int


class Kept(Answered):
    """What is stored of a caller's turn. It comes again if a later turn changes that."""

    type: Literal["kept"] = "kept"
    turn: int
    text: str


class Stored(Answered):
    """Acknowledges an agent's transcript that had an id."""

    type: Literal["stored"] = "stored"
    id: str


class PauseEvent(Answered):
    type: Literal["paused", "resumed"]


class ErrorEvent(Answered):
    type: Literal["error"] = "error"
    code: str
    message: str
    status: int | None = None  # set, as in HTTP, when the call could not be started or followed


class Closed(Answered):
    type: Literal["closed"] = "closed"
    call_id: str
    reason: str = "ended"  # or "dropped", "replaced", "failed" or "shutdown", after which the call may be reopened


SidecarEvent = (
    Ready
    | Identified
    | StageEvent
    | PartialEvent
    | PrimerEvent
    | TurnEvent
    | OffTheRecordEvent
    | Kept
    | Stored
    | PauseEvent
    | ErrorEvent
    | Closed
)
