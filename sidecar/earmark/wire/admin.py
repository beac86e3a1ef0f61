"""What an admin asks of `/v1/admin`, and is told."""

from typing import Any, Self

from pydantic import Field, model_validator

from earmark.wire.base import Answered, Id, Sent
from earmark.wire.inspection import Inspection
from earmark.wire.keys import Tenant
from earmark.wire.primers import SentPrimer


class ChosenCaller(Sent):
    caller: Id


class Holdings(Answered):
    """The ledger's own records, unsealed. Their fields are not part of the stable interface."""

    calls: list[dict[str, Any]] = []
    turns: list[dict[str, Any]] = Field(default=[], description="Each with its claims, vectors and engram.")
    imported: list[dict[str, Any]] = []
    notes: list[dict[str, Any]] = Field(default=[], description="Feedback, and what sleep made.")


class Export(Inspection):
    caller: str
    consent: dict[str, bool]
    stored: Holdings
    primers: list[SentPrimer] = []


class MoveCall(Sent):
    call_id: Id
    to: Id


class MergeCallers(Sent):
    caller: Id
    into: Id

    @model_validator(mode="after")
    def _two_callers(self) -> Self:
        if self.caller == self.into:
            raise ValueError("caller and into are the same; name two callers")
        return self


class Moved(Answered):
    calls: int


class ChosenTenant(Sent):
    tenant: Tenant


class Reindexed(Answered):
    records: int
    queued: bool = Field(description="The index is on a server, and is being rewritten in the background.")


class ReadAudit(Sent):
    after: int = Field(default=0, ge=0, le=2**62, description="A sequence number.")


class AuditEntry(Answered):
    sequence: int = Field(ge=1, le=2**62)
    event: str = Field(description="JSON, exactly as it was signed.")
    mac: str


class AuditPage(Answered):
    entries: list[AuditEntry]
    next: int | None = Field(description="The `after` of the next page.")


class Verify(Sent):
    saved: AuditEntry | None = Field(default=None, description="The last entry of a copy kept elsewhere.")


class Verdict(Answered):
    entries: int
    findings: list[str] = Field(description="Empty if the log is whole and nothing erased remains.")
