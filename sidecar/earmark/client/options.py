"""The optional arguments of the clients' methods. They mean what the fields of the same names do over HTTP."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, Literal, TypedDict

from earmark.wire.matters import Status
from earmark.wire.verbs import ImportedFact, Mode, Turn

When = datetime | str | None
Turns = Sequence[Turn | Mapping[str, Any]]


class RememberOptions(TypedDict, total=False):
    facts: Sequence[ImportedFact | Mapping[str, Any]]
    call_id: str | None
    started_at: When
    language: str | None
    agent: str | None
    wait: bool
    even_if_forgotten: bool


class RecallOptions(TypedDict, total=False):
    limit: int
    max_tokens: int | None
    mode: Mode
    thorough: bool
    at: When


class ForgetOptions(TypedDict, total=False):
    """None is refused, so that a missing id can't turn into forgetting the whole caller."""

    memory_id: str
    call_id: str
    dry_run: bool


class FeedbackOptions(TypedDict, total=False):
    memory_id: str | None
    query: str | None
    call_id: str | None
    turn: int | None
    at: When


class ConsentOptions(TypedDict, total=False):
    everyone: bool
    memory: bool | None
    prosody: bool | None
    screen: bool | None
    engrams: bool | None


class MatterOptions(TypedDict, total=False):
    status: Status | None
    when: date | datetime | str | None
    about: str | None
    reference: str | None
    amount: str | None


class AudioOptions(TypedDict):
    encoding: Literal["pcm_s16le", "mulaw", "alaw"]
    sample_rate: int


class CallOptions(TypedDict, total=False):
    caller: str | None
    phone: str | None
    outbound: bool
    call_id: str | None
    started_at: When
    language: str | None
    max_tokens: int | None
    agent: str | None
    shadow: bool


class LiveOptions(CallOptions, total=False):
    audio: AudioOptions | None
    transcripts: Literal["sidecar", "host"] | None
