"""`earmark import` of a CRM's tables. Rows go in batches, and a bad one is printed and let go, so memory stays flat."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import get_args

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from earmark.cli.admin_client import AdminClient
from earmark.cli.common import in_turn
from earmark.cli.terminal import console, escaped, plain, print_table
from earmark.crm.columns import Choices
from earmark.crm.reading import Options, Reading
from earmark.crm.repeats import Repeats
from earmark.crm.sheet import Sheet, sheet_in
from earmark.errors import EarmarkError
from earmark.transcripts.moments import DateOrder
from earmark.transcripts.rows import Skipped, Unreadable, key_of
from earmark.wire.crm import MOST_ROWS, Row
from earmark.wire.matters import Kind, Status

BATCH_BYTES = 2**19  # under the least that limits.body_mb can be


@dataclass(slots=True)
class Tally:
    as_json: bool
    rows: Counter[str] = field(default_factory=lambda: Counter(changed=0, unchanged=0, refused=0))
    skipped: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)

    def refuse(self, file: Path, line: int, cause: str) -> None:
        if self.as_json:
            print("," * bool(self.rows["refused"]), json.dumps({"file": str(file), "line": line, "error": cause}))
        else:
            print(escaped(f"{file}, line {line}: {cause}."))
        self.rows["refused"] += 1


def options_from(
    kind: str | None, columns: Sequence[str], statuses: Sequence[str], order: DateOrder | None, zone: tzinfo | None
) -> Options:
    meanings = _pairs("--status", statuses)
    for flag, given, allowed in (("--kind", filter(None, [kind]), Kind), ("--status", meanings.values(), Status)):
        if unknown := set(given).difference(get_args(allowed)):
            raise EarmarkError(
                "bad_request", f"{flag} gives {min(unknown)!r}. Give one of {', '.join(get_args(allowed))}."
            )
    by_key = {key_of(word): status for word, status in meanings.items()}
    return Options(Choices(_pairs("--column", columns), kind), by_key, order, zone)


def sheets_among(files: Sequence[Path], options: Options, *, for_transcripts: bool) -> list[Sheet]:
    """Empty if the files are transcripts. `for_transcripts` says that a flag was given that only they take."""
    sheets = {file: sheet_in(file, options.choices) for file in files}
    found = [sheet for sheet in sheets.values() if sheet]
    if not (found or options.choices.said_anything or options.statuses):
        return []
    if other := next((file for file, sheet in sheets.items() if sheet is None), None):
        cause = (
            "it can't be read as a CSV with a header such as `customer_id,name`"
            if other.exists()
            else "it is not there"
        )
        raise EarmarkError("bad_file", f"{other}: {cause}. Import tables and transcripts apart. Nothing was stored.")
    if for_transcripts:
        message = f"{found[0].path} has no column of spoken `text`, so it is read as a table of customers."
        raise EarmarkError("bad_request", f"{message} --caller, --agent and --started-at are for transcripts.")
    return found


def import_sheets(
    client: AdminClient,
    sheets: Sequence[Sheet],
    options: Options,
    as_json: bool,
    *,
    dry_run: bool,
    even_if_forgotten: bool,
) -> None:
    aside, tally = Console(stderr=True), Tally(as_json)
    with aside.status("Checking the files"):
        readings = _checked(client, sheets, options)
    if as_json:
        print('{"errors": [')
    send = partial(client.import_rows, dry_run=dry_run, even_if_forgotten=even_if_forgotten)
    # Errors belong on standard output, and pass through the bar only where the two share a screen.
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with (
        Progress(*columns, console=aside, redirect_stdout=console.is_terminal) as progress,
        closing(Repeats()) as repeats,
    ):
        task = progress.add_task("Rows", total=sum(reading.length for reading in readings))
        for number, reading in enumerate(readings):
            for batch in _batches(reading, number, repeats):
                rows = [row for _, row in batch if isinstance(row, Row)]
                try:
                    outcomes = iter(in_turn(partial(send, rows)).rows if rows else ())
                except EarmarkError as error:
                    raise EarmarkError(
                        error.code, f"{error} The same command will carry on from here.", error.status
                    ) from None
                for line, row in batch:
                    if isinstance(row, Skipped):
                        tally.skipped[row.reason] += 1
                    elif isinstance(row, Unreadable):
                        tally.refuse(reading.sheet.path, line, row.cause)
                    elif (outcome := next(outcomes)).error:
                        tally.refuse(reading.sheet.path, line, outcome.error)
                    else:
                        tally.rows["changed" if outcome.changed else "unchanged"] += 1
                        tally.left_out.update(outcome.left_out)
                progress.advance(task, len(batch))
    _report(readings, tally, dry_run)
    if tally.rows["refused"]:
        raise typer.Exit(1)


def _pairs(flag: str, given: Sequence[str]) -> dict[str, str]:
    pairs = [each.rpartition("=") for each in given]
    if not all(name.strip() and meaning.strip() for name, _, meaning in pairs):
        raise EarmarkError("bad_request", f"Write {flag} as NAME=MEANING.")
    return {name.strip(): meaning.strip() for name, _, meaning in pairs}


def _checked(client: AdminClient, sheets: Sequence[Sheet], options: Options) -> list[Reading]:
    headings = {key_of(heading) for sheet in sheets for heading in sheet.headings}
    faults = [f"No file has the column {name!r}." for name in options.choices.columns if key_of(name) not in headings]
    rules, readings = client.import_rules(), []
    for sheet in sheets:
        try:
            readings.append(Reading(sheet, options, rules))
        except Unreadable as fault:
            faults.append(fault.in_file(sheet.path).message)
    if faults:
        raise EarmarkError("bad_file", "\n".join([*faults, "Nothing was stored."]))
    return readings


def _batches(reading: Reading, number: int, repeats: Repeats) -> Iterator[list[tuple[int, Row | Skipped | Unreadable]]]:
    batch: list[tuple[int, Row | Skipped | Unreadable]] = []
    size = 0
    for line, row in reading.rows():
        try:
            if isinstance(row, Row):
                repeats.check(row, number, line)
                size += len(row.model_dump_json().encode())
            batch.append((line, row))
        except Unreadable as fault:
            batch.append((line, fault))
        if len(batch) == MOST_ROWS or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _report(readings: Sequence[Reading], tally: Tally, dry_run: bool) -> None:
    columns = [(str(each.sheet.path), *meaning) for each in readings for meaning in each.layout.meanings()]
    if tally.as_json:
        listed = [{"file": file, "heading": heading, "read_as": meaning} for file, heading, meaning in columns]
        rest = {"rows": tally.rows, "skipped": tally.skipped, "left_out": tally.left_out, "columns": listed}
        print("],", json.dumps(rest, indent=2).removeprefix("{"))
        return
    print_table("Columns", ("file", "heading", "read as"), ((f, h, meaning or "not read") for f, h, meaning in columns))
    print_table("Skipped", ("why", "rows"), tally.skipped.items())
    print_table("Left out", ("reason", "values"), tally.left_out.items())
    if any(meaning is None for *_, meaning in columns):
        console.print(
            plain("To read another column, give --column HEADING=detail. For appointments or tickets, --kind.")
        )
    if tally.left_out["forgotten"]:
        console.print(plain("What was forgotten stays so. To store it again, give --even-if-forgotten."))
    changed, unchanged, refused = tally.rows.values()
    verb = "would change" if dry_run else "changed"
    done = f"{changed} row(s) {verb} something, {unchanged} did not, and {refused} had an error."
    console.print(plain(done + " Nothing was stored." * dry_run))
