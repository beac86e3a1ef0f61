"""What the page and its private routes say to each other."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import StringConstraints, model_validator

from earmark.wire.base import Answered, Id, Moment, Sent
from earmark.wire.primers import SentPrimer
from earmark.wire.verbs import Affected


class FindCallers(Sent):
    containing: Annotated[str, StringConstraints(max_length=256)] = ""


class Callers(Answered):
    names: list[str]
    exact: bool  # the first is the whole name that was asked for
    more: bool  # the search stopped before it had seen every caller


class CallInProgress(Answered):
    call_id: str
    connection_id: str
    caller: str | None  # None until the host has verified them
    shadow: bool


class Overview(Answered):
    tenant: str
    admin: bool
    speech: bool
    llm: bool
    body_mb: int
    known: bool  # the caller who was asked about
    calls: list[CallInProgress]  # for an agent key, only that caller's


class Amend(Sent):
    caller: Id
    memory_id: Id
    action: Literal["correct", "strike", "confirm", "close", "reopen"]
    value: Id | None = None
    dry_run: bool = False

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if (self.action == "correct") != (self.value is not None):
            raise ValueError("give a value to correct a fact, and none for any other action")
        return self


class Amended(Answered):
    changed: list[Affected]


class Watch(Sent):
    caller: Id | None = None


class AskExpiring(Sent):
    caller: Id


class Expiring(Answered):
    records: int
    erased: list[Affected]
    changed: list[Affected]


class AskHistory(Sent):
    caller: Id
    call_id: Id | None = None  # left out, the latest
    at: Moment | None = None


class AskSoFar(Sent):
    call_id: Id
    caller: Id | None = None  # left out for a call in progress that is not verified


class PrimedCall(Answered):
    call_id: str
    started_at: datetime
    shadow: bool


class CallerTurn(Answered):
    number: int
    text: str
    primed: bool  # it had a primer, whether or not that was kept


class Told(Answered):
    call_id: str
    turns: list[CallerTurn]
    primers: list[SentPrimer]


class History(Answered):
    calls: list[PrimedCall]
    chosen: Told | None


class Tried(Answered):
    primer: SentPrimer
    tokens: int
