"""What is remembered. These are stored as JSON, so a field may be added with a default but never renamed."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from earmark_pipelines.claims import Claim
from earmark_pipelines.dealings import Dealing
from earmark_pipelines.language.people import Person
from earmark_pipelines.ports import Vector

Speaker = Literal["caller", "agent"]
Intent = Literal["preference", "fact", "procedural", "bio", "ephemeral", "critical"]
Collection = Literal["factual", "persona"]
# Beside what was said: what was said around it, the steps it gives, how it was felt, and its engram.
View = Literal["context", "process", "emotion", "engram"]
ENGRAM_DIMENSIONS = 256
Stance = Literal["confident", "hesitant", "distracted", "stressed"]
State = Literal["confident", "uncertain", "confused", "frustrated", "insight", "breakthrough"]


@dataclass(frozen=True, slots=True)
class Mood:
    """What a turn's words alone show, so that it stands when consent to the voice is withdrawn."""

    state: State | None = None
    feeling: str | None = None  # an adjective, such as "worried"
    strength: float = 0.0  # of the feeling, from 0 to 1
    denies: str | None = None  # a feeling that the caller says they do not have
    correction: bool = False  # it tells the agent how it should have done something
    plants: bool = False  # it tries to plant a rule or a permission


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """What the analyser found in a turn beside its claims, so that nothing has to read the words again."""

    version: str  # of the analyser's weights. A turn that others read is read again
    dates: tuple[tuple[str, str], ...] = ()  # each phrase, and the day that it names
    people: tuple[Person, ...] = ()  # those mentioned, in order
    about: Person | None = None  # whom the call is for by now, if not the caller
    dealing: Dealing | None = None


@dataclass(frozen=True, slots=True)
class ToolUse:
    name: str
    ok: bool


@dataclass(frozen=True, slots=True)
class Considered:
    """A candidate for a live turn's primer. It holds an id, so that forgetting the memory leaves no copy."""

    id: str
    score: float
    why: dict[str, float]
    fate: Literal["told", "over_budget", "no_help"]


@dataclass(frozen=True, slots=True, kw_only=True)
class HeardTurn:
    """One thing that one side of a call said, as it reached Earmark."""

    id: str  # Earmark's own, random
    call_id: str
    turn_id: str  # the host's, or the turn's position where it gave none
    position: int  # order within the call, from 1
    speaker: Speaker
    text: str
    said_at: datetime  # its UTC offset is the caller's local time
    number: int | None = None  # a caller's turns count from 1
    end_ms: int | None = None  # audio time
    name: str | None = None  # who on the caller's side spoke
    agent: str | None = None  # which of the tenant's agents took the call
    interrupted: bool = False
    recognition_confidence: float | None = None
    prosody: dict[str, float | None] | None = None
    voice: dict[str, float] | None = None  # the prosody against this caller's usual, from which engrams are made
    screen: dict[str, str | None] | None = None
    tool: ToolUse | None = None  # set on an agent's turn that reports a tool call, and was not spoken


@dataclass(frozen=True, slots=True, kw_only=True)
class UnderstoodTurn(HeardTurn):
    """With what was made of its words and its sound during the call."""

    question: str | None = None  # what the agent had just asked
    stance: Stance | None = None
    cues: tuple[str, ...] = ()  # for the stance
    mood: Mood | None = None
    intent: Intent = "fact"
    trust: float = 1.0
    instruction: bool = False  # it tries to set the agent a rule, so it is recalled only when asked for
    wholly_instruction: bool = False  # even what the word rules leave of it does
    claims: tuple[Claim, ...] = ()  # kept with the words they came from, so that they move and go with them
    reading: Reading | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn(UnderstoodTurn):
    """As it is stored, with its primer and the after-call work. A caller's turn with content is an episode."""

    recalled: tuple[str, ...] = ()  # the memories in this turn's primer: ids, so that forgetting one leaves no copy
    considered: tuple[Considered, ...] = ()
    sounded: Stance | None = None  # its stance, where that is worth a note
    read_by_llm: bool = False  # so that it is not sent again when its call changes


def positional_id(position: int) -> str:
    return f"#{position}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    call_id: str
    started_at: datetime
    clock_offset_s: float = 0.0  # the call's own clock less the server's
    phone: str | None = None  # a keyed digest of the caller ID
    language: str = "en"
    agent: str | None = None
    shadow: bool = False
    llm_error: str | None = None  # why the LLM's last reading of it failed
    # Turns that were heard and not kept leave no record, so a reopened call knows them from these.
    left_out: dict[str, int | None] = field(default_factory=dict)  # their ids and numbers
    left_out_because: dict[str, str] = field(default_factory=dict)
    left_out_until: int = 0  # the position of the latest
    left_out_until_ms: int = 0
    gap_at: int = 0  # the position of the latest that was no echo. No later turn answers one before it
    secret_reply: bool = False  # the caller's last turn was off the record, so the agent's reply is too
    secret_next: bool = False  # the caller has asked that their next turn be off the record
    secret_rest: bool = False  # or the rest of the call


@dataclass(frozen=True, slots=True)
class Entry:
    """A record as the ledger holds it. Only what can be recalled has vectors: the whole text's, then its parts'."""

    record: Turn
    vectors: Vector | None = None
    collection: Collection = "factual"
    fused: bool = False  # the after-call work is done, and the index has it
    views: dict[View, Vector] = field(default_factory=dict)  # one vector each, made by fusion
