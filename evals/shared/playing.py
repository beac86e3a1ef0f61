"""Plays a recording into a live call at real speed, and notes when each turn's last primer came."""

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path

from earmark import AsyncClient
from earmark.cli.calls.recording import Recording
from earmark.wire import live


@dataclass(frozen=True)
class Played:
    text: str
    start_ms: int
    end_ms: int
    primed_ms: float
    call_began: float  # on the monotonic clock


async def play(client: AsyncClient, caller: str, path: Path) -> list[Played]:
    recording, primed_ms, played = Recording(path), {}, []

    def note(event: live.SidecarEvent) -> None:
        if isinstance(event, live.PrimerEvent):
            primed_ms[event.turn] = (time.monotonic() - began) * 1000
        elif isinstance(event, live.TurnEvent):
            played.append(Played(event.text, event.start_ms, event.end_ms, primed_ms[event.turn], began))

    chunks = [*recording.chunks(), *[bytes(recording.sample_rate // 25)] * 100]
    audio = {"encoding": "pcm_s16le", "sample_rate": recording.sample_rate}
    async with client.live(caller=caller, audio=audio) as call:
        call.on_event(note)
        began, sent_s = time.monotonic(), 0.0
        for chunk in chunks:
            sent_s += len(chunk) / 2 / recording.sample_rate
            await asyncio.sleep(began + sent_s - time.monotonic())
            call.send_audio(chunk)
        await call.end(timeout_s=60)
    return played
