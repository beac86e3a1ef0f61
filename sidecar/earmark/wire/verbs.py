"""The five verbs: their requests and replies."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from earmark.wire.base import (
    MOST_TURNS,
    Answered,
    Id,
    Language,
    Moment,
    OffTheRecord,
    Persona,
    Prosody,
    Recalled,
    Screen,
    Sent,
    Speaker,
    Text,
    Tool,
)

Mode = Literal["auto", "hybrid", "semantic", "temporal", "priority"]


class Turn(Sent):
    speaker: Speaker
    text: Text
    id: Id | None = None
    name: Id | None = Field(default=None, description="Which person on the caller's side spoke.")
    interrupted: bool = False
    prosody: Prosody | None = None
    screen: Screen | None = None
    tool: Tool | None = None


class ImportedFact(Sent):
    """A fact from the host's records. The same `record_id` again updates it, or with `retracted` closes it."""

    record_id: Id
    relation: Id | None = None
    value: Id | None = None
    subject: Id = "caller"
    negated: bool = False
    retracted: bool = False

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.retracted and not (self.relation and self.value):
            raise ValueError("give relation and value, or retracted: true")
        return self


class Remember(Sent):
    caller: Id
    turns: list[Turn] = Field(max_length=MOST_TURNS, fail_fast=True)
    facts: list[ImportedFact] = Field(default=[], max_length=MOST_TURNS, fail_fast=True)
    call_id: Id | None = None
    started_at: Moment | None = None
    language: Language | None = None
    agent: Id | None = Field(default=None, description="Which of the tenant's agents took the call.")
    wait: bool = Field(default=False, description="Answer once the call is fused, not just durable.")
    even_if_forgotten: bool = Field(default=False, description="Store turns of this call_id that were forgotten.")

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        texts: dict[str, str] = {}
        for at, turn in enumerate(self.turns):
            if turn.id and texts.setdefault(turn.id, turn.text) != turn.text:
                raise ValueError(f"turn {at} has the id of an earlier turn but other words; give each its own id")
        return self


class TurnAudit(Answered):
    turn_id: str
    stored: bool
    reason: str | None = Field(default=None, description="Why it was not stored.")
    off_the_record: OffTheRecord | None = Field(default=None, description="Set on the turn that asked for it.")
    stages: list[dict[str, Any]] = []


class Remembered(Answered):
    call_id: str
    audit: list[TurnAudit]


class Recall(Sent):
    caller: Id
    query: Text
    limit: int = Field(default=5, ge=1, le=200)
    max_tokens: int | None = Field(default=None, ge=0)
    mode: Mode = "auto"
    thorough: bool = False
    at: Moment | None = None


class Recollection(Answered):
    primer: str
    tokens: int
    memories: list[Recalled]
    persona: Persona = Field(default_factory=Persona)


class Inspect(Sent):
    caller: Id
    at: Moment | None = None


class Forget(Sent):
    caller: Id
    memory_id: Id | None = None
    call_id: Id | None = None
    dry_run: bool = Field(default=False, description="Say what it would erase and change, and do nothing.")

    @model_validator(mode="after")
    def _one_clear_target(self) -> Self:
        targets = self.model_fields_set - {"caller", "dry_run"}
        if nulls := [name for name in targets if getattr(self, name) is None]:
            raise ValueError(f"{nulls[0]} is null; give an id, or leave it out to forget the whole caller")
        if len(targets) > 1:
            raise ValueError("give memory_id or call_id, not both")
        return self


class Receipt(Answered):
    callers: int
    calls: int
    records: int = Field(description="Turns of both sides, and imported facts.")


class Affected(Answered):
    id: str
    kind: str
    text: str | None = Field(description="Null once it has been erased.")
    critical: bool


class AffectedTurn(Answered):
    id: str
    text: str
    left: str | None = Field(description="Null if it goes whole.")


class Forgotten(Receipt):
    """In each list of memories, the critical ones come first."""

    shortened: int = Field(default=0, description="Those of the records that lose only a part.")
    dry_run: bool = False
    erased: list[Affected] = Field(default=[], description="Facts, promises, matters, lessons, feelings and traits.")
    changed: list[Affected] = Field(default=[], description="What is believed instead.")
    kept: list[Affected] = Field(default=[], description="They have another source, or only share the fact's words.")
    turns: list[AffectedTurn] = Field(default=[], description="In a dry run with a memory_id.")


class Sleep(Sent):
    caller: Id | None = None
    at: Moment | None = None


class SleepReport(Answered):
    calls_fused: int
    held_calls_expired: int
    callers: int = 0
    summaries: int = Field(default=0, description="Made or added to.")
    summaries_by_llm: int = 0
    summarised: int = 0
    retired: int = 0
    clusters: int = Field(default=0, description="Made, changed or dissolved.")
    deleted: int = Field(default=0, description="Turns whose retention had ended.")
