"""A caller's profile, a call's summary, and what a host may say of matters and promises."""

from contextlib import suppress
from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from earmark.wire.base import Answered, Id, Moment, Sent
from earmark.wire.inspection import Fact, Matter, Promise, SummaryLine

Kind = Literal["appointment", "order", "ticket", "refund", "claim", "quote", "complaint", "service"]
Status = Literal["open", "booked", "cancelled", "resolved"]


def _day_or_time(written: object) -> str:
    for shape in (date, datetime):
        with suppress(TypeError, ValueError):
            found = written if isinstance(written, date) else shape.fromisoformat(written)  # type: ignore[arg-type]
            if 1900 <= found.year <= 2999:
                return found.isoformat()
    raise ValueError("give an ISO 8601 day or time from 1900 to 2999, such as 2026-04-21 or 2026-04-21T10:00")


When = Annotated[str, BeforeValidator(_day_or_time)]


class _MatterFields(Sent):
    caller: Id
    status: Status | None = None
    when: When | None = Field(default=None, description="A day, or a day and a time, on the caller's own clock.")
    about: Id | None = None
    reference: Id | None = None
    amount: Id | None = Field(default=None, description="As it should be read out, such as $42.50.")

    def given(self) -> dict[str, str]:
        return self.model_dump(exclude={"caller", "matter_id"}, exclude_none=True)


class CreateMatter(_MatterFields):
    """If a matter of this kind has the `reference` already, that one is amended."""

    kind: Kind


class AmendMatter(_MatterFields):
    matter_id: Id

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.given():
            raise ValueError("give status, when, about, reference or amount")
        return self


class ClosePromise(Sent):
    caller: Id
    promise_id: Id


class Summary(Answered):
    call_id: str
    started_at: datetime
    lines: list[SummaryLine]


class AskProfile(Sent):
    caller: Id
    max_tokens: int | None = Field(default=None, ge=0)
    at: Moment | None = None


class Profile(Answered):
    """Of a caller who is not known, it is empty."""

    primer: str = Field(default="", description="The one that a live call would open with.")
    tokens: int = 0
    name: str | None = Field(default=None, description="What they ask to be called, or else their name.")
    matters: list[Matter] = Field(default=[], description="Open or booked, the soonest first.")
    overdue: list[Promise] = []
    promises: list[Promise] = Field(default=[], description="Open, and not overdue.")
    critical: list[Fact] = []
    last_call: Summary | None = None


class AskSummary(Sent):
    caller: Id
    call_id: Id
