"""Primers as they were sent."""

from datetime import datetime

from pydantic import Field

from earmark.wire.base import Answered

ERASED = "Null once a record that it came from has been erased, cut or moved."


class PrimerLine(Answered):
    text: str | None = Field(description=ERASED)
    persona: bool


class Miss(Answered):
    test: str
    value: float | None
    bar: float | None


class Weighed(Answered):
    id: str
    kind: str
    said_at: datetime
    text: str | None = Field(description=ERASED)
    score: float
    why: dict[str, float] = Field(description="The evidence for it, by channel.")
    miss: Miss | None = Field(description="Why it was left out. Null if it was told.")


class SentPrimer(Answered):
    id: str
    call_id: str | None
    at: datetime
    occasion: str = Field(description="opening, draft, unasked or asked.")
    turn: int | None
    other_words: bool = Field(description="It was made for other words than its turn ended with.")
    withheld: str | None
    lines: list[PrimerLine]
    candidates: list[Weighed]
