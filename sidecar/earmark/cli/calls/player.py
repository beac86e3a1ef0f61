"""Plays a recording into a live call."""

import asyncio
import time
from collections.abc import Sequence
from itertools import chain
from typing import Any

from earmark.cli.calls.call_view import CallView
from earmark.cli.calls.recording import CHUNK_MS, Recording
from earmark.cli.terminal import json_of, plain
from earmark.client.clients import AsyncClient
from earmark.client.live_call import AsyncLiveCall
from earmark.errors import EarmarkError
from earmark.wire.live import TurnEvent

CLOSING_SILENCE_MS = 1000  # so that the last turn ends as the others do
PATIENCE_S = 600


async def play(
    found: dict[str, Any],
    recording: Recording,
    *,
    fast: bool,
    as_json: bool,
    agent_lines: Sequence[tuple[int, str]] = (),
    **start: Any,
) -> int:
    """`agent_lines` are scripted replies, each with its audio time. Returns how many turns were heard."""
    view, turns = CallView(), set()
    call = AsyncClient(**found).live(audio={"encoding": "pcm_s16le", "sample_rate": recording.sample_rate}, **start)
    call.on_event((lambda event: print(json_of(event), flush=True)) if as_json else view.show)
    call.on_event(lambda event: turns.add(event.turn) if isinstance(event, TurnEvent) else None)
    try:
        await call.open(PATIENCE_S)
        began, sent_s, waiting = time.monotonic(), 0.0, list(agent_lines)
        view.began = None if fast else began
        silence = [bytes(2 * (recording.sample_rate * CHUNK_MS // 1000))] * (CLOSING_SILENCE_MS // CHUNK_MS)
        for chunk in chain(recording.chunks(), silence):
            sent_s += len(chunk) / 2 / recording.sample_rate
            await asyncio.sleep(0 if fast else began + sent_s - time.monotonic())
            await _send(call, chunk)
            if waiting and waiting[0][0] <= sent_s * 1000:
                line = waiting.pop(0)[1]
                call.transcript("agent", line)
                if not (as_json or fast):
                    view.line("agent", plain(line, "italic"))
    finally:
        confirmed = await call.end(wait=True, timeout_s=PATIENCE_S if call.connected else 0)
    if not confirmed:
        raise _lost(call)
    return len(turns)


async def _send(call: AsyncLiveCall, chunk: bytes) -> None:
    """An agent would carry on without memory. Here that would lose part of the recording, so it is an error."""
    if not call.connected:
        raise _lost(call)
    call.send_audio(chunk)
    await call.drain()


def _lost(call: AsyncLiveCall) -> EarmarkError:
    return call.error or EarmarkError(
        "unreachable", "The sidecar stopped in mid-call. The turns shown were stored.", 503
    )
