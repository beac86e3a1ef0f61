"""What is believed, as the rest of Earmark sees it. Always derived from claims, and never stored."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

FactStatus = Literal["active", "historical", "disputed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """A turn, or one of the host's records."""

    call_id: str | None
    turn_id: str | None
    episode_id: str | None
    record_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    id: str  # of its first claim
    kind: Literal["fact"] = "fact"
    text: str  # holds the caller's own words, so escape it like any other
    sources: tuple[Source, ...]
    subject: str
    relation: str
    schema: str
    aspect: str | None
    value: str
    negated: bool
    status: FactStatus
    valid_from: datetime | None  # None where it was first heard of as already over
    valid_to: datetime | None
    said_at: datetime  # when it was last said, recorded or typed. A ruling on it says nothing anew
    last_said_at: datetime  # or confirmed
    confidence: float
    struck: bool  # it was withdrawn as untrue, so it is no history either
    revived: bool = False  # it holds only because what had ended it was forgotten
    critical: bool
    news_until: datetime | None  # until then it is in every primer
    reason: str | None
    agent: str | None
    record_id: str | None
    claim_ids: tuple[str, ...]  # drop all of these to forget it


@dataclass(frozen=True, slots=True, kw_only=True)
class Promise:
    id: str
    kind: Literal["promise"] = "promise"
    text: str
    sources: tuple[Source, ...]
    by: str  # "agent", "caller", or the name of who spoke
    due: date | None
    status: Literal["open", "done"]
    made_at: datetime
    done_at: datetime | None
    agent: str | None
    claim_ids: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Dispute:
    fact_ids: tuple[str, ...]
    text: str  # asks the agent to settle it


@dataclass(frozen=True, slots=True, kw_only=True)
class Beliefs:
    """Each in the order first heard."""

    facts: tuple[Fact, ...] = ()
    promises: tuple[Promise, ...] = ()
    disputes: tuple[Dispute, ...] = ()
    expiries: tuple[datetime, ...] = ()  # the moments at which a fact ends by itself, past and to come
