"""A call that runs elsewhere, as on a hosted platform, and that the sidecar knows only by its id."""

from typing import Annotated

from pydantic import Field, StringConstraints

from earmark.wire.base import Answered, Id, Sent, Text

Phone = Annotated[str, StringConstraints(max_length=256)]


class HostedCall(Sent):
    call_id: Id
    caller: Id | None = Field(default=None, description="Someone whom you have verified.")
    phone: Phone | None = Field(default=None, description="Caller ID, which is a hint.")
    outbound: bool = Field(default=False, description="`phone` was dialled, so it never stands for the caller.")


class AskPrimer(HostedCall):
    text: Text = Field(default="", description="The words to be answered. With none, it is the opening primer.")
    with_opening: bool = False


class CallPrimer(Answered):
    caller: str | None = Field(default=None, description="Null while nobody is verified, and the primer is then empty.")
    primer: str = ""


class CallOwner(Answered):
    caller: str | None = Field(default=None, description="Null while nobody is verified.")
    turns: int = Field(default=0, description="How many it has been sent, whether they were kept or not.")
