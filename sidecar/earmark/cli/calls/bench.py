"""`earmark bench`."""

import json
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from earmark.cli.common import AsJson, Config
from earmark.cli.scratch import scratch_sidecar
from earmark.cli.terminal import console, print_table
from earmark.errors import EarmarkError

COLUMNS = {
    "evidence": ("evidence found", "{:.0%}"),
    "stale": ("stale facts shown", "{:.0%}"),
    "correct": ("right answers", "{:.0%}"),
    "tokens": ("tokens", "{:,.0f}"),
    "latency_ms": ("median ms", "{:.1f}"),
}


def bench(
    file: Annotated[Path | None, typer.Argument(help="LoCoMo's JSON.", show_default="the built-in story")] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Put the same questions to the full history, plain vector search and Earmark. Nothing is kept."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder is removed either way
    request = json.dumps({"locomo": _read(file)} if file else {})
    with Console(stderr=True).status("Loading the models") as status:
        for event in _run(request, config):
            if event["kind"] == "progress":
                status.update(f"{event['doing']}: {event['done']} of {event['total']}")
    if event["kind"] != "result":
        raise EarmarkError(event.get("code", "internal"), event.get("message", "The comparison stopped early."))
    del event["kind"]
    if as_json:
        print(json.dumps(event, indent=2))
    else:
        _print(event, file.name if file else "the built-in story, which is invented")


def _read(file: Path) -> object:
    from earmark.inspector.stories import locomo_stories

    try:
        parsed = json.loads(file.read_bytes())
    except OSError as error:
        raise EarmarkError("bad_locomo", f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise EarmarkError("bad_locomo", f"{file} is not valid JSON: {error}.") from None
    locomo_stories(parsed)  # so that a bad file is refused before the models load
    return parsed


def _run(request: str, config: Path | None) -> Iterator[dict[str, Any]]:
    from websockets.sync.client import connect

    with scratch_sidecar(config, speech=False, limits={"body_mb": len(request) // 2**20 + 1}) as found:
        route = f"ws{found['url'].removeprefix('http')}/v1/inspector/compare"
        headers = {"Authorization": f"Bearer {found['api_key']}"}
        with connect(route, additional_headers=headers, proxy=None, ping_interval=None) as socket:
            socket.send(request)
            yield from map(json.loads, socket)


def _print(result: dict[str, Any], source: str) -> None:
    rows = result["contenders"]
    columns = {key: column for key, column in COLUMNS.items() if rows[0][key] is not None}
    print_table(
        f"{result['questions']} questions on {source}",
        ["", *(heading for heading, _ in columns.values())],
        ([row["name"], *(pattern.format(row[key]) for key, (_, pattern) in columns.items())] for row in rows),
    )
    if result["with_stale"]:
        console.print(f"Stale facts are counted on the {result['with_stale']} questions whose answer has changed.")
    if result["graded"]:
        console.print(f"The LLM answered and graded {result['graded']} of the questions.")
    if result["llm_error"]:
        console.print(f"Grading stopped. {result['llm_error']}", style="yellow")
