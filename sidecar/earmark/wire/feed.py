"""The change feed and its webhooks: requests and replies."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, HttpUrl, StringConstraints

from earmark.wire.base import Answered, Id, Sent

EventType = Literal[
    "call.summarised", "fact.changed", "matter.changed", "promise.changed", "promise.due", "caller.forgotten"
]
CONTENT_FIELDS = {
    "call.summarised": "summary",
    "fact.changed": "fact",
    "matter.changed": "matter",
    "promise.changed": "promise",
    "promise.due": "promise",
    "caller.forgotten": "reason",
}
Cursor = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{8}-[0-9]{1,18}$")]


class ReadChanges(Sent):
    after: Cursor | None = Field(
        default=None, description="The last reply's cursor. Without it, from the oldest event."
    )
    limit: int = Field(default=100, ge=1, le=1000)


class Change(Answered):
    """An event of the feed, and the body of a webhook."""

    id: str
    type: str
    timestamp: datetime
    cursor: str
    data: dict[str, Any] = Field(
        description="`caller`, an `id`, and the `fact`, `matter`, `promise` or `summary`: null if it is gone."
    )


class Changes(Answered):
    changes: list[Change]
    cursor: str
    more: bool = Field(description="There are later events already.")


class AddWebhook(Sent):
    url: HttpUrl
    types: list[EventType] = Field(default=[], max_length=len(CONTENT_FIELDS), description="All, if left out.")


class ChosenWebhook(Sent):
    id: Id


class ResumeWebhook(ChosenWebhook):
    skip: bool = Field(default=False, description="Give up on the event that it is failing on.")


class Webhook(Answered):
    id: str
    url: str
    types: list[str]
    state: str = Field(description="ok, failing or stopped.")
    behind: int = Field(description="Events that it has yet to pass, of any type.")
    failures: int = Field(description="In a row.")
    retry_at: datetime | None
    trouble: str | None


class NewWebhook(Webhook):
    secret: str = Field(description="Shown this once.")


class FeedStatus(Answered):
    on: bool
    cursor: str | None = Field(default=None, description="That of the newest event.")
    events: int = Field(default=0, description="How many count towards feed.most_events.")
    full: bool = Field(default=False, description="New changes are waiting for a receiver to catch up.")
    waiting: int = Field(default=0, description="Callers who may have changes that are not yet events.")
    webhooks: list[Webhook] = []
