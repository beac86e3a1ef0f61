"""What intake decided, for the ledger to write all together or not at all."""

from dataclasses import dataclass, field, replace
from typing import Literal

from earmark_pipelines.claims import Claim
from earmark_pipelines.intake.so_far import SoFar
from earmark_pipelines.records import Call, Entry, Intent, Turn
from earmark_pipelines.redaction import Finding

Refusal = Literal["duplicate", "off_the_record", "echo", "language_not_covered", "no_consent", "forgotten"]
Scope = Literal["turn", "previous", "topic", "next", "rest_of_call", "call"]


@dataclass(frozen=True, slots=True)
class Honoured:
    """What was done about a caller's wish to keep something off the record."""

    scopes: tuple[Scope, ...]
    erased: int  # earlier turns


@dataclass(frozen=True, slots=True)
class Audit:
    turn_id: str
    refusal: Refusal | None = None
    findings: tuple[Finding, ...] = ()
    intent: Intent | None = None
    trust: float | None = None
    claims: int = 0
    embedded_by: str | None = None
    noise: dict[str, float] | None = None
    honoured: Honoured | None = None


@dataclass(frozen=True, slots=True)
class Admission:
    added: list[Entry] = field(default_factory=list)
    reworded: list[Entry] = field(default_factory=list)
    imported: list[Claim] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)
    audits: list[Audit] = field(default_factory=list)
    left_out: list[tuple[Turn, Refusal]] = field(default_factory=list, repr=False)  # of this call, now or once stored
    so_far: SoFar = field(default_factory=SoFar)  # to be given back with the call's next turn
    details: Call | None = None  # the call's own, if they have changed

    def noted_in(self, call: Call) -> "Admission":
        """With the details from which the call can be taken up again."""
        details = replace(
            call,
            left_out=call.left_out | {turn.turn_id: turn.number for turn, _ in self.left_out},
            left_out_because=call.left_out_because | {turn.turn_id: why for turn, why in self.left_out},
            left_out_until=max([call.left_out_until, *(turn.position for turn, _ in self.left_out)]),
            left_out_until_ms=max([call.left_out_until_ms, *(turn.end_ms or 0 for turn, _ in self.left_out)]),
            gap_at=self.so_far.gap_at,
            secret_reply=self.so_far.secrecy == "reply",
            secret_next=self.so_far.secrecy == "next",
            secret_rest=self.so_far.secrecy == "rest",
        )
        return replace(self, details=None if details == call else details)
