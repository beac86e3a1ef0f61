"""`earmark export`: all that is held of one caller."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Any

import typer

from earmark.cli.common import Caller, Config, DataDir, Url, client_for
from earmark.cli.terminal import escaped, json_of

_OF_CALL = ("started_at", "language", "agent")  # on each of its turns too, where an import looks for them
_OF_TURN = ("turn_id", "speaker", "name", "text", "interrupted")
COLUMNS = ("kind", "caller", "call_id", *_OF_CALL, *_OF_TURN, "id", "status", "details")
_MEMORIES = {"facts": "fact", "promises": "promise", "traits": "trait", "feelings": "feeling", "lessons": "lesson"}
# Where lists are separated by semicolons or tabs, a spreadsheet ignores our quotes and starts a cell after each.
_FORMULA = re.compile(
    r"""(?:^|(?<=[;\t\r\n]))(?=(?:['"]|[^\S\t\r\n])*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?='*[\t\r\n])"""
)


class Format(StrEnum):
    JSON = "json"
    CSV = "csv"


def export(
    caller: Caller,
    form: Annotated[Format, typer.Option("--format", help="CSV has no vectors.", case_sensitive=False)] = Format.JSON,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Print all that is held of a caller."""
    with client_for(config, data_dir, url) as client:
        reply = client.export(caller)
    text = as_csv(reply.model_dump(mode="json")) if form is Format.CSV else f"{json_of(reply, indent=2)}\n"
    sys.stdout.buffer.write(text.encode("utf-8-sig" if form is Format.CSV else "utf-8"))  # Excel needs the mark


def as_csv(exported: dict[str, Any]) -> str:
    """Whatever has no column of its own goes under `details`, as JSON."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(COLUMNS)
    for row in _rows(exported):
        details = {name: value for name, value in row.items() if name not in COLUMNS and value not in (None, [])}
        row |= {"caller": exported["caller"], "details": json.dumps(details, ensure_ascii=False)}
        writer.writerow(_FORMULA.sub("'", escaped(str(row.get(column) or ""))) for column in COLUMNS)
    return table.getvalue()


def _rows(exported: dict[str, Any]) -> Iterator[dict[str, Any]]:
    stored = exported["stored"]
    calls = {call["call_id"]: {name: call[name] for name in _OF_CALL} for call in stored["calls"]}
    order = {call_id: at for at, call_id in enumerate(calls)}
    for turn in sorted(stored["turns"], key=lambda turn: (order[turn["call_id"]], turn["position"])):
        yield turn | calls[turn["call_id"]] | {"kind": "tool" if turn["tool"] else "turn", "vectors": None}
    yield from (call | {"kind": "call"} for call in stored["calls"])
    yield from (episode for episode in exported["episodes"] if episode["kind"] == "summary")
    yield from (memory | {"kind": kind} for name, kind in _MEMORIES.items() for memory in exported[name])
    yield from (matter | {"kind": "matter", "matter": matter["kind"]} for matter in exported["matters"])
    yield from (claim | {"kind": "imported", "claim": claim.get("kind")} for claim in stored["imported"])
    yield from (dict(note) for note in stored["notes"] if note["kind"] != "summary")
    yield from (primer | {"kind": "primer"} for primer in exported["primers"])
    yield {"kind": "consent", **exported["consent"]}
