"""`earmark listen` and `earmark demo`."""

import asyncio
import json
import sys
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from earmark.cli.common import AsJson, Caller, Config, DataDir, Url, settings_from, sidecar
from earmark.cli.scratch import scratch_sidecar
from earmark.cli.terminal import console

DEMO = Path(__file__).parents[2] / "demo"
Fast = Annotated[bool, typer.Option("--fast", help="As fast as it can, not at real speed.")]


def listen(
    file: Annotated[Path, typer.Argument(help="WAV, FLAC, MP3 or OGG, at any rate.")],
    caller: Caller,
    channel: Annotated[int | None, typer.Option(help="The caller's, from 1.", show_default="all, mixed")] = None,
    fast: Fast = False,
    language: Annotated[str | None, typer.Option(help="Such as en or es.")] = None,
    started_at: Annotated[str | None, typer.Option(help="When it was recorded (ISO 8601).")] = None,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Hear a recording as a live call, and remember it."""
    from earmark.cli.calls.player import play
    from earmark.cli.calls.recording import Recording

    recording = Recording(file, channel)
    if recording.channels > 1 and channel is None:
        print(
            f"Mixing {recording.channels} channels. If the agent is on one, pick the caller's with --channel.",
            file=sys.stderr,
        )
    with sidecar(settings_from(config, data_dir=data_dir, language=language), url, speech=True) as found:
        start = {"caller": caller, "language": language, "started_at": started_at}
        if not asyncio.run(play(found, recording, fast=fast, as_json=as_json, agent_lines=(), **start)):
            print(f"No speech was heard in {file}.", file=sys.stderr)


def demo(
    web: Annotated[bool, typer.Option("--web", help="Tell a longer story, and watch it in the inspector.")] = False,
    fast: Fast = False,
    config: Config = None,
) -> None:
    """Play two calls from one invented caller. The second remembers the first, and nothing is kept."""
    from earmark.cli.calls import web_demo
    from earmark.cli.calls.player import play
    from earmark.cli.calls.recording import Recording

    console.print("The caller is invented, the speech is synthetic (Piper), and the agent's lines are scripted.")
    console.print("Recognition, prosody, storage, recall and the delays are real. Loading the models...")
    if web:
        web_demo.run(config, fast=fast)
        return
    with scratch_sidecar(config, speech=True) as found:
        for call in json.loads((DEMO / "calls.json").read_bytes()):
            console.print()
            console.rule(call["title"])
            playing = play(
                found,
                Recording(DEMO / call["audio"]),
                fast=fast,
                as_json=False,
                agent_lines=call["agent_lines"],
                caller="invented-caller",
                started_at=datetime.now().astimezone() - timedelta(days=call["days_ago"]),
            )
            asyncio.run(playing)
    console.print("\nNow your own voice: earmark listen FILE --caller NAME")
