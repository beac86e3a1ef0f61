"""`earmark demo --web`: the built-in story, told to a real sidecar while the inspector watches."""

import asyncio
import json
import signal
import webbrowser
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import quote, urlencode

from earmark.cli.calls.player import PATIENCE_S, play
from earmark.cli.calls.recording import Recording
from earmark.cli.scratch import scratch_sidecar
from earmark.cli.terminal import console
from earmark.client.clients import AsyncClient
from earmark.inspector.stories import STORY, built_in_story

CALLER = "Sam Whitlock (invented)"
TURN_S, SCENE_S = 0.5, 3.0


def run(config: Path | None, *, fast: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder is removed either way
    with suppress(KeyboardInterrupt), scratch_sidecar(config, speech=True) as found:
        page = f"{found['url']}/inspector/#{urlencode({'key': found['api_key'], 'caller': CALLER}, quote_via=quote)}"
        console.print(f"\nThe inspector: {page}\n", soft_wrap=True)
        Thread(target=webbrowser.open, args=[page], daemon=True).start()  # some browsers don't return until closed
        asyncio.run(_tell(found, fast))
        console.print("\nThe story is told. The page stays up until Ctrl-C, and then nothing is kept.")
        signal.pause()


def todays_call() -> tuple[Recording, list[tuple[int, str]]]:
    """Its audio, and the agent's lines with their audio times."""
    call = json.loads(STORY.with_name("story-call.json").read_bytes())
    return Recording(STORY.with_name(call["audio"])), call["agent_lines"]


async def tell_past_calls(client: AsyncClient, *, fast: bool) -> None:
    """As live calls with the host's transcripts, so that each turn has its primer."""
    for past in built_in_story(datetime.now().astimezone()).calls:
        console.print(f"{past.started_at:%d %b}  {past.title}")
        call = await client.live(caller=CALLER, started_at=past.started_at).open(PATIENCE_S)
        for turn in past.turns:
            await asyncio.sleep(0 if fast else TURN_S)
            call.transcript(turn.speaker, turn.text)
        await call.end(wait=True, timeout_s=PATIENCE_S)


async def _tell(found: dict[str, Any], fast: bool) -> None:
    rest_s = 0 if fast else SCENE_S
    async with AsyncClient(**found) as client:
        await asyncio.sleep(rest_s)
        await tell_past_calls(client, fast=fast)
        console.rule("Today, by voice")
        recording, agent_lines = todays_call()
        await play(found, recording, fast=fast, as_json=False, agent_lines=agent_lines, caller=CALLER)
        await asyncio.sleep(rest_s)
        slept = await client.sleep(CALLER)
        console.print(f"\nSleep summarised {slept.summarised} turns, and retired {slept.retired}.")
