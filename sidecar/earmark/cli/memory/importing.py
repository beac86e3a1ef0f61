"""`earmark import`: past transcripts or a CRM's tables, from files."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import tzinfo
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from earmark.cli.common import AsJson, Config, DataDir, Url, client_for, in_turn
from earmark.cli.terminal import console, plain, print_table
from earmark.errors import EarmarkError

if TYPE_CHECKING:
    from earmark import Client
    from earmark.transcripts import Options, Reading
    from earmark.wire.verbs import Remember

REFUSALS_OF_ONE_CALL = (409, 413, 422)
TABLES = "For a CRM's tables"


@dataclass(slots=True)
class Outcome:
    file: str
    line: int
    caller: str
    call_id: str | None
    started_at: str | None
    turns: int
    stored: int = 0
    not_stored: dict[str, int] = field(default_factory=dict)  # turns, by reason
    error: str | None = None


def import_calls(
    files: Annotated[list[Path], typer.Argument(help='JSON, JSON Lines, CSV, WebVTT or "Name: text".')],
    caller: Annotated[str | None, typer.Option(help="Whose calls these are, if the files don't say.")] = None,
    agent: Annotated[list[str] | None, typer.Option(help="A speaker who is the agent. Repeat it for more.")] = None,
    started_at: Annotated[str | None, typer.Option(help="When a call with no date began.")] = None,
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read 03/04/2026.")] = None,
    timezone: Annotated[str | None, typer.Option(help="The callers', as Europe/Madrid.", show_default="UTC")] = None,
    language: Annotated[str | None, typer.Option(help="Of calls that name none, as es.")] = None,
    kind: Annotated[str | None, typer.Option(help="What each row is, as ticket.", rich_help_panel=TABLES)] = None,
    column: Annotated[
        list[str] | None, typer.Option(help='What a column holds, as "Acct=caller". Repeat it.', rich_help_panel=TABLES)
    ] = None,
    status: Annotated[
        list[str] | None, typer.Option(help='What a status means, as "Parked=open". Repeat it.', rich_help_panel=TABLES)
    ] = None,
    even_if_forgotten: Annotated[
        bool, typer.Option("--even-if-forgotten", help="Store what was erased again.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what was read, and store nothing.")] = False,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Store past calls from transcripts, or customers, appointments and tickets from CSV. Nothing is stored twice."""
    from earmark.cli.admin_client import admin_client
    from earmark.cli.memory import crm_import
    from earmark.transcripts import Options

    for_tables = crm_import.options_from(kind, column or (), status or (), date_order, _zone(timezone))
    if sheets := crm_import.sheets_among(files, for_tables, for_transcripts=bool(caller or agent or started_at)):
        with admin_client(config, data_dir, url) as admin:
            flags = {"dry_run": dry_run, "even_if_forgotten": even_if_forgotten}
            return crm_import.import_sheets(admin, sheets, for_tables, as_json, **flags)
    aside = Console(stderr=True)
    with aside.status("Checking the files"):
        read = _read_all(files, Options(caller, agent or (), started_at, date_order, _zone(timezone), language))
    calls = [(call, _outcome(file, line, call)) for file, reading in read for line, call in reading.calls]
    if not dry_run:
        progress = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=aside)
        with client_for(config, data_dir, url) as client, progress:
            for call, outcome in progress.track(calls, description="Calls"):
                _send(client, call.model_copy(update={"wait": True, "even_if_forgotten": even_if_forgotten}), outcome)
    outcomes = [outcome for _, outcome in calls]
    if as_json:
        skipped = [{"file": str(file), **asdict(each)} for file, reading in read for each in reading.skipped]
        print(json.dumps({"calls": [asdict(outcome) for outcome in outcomes], "skipped": skipped}, indent=2))
    else:
        (_print_plan if dry_run else _print_summary)(outcomes)
        print_table(
            "Skipped", ("file", "lines", "count", "why"), (row for each in read for row in _skipped_by_reason(*each))
        )
    if any(outcome.error for outcome in outcomes):
        raise typer.Exit(1)


def _zone(name: str | None) -> tzinfo | None:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name) if name else None
    except (LookupError, ValueError, OSError):
        raise EarmarkError("bad_request", f"--timezone {name} is not known. Give one like Europe/Madrid.") from None


def _read_all(files: list[Path], options: "Options") -> list[tuple[Path, "Reading"]]:
    from earmark.transcripts import read_file

    read, faults = [], []
    for file in files:
        try:
            read.append((file, read_file(file, options)))
        except EarmarkError as error:
            faults.append(error.message)
    if faults:
        raise EarmarkError("bad_file", "\n".join([*faults, "Nothing was stored."]))
    return read


def _outcome(file: Path, line: int, call: "Remember") -> Outcome:
    started_at = call.started_at.isoformat() if call.started_at else None
    return Outcome(str(file), line, call.caller, call.call_id, started_at, len(call.turns))


def _send(client: "Client", call: "Remember", outcome: Outcome) -> None:
    try:
        audit = in_turn(lambda: client.remember(**dict(call))).audit
    except EarmarkError as error:
        if error.status not in REFUSALS_OF_ONE_CALL:
            raise EarmarkError(error.code, f"{error} The same command will carry on from here.", error.status) from None
        outcome.error = error.message
    else:
        outcome.stored = sum(turn.stored for turn in audit)
        outcome.not_stored = dict(Counter(str(turn.reason) for turn in audit if not turn.stored))


def _skipped_by_reason(file: Path, reading: "Reading") -> list[tuple[Path, str, int, str]]:
    lines: dict[str, list[int]] = {}
    for skipped in reading.skipped:
        lines.setdefault(skipped.reason, []).append(skipped.line)
    return [(file, _ranges(sorted(set(numbers))), len(numbers), reason) for reason, numbers in lines.items()]


def _ranges(numbers: list[int]) -> str:
    """As "1-3, 7"."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _print_plan(outcomes: list[Outcome]) -> None:
    rows = ((o.file, o.line, o.caller, (o.started_at or "")[:16].replace("T", " "), o.turns) for o in outcomes)
    print_table("Calls", ("file", "line", "caller", "date", "turns"), rows)
    turns, callers = sum(outcome.turns for outcome in outcomes), len({outcome.caller for outcome in outcomes})
    console.print(plain(f"Read {turns} turn(s) in {len(outcomes)} call(s) of {callers} caller(s). Nothing was stored."))


def _print_summary(outcomes: list[Outcome]) -> None:
    stored, callers = sum(outcome.stored for outcome in outcomes), len({outcome.caller for outcome in outcomes})
    console.print(plain(f"Stored {stored} turn(s) from {len(outcomes)} call(s) of {callers} caller(s)."))
    reasons = sum((Counter(outcome.not_stored) for outcome in outcomes), Counter[str]())
    print_table("Not stored", ("reason", "turns"), reasons.items())
    if reasons["forgotten"]:
        console.print(plain("What was forgotten stays so. To store it again, give --even-if-forgotten."))
    print_table("Refused", ("file", "id", "why"), ((o.file, o.call_id, o.error) for o in outcomes if o.error))
