"""The commands, and how their errors are shown."""

import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from earmark.cli.calls import bench, gateway, livekit, mcp, mic, phone, playback
from earmark.cli.memory import consent, export, feed, importing, matters, verbs
from earmark.cli.operating import admin, backup, doctor, fleet, keys, openapi, serve
from earmark.cli.terminal import escaped
from earmark.errors import EarmarkError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (playback.demo, playback.listen, serve.serve, mic.mic, phone.phone, livekit.livekit, bench.bench):
    app.command()(command)
app.command()(gateway.gateway)
for verb in (verbs.remember, verbs.recall, verbs.inspect, verbs.forget, verbs.sleep):
    app.command(rich_help_panel="The five verbs")(verb)
app.command("import", rich_help_panel="Managing memory")(importing.import_calls)
for chore in (matters.profile, matters.summary, export.export, consent.consent):
    app.command(rich_help_panel="Managing memory")(chore)
for operation in (doctor.doctor, backup.backup, backup.restore, admin.reindex, fleet.move_to_fleet):
    app.command(rich_help_panel="Operating")(operation)
app.add_typer(feed.app, name="feed", rich_help_panel="Managing memory")
app.add_typer(feed.webhooks, name="webhooks", rich_help_panel="Managing memory")
for interface in (mcp.mcp, openapi.openapi):
    app.command(rich_help_panel="For other programs")(interface)
app.add_typer(keys.app, name="keys", rich_help_panel="Operating")
app.add_typer(admin.app, name="admin", rich_help_panel="Operating")


def _print_version(asked: bool) -> None:
    if asked:
        print(version("earmark"))
        raise typer.Exit


@app.callback()
def earmark(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print it.")] = False,
) -> None:
    """Memory for voice agents."""


def run() -> None:
    # Before numpy loads: its idle threads spin, and take the cores from the recogniser.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        app(prog_name="earmark")
    except EarmarkError as error:
        sys.exit(escaped(f"earmark: {error}"))  # it may quote a file
