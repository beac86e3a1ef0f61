"""Record the call that the inspector replays: the web demo's last, at real speed. Run it on a quiet machine."""

import asyncio
import json
import time
from pathlib import Path
from typing import Any

from earmark import AsyncClient
from earmark.cli.calls.player import PATIENCE_S
from earmark.cli.calls.web_demo import CALLER, tell_past_calls, todays_call
from earmark.cli.scratch import scratch_sidecar

REPLAY = Path(__file__).parents[1] / "sidecar/earmark/inspector/page/live/replay.json"


async def record(found: dict[str, Any]) -> list[tuple[int, dict[str, Any]]]:
    """Each event, with the audio time at which it arrived."""
    recording, agent_lines = todays_call()
    arrived = []
    async with AsyncClient(**found) as client:
        await tell_past_calls(client, fast=True)
        call = client.live(caller=CALLER, audio={"encoding": "pcm_s16le", "sample_rate": recording.sample_rate})
        call.on_event(lambda event: arrived.append((time.monotonic(), event.model_dump(mode="json"))))
        await call.open(PATIENCE_S)
        began, sent_s = time.monotonic(), 0.0
        for chunk in recording.chunks():
            sent_s += len(chunk) / 2 / recording.sample_rate
            await asyncio.sleep(began + sent_s - time.monotonic())
            call.send_audio(chunk)
            if agent_lines and agent_lines[0][0] <= sent_s * 1000:
                call.transcript("agent", agent_lines.pop(0)[1])
        await call.end(timeout_s=PATIENCE_S)
    return [(max(0, round((at - began) * 1000)), event) for at, event in arrived]


def main() -> None:
    with scratch_sidecar(None, speech=True) as found:
        events = asyncio.run(record(found))
    for at_ms, event in events:
        if event.pop("memories", None) is not None and event["complete"]:  # the page does not show them
            print(f"{at_ms - event['end_ms']} ms: {event['heard']}")
    REPLAY.write_text('{"events": [\n' + ",\n".join(map(json.dumps, events)) + "\n]}\n")


if __name__ == "__main__":
    main()
