"""What one turn, or one of the host's records, asserts. Stored as JSON: add fields with defaults, and rename none."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

CALLER = "caller"
OPERATOR = "operator-"  # how the record_id begins of what staff did in the inspector

Kind = Literal["fact", "promise", "matter"]  # of a matter, only the host's records make claims: one for each field
# denied: "I don't smoke". past: "I gave up smoking", or a promise that was kept. retracted: it was never so.
State = Literal["holds", "denied", "past", "retracted"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    id: str
    kind: Kind = "fact"
    subject: str = CALLER  # or another person; of a promise, who made it
    called: str | None = None  # the subject's name, where the subject is a word such as "daughter"
    relation: str  # of a promise, the kind of action
    maybe: tuple[str, ...] = ()  # where the relation is vague, those that it could be, likeliest first
    aspect: str | None = None  # what the value is of: "band" for a favourite, "metformin" for a dose
    value: str
    state: State = "holds"
    hedged: bool = False
    switched: bool = False  # "I switched to it": it takes the place of something that was not named
    generic: bool = False  # the value stands for whichever is held: "I sold the car"
    quote: str | None = None  # the caller's words, where they bear on safety and their reading is unsure
    confidence: float = 1.0
    on: date | None = None  # when a promise is due, or the day that the value names
    until: date | None = None  # the last day on which it can hold, where the words show one
    said_at: datetime
    position: int = 0  # of the turn in its call
    ordinal: int = 0  # of the claim in its turn
    episode_id: str | None = None  # the `Turn.id` that said it
    call_id: str | None = None
    turn_id: str | None = None
    agent: str | None = None
    record_id: str | None = None  # set when it comes from the host's records and not from speech
    amends: str | None = None  # an operator's ruling on the belief that holds this claim
    ends: tuple[str, ...] = ()  # of a ruling: every claim that it strikes out or closes
    revived: bool = False  # what had ended it was forgotten, so it may be out of date


def imported(
    *,
    id: str,
    record_id: str,
    relation: str,
    value: str,
    at: datetime,
    subject: str = CALLER,
    aspect: str | None = None,
    negated: bool = False,
) -> Claim:
    """A fact from the host's records. It replaces whatever the same record said before."""
    state: State = "denied" if negated else "holds"
    return Claim(
        id=id,
        record_id=record_id,
        subject=subject,
        relation=relation,
        aspect=aspect,
        value=value,
        state=state,
        said_at=at,
    )


def retraction(*, id: str, record_id: str, at: datetime) -> Claim:
    """The host has withdrawn a record."""
    return Claim(id=id, record_id=record_id, relation="", value="", state="retracted", said_at=at)


def spoken_order(claim: Claim) -> tuple[datetime, str, int, bool, int]:
    # Within a turn, what ended comes first: "I'm at Nokia now, I left Sony" is one change of job.
    return claim.said_at, claim.call_id or "", claim.position, claim.state == "holds", claim.ordinal
