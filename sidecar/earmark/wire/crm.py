"""Bringing in a CRM's rows: requests and replies."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from earmark.wire.base import Answered, Id, Sent, Text
from earmark.wire.matters import Kind, Status, When

MOST_ROWS = 1000
MOST_IN_A_ROW = 100  # fields, and values of one field


class RowField(Sent):
    relation: Id
    values: list[Id] = Field(max_length=MOST_IN_A_ROW, description="All of them. One that is left out is closed.")
    aspect: Annotated[Id, StringConstraints(max_length=64)] | None = Field(
        default=None, description="With the relation `detail`, what it is, as in Loyalty tier."
    )


class RowMatter(Sent):
    kind: Kind
    status: Status | None = None
    when: When | None = None
    about: Text | None = Field(default=None, description="Its first 256 characters are kept.")
    reference: Id | None = None
    amount: Id | None = None

    @model_validator(mode="after")
    def _can_be_found_again(self) -> Self:
        if not (self.reference or self.when or self.about):
            raise ValueError(f"the {self.kind} needs a reference, a date or a subject")
        return self


class Row(Sent):
    caller: Id
    fields: list[RowField] = Field(default=[], max_length=MOST_IN_A_ROW)
    matters: list[RowMatter] = Field(default=[], max_length=MOST_IN_A_ROW)


class ImportRows(Sent):
    rows: list[Row] = Field(max_length=MOST_ROWS, fail_fast=True)
    dry_run: bool = Field(default=False, description="Say what it would do, and store nothing.")
    even_if_forgotten: bool = Field(default=False, description="Store what was imported before, and then forgotten.")


class RowOutcome(Answered):
    changed: bool = False
    error: str | None = Field(default=None, description="Why nothing of the row was stored.")
    left_out: list[str] = Field(default=[], description="For each such value: redacted, forgotten or no_consent.")


class RowsImported(Answered):
    rows: list[RowOutcome]


class ImportableRelation(Answered):
    many: bool
    own: bool = Field(description="The tenant's settings define it.")


class ImportRules(Answered):
    relations: dict[str, ImportableRelation]
    phone_region: str
