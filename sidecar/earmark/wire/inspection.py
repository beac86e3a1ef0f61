"""What `inspect` answers."""

from datetime import date, datetime
from typing import Any

from pydantic import Field

from earmark.wire.base import Answered, Memory, Prosody, Source, Speaker

SALIENCE = "From 0 to 1. It decays with time, and grows with evidence."


class Episode(Memory):
    """A caller's turn, or with the kind `summary` a summary of several."""

    status: str = Field(description="active, summarised or retired.")
    salience: float = Field(default=1, description=SALIENCE)
    summary_id: str | None = Field(default=None, description="The summary that stands for it.")
    intent: str
    trust: float
    name: str | None = None
    question: str | None = Field(default=None, description="What the agent had just asked.")
    prosody: Prosody | None = None
    stance: str | None = None
    state: str | None = None
    note: str | None = Field(default=None, description="How it was said, if that is worth saying.")
    views: list[str] = Field(default=[], description="The vectors that fusion has given it, beside that of its words.")


class Fact(Memory):
    subject: str
    relation: str
    group: str = Field(default="other", description="Its relation's schema, such as health or places.")
    value: str
    negated: bool
    status: str
    valid_from: datetime | None
    valid_to: datetime | None
    confirmed_at: datetime | None = Field(default=None, description="By an operator, since it was last said.")
    confidence: float
    critical: bool
    reason: str | None = None
    agent: str | None = Field(default=None, description="The agent that heard it.")
    salience: float = Field(default=1, description=SALIENCE)
    retired: bool = Field(default=False, description="It has decayed, and is out of primers.")
    disputed_with: list[str] = []


class Promise(Memory):
    by: str
    due: date | None
    status: str


class Attempt(Answered):
    step: str
    worked: bool


class MatterEvent(Answered):
    text: str
    at: datetime
    source: Source


class Matter(Memory):
    """Its `kind` is appointment, order, ticket, refund, claim, quote, complaint or service."""

    status: str = Field(description="open, booked, cancelled, resolved or past.")
    about: str | None
    when: str | None = Field(description="ISO 8601: a day, or a day and a time, on the caller's own clock.")
    earlier: list[str] = Field(description="What `when` was before it was moved, oldest first.")
    references: list[str]
    amounts: list[str] = Field(description="As they were said.")
    tried: list[Attempt]
    history: list[MatterEvent]


class SummaryLine(Answered):
    part: str = Field(description="reason, done, open or changed.")
    text: str
    sources: list[Source]
    memory_id: str | None = Field(default=None, description="The matter, promise or fact that it tells of.")


class Feeling(Memory):
    feeling: str
    about: str | None
    salience: float = Field(description="Its strength, which fades.")


class Trait(Memory):
    confidence: float
    calls: int
    against: int = Field(description="Turns that speak against it.")


class Lesson(Memory):
    status: str = Field(description="active or retired.")
    standing: bool = Field(description="It is about manner, and so in every primer.")
    steps: list[str]
    applied: int
    helped: int


class Cluster(Answered):
    id: str
    since: datetime
    fact_ids: list[str]


class Candidate(Answered):
    id: str
    score: float
    why: dict[str, float] = Field(description="The evidence for it, by channel.")
    fate: str = Field(description="told, over_budget or no_help.")


class StoredTurn(Answered):
    id: str
    turn_id: str
    number: int | None = Field(default=None, description="A caller's turns count from 1.")
    speaker: Speaker
    name: str | None = None
    text: str
    said_at: datetime | None = None
    interrupted: bool
    prosody: Prosody | None = None
    screen: dict[str, Any] | None = None
    tool: dict[str, Any] | None = None
    stance: str | None = None
    cues: list[str] = []
    state: str | None = None
    recalled: list[str] = Field(description="The ids of the memories in this turn's primer.")
    considered: list[Candidate] = Field(default=[], description="The candidates for that primer.")


class StoredCall(Answered):
    call_id: str
    started_at: datetime
    language: str = "en"
    agent: str | None
    shadow: bool
    turns: list[StoredTurn]
    summary: list[SummaryLine] = []
    arc: list[str] = Field(default=[], description="The caller's working states, in order.")
    llm_error: str | None = None  # why the optional LLM added nothing to this call


class Inspection(Answered):
    episodes: list[Episode] = []
    facts: list[Fact] = []
    promises: list[Promise] = []
    matters: list[Matter] = []
    traits: list[Trait] = []
    feelings: list[Feeling] = []
    lessons: list[Lesson] = []
    clusters: list[Cluster] = []
    calls: list[StoredCall] = Field(default=[], description="Both sides of each call, as stored.")
