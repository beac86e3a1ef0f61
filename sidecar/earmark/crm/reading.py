"""A sheet's lines to rows. It is read twice: once to check it as a whole, and once a row at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import islice
from typing import Any

from pydantic import ValidationError

from earmark.crm import cells
from earmark.crm.columns import DETAIL, Choices, Layout, is_known, layout_of
from earmark.crm.sheet import Sheet, headers_in, is_header
from earmark.transcripts.formats import tables
from earmark.transcripts.moments import DateOrder
from earmark.transcripts.rows import Skipped, Unreadable, shown
from earmark.wire.base import LONGEST_TEXT, explain
from earmark.wire.crm import ImportRules, Row

SAMPLE_ROWS = 100
LONGEST_VALUE = 256
SENTENCES = ("note", "attribute", "prefers")  # many to a customer, but a comma in one begins no other


@dataclass(frozen=True, slots=True)
class Options:
    choices: Choices = field(default_factory=Choices)
    statuses: Mapping[str, str] = field(default_factory=dict)  # by `key_of` their words
    date_order: DateOrder | None = None
    zone: tzinfo | None = None


class Reading:
    def __init__(self, sheet: Sheet, options: Options, rules: ImportRules) -> None:
        """Raises `Unreadable` for a fault that leaves the whole file in doubt."""
        self.sheet = sheet
        self._options = options
        self._rules = rules
        self._days = cells.Days(options.date_order, options.zone)
        self._sample = [row for _, row in islice(sheet.rows(), SAMPLE_ROWS)]
        self.layout = self._layout_of(sheet.headings, sheet.line)
        self.length = 0
        for line, row, layout in self._laid_out():
            self.length += 1
            for at in (own["when"] for own in layout.matters.values() if "when" in own) if layout else ():
                self._days.learn("".join(row[at : at + 1]), line)

    def rows(self) -> Iterator[tuple[int, Row | Skipped | Unreadable]]:
        for line, row, layout in self._laid_out():
            try:
                yield line, self._row(line, row, layout) if layout else Skipped(line, "another header")
            except Unreadable as fault:
                yield line, fault

    def _layout_of(self, headings: list[str], line: int) -> Layout:
        return layout_of(headings, self._sample, self._options.choices, self._rules, line)

    def _laid_out(self) -> Iterator[tuple[int, list[str], Layout | None]]:
        """Files that were joined may order their columns differently. A header itself has no layout."""
        layout, choices = self.layout, self._options.choices
        for line, row in self.sheet.rows():
            whose = "".join(row[layout.caller : layout.caller + 1])
            if (whose in layout.headings or not any(map(str.isdigit, whose))) and self._is_header(row, whose, layout):
                layout = self._layout_of(row, line)
                yield line, row, None
            elif len(row) == 1 and any(headers_in(row[0], line, choices)):
                raise Unreadable(line, "another table begins here, with another delimiter. Import it as its own file")
            else:
                yield line, row, layout

    def _is_header(self, row: list[str], whose: str, layout: Layout) -> bool:
        choices = self._options.choices
        return bool(whose) and (whose in layout.headings or is_known(whose, choices)) and is_header(row, choices)

    def _row(self, line: int, row: list[str], layout: Layout) -> Row | Skipped:
        filled = [cell for cell in row if cell]
        if tables.ASIDE.fullmatch(filled[0]) or not any(map(str.isalnum, "".join(filled))):
            return Skipped(line, "a comment, a total or a rule")
        if not any(layout.headings[max(at for at, cell in enumerate(row) if cell) :]):
            raise Unreadable(
                line, f"it has more cells than the header. Quote text that has {self.sheet.delimiter!r} in it"
            )
        given = {at: cell for at, cell in enumerate(row) if not cells.is_blank(cell)}
        fields = [self._field(line, layout, at, given[at]) for at in layout.facts if at in given]
        matters = [
            self._matter(line, kind or cells.kind(given.get(layout.kind or 0, ""), line), own)
            for kind, columns in layout.matters.items()
            if (own := {name: given[at] for name, at in columns.items() if at in given})
        ]
        if not (fields or matters):
            return Skipped(line, "nothing to store")
        if layout.caller not in given:
            raise Unreadable(line, f"its {shown(layout.headings[layout.caller])} is blank")
        whose = given[layout.caller]
        caller = (
            cells.phone(whose, self._rules.phone_region, line) if layout.by_phone else cells.identifier(whose, line)
        )
        try:
            return Row.model_validate({"caller": caller, "fields": fields, "matters": matters})
        except ValidationError as error:
            raise Unreadable(
                line, explain(found | {"loc": found["loc"][2:] or found["loc"][:1]} for found in error.errors())
            ) from None

    def _field(self, line: int, layout: Layout, at: int, cell: str) -> dict[str, Any]:
        relation, heading = layout.facts[at], layout.headings[at]
        if len(cell) > LONGEST_TEXT:
            raise Unreadable(line, f"its {shown(heading)} is over {LONGEST_TEXT:,} characters")
        if relation == DETAIL:
            found, aspect = [cells.text(cell, line)], " ".join(heading.replace("_", " ").split())
        else:
            found, aspect = (
                cells.values(cell, self._rules.relations[relation].many and relation not in SENTENCES, line),
                None,
            )
        if any(len(value) > LONGEST_VALUE for value in found):
            raise Unreadable(line, f"its {shown(heading)} is over {LONGEST_VALUE} characters")
        return {"relation": relation, "values": found, "aspect": aspect}

    def _matter(self, line: int, kind: str, own: dict[str, str]) -> dict[str, str]:
        matter = {"kind": kind} | {name: cells.text(own[name], line) for name in ("about", "amount") if name in own}
        if "reference" in own:
            matter["reference"] = cells.identifier(own["reference"], line)
        if "status" in own:
            matter["status"] = cells.status(own["status"], self._options.statuses, line)
        if "when" in own:
            matter["when"] = self._days.when(own["when"], own.get("time", ""), line)
        elif "time" in own:
            matter["when"] = self._days.when(own["time"], "", line)
        return matter
