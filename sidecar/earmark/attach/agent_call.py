"""A live call as an agent framework needs it: opened in the background, and read within one deadline.

Nothing here knows which framework it serves.
"""

import asyncio
import logging
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import cast

import av
import numpy as np

from earmark.attach.unclaimed import UnclaimedWords
from earmark.client.clients import AsyncClient
from earmark.client.options import CallOptions, LiveOptions
from earmark.errors import EarmarkError
from earmark.wire import live
from earmark.wire.base import LONGEST_TEXT

log = logging.getLogger("earmark.attach")
SAMPLE_RATE = 16_000
TIMER_SLACK_S = 0.005  # a timer fires late, and the deadline is a promise


class AgentCall:
    def __init__(self, client: AsyncClient | None, deadline_s: float, prosody: bool, options: CallOptions) -> None:
        self.client = client or AsyncClient()
        self.verified_caller = options.get("caller") or None
        start = cast(LiveOptions, options.copy())
        start.update({"caller": self.verified_caller, "phone": options.get("phone") or "", "transcripts": "host"})
        if prosody:
            start["audio"] = {"encoding": "pcm_s16le", "sample_rate": SAMPLE_RATE}
        self.live = self.client.live(deadline_s=deadline_s, **start)
        self.live.on_event(self._on_event)
        self.shadow = options.get("shadow", False)
        self.prosody = prosody
        self.unclaimed = UnclaimedWords()
        self._owns_client = client is None
        self._opening: asyncio.Task[None] | None = None
        self._ending: asyncio.Task[bool] | None = None
        self._resampler: tuple[tuple[int, int], av.AudioResampler] | None = None
        self._paused_until = 0.0  # on the wall clock, which is what frameworks stamp speech with
        self._private_turn: str | None = None
        self._primed = self._opening_was_used = False

    @property
    def paused(self) -> bool:
        return self._paused_until == math.inf

    def open(self) -> None:
        self._opening = self._opening or asyncio.create_task(self._open())

    async def opened(self) -> None:
        """Waits for the first attempt to connect, but never past the deadline."""
        if self._opening and not self._opening.done() and not self.shadow:
            await asyncio.wait([self._opening], timeout=self.live.deadline_s)

    async def primer(self, heard: str | None) -> str:
        """For a reply to `heard`, or with None to the caller's latest words. It is "" past the deadline."""
        if self.shadow:
            return ""
        if self.paused or heard == self._private_turn or (heard and self.unclaimed.is_private(heard)):
            heard = None
        primer = ""
        with suppress(TimeoutError):
            async with asyncio.timeout(self.live.deadline_s - TIMER_SLACK_S):
                await self.opened()
                primer = await self.live.get_primer(heard)
                if not primer and not self._opening_was_used:  # as when the greeting was a fixed line
                    primer = await self.live.get_primer("")
        self._primed = self.live.connected
        return primer

    def hear(self, pcm: bytes, sample_rate: int, channels: int) -> None:
        if not self.prosody or self.paused or not pcm:
            return
        try:
            self.live.send_audio(self._resampled(pcm, sample_rate, channels))
        except Exception:
            self.prosody = False
            log.exception("The caller's audio could not be converted, so this call has no more prosody.")

    def transcribed(self, text: str, *, final: bool) -> None:
        """What the recogniser has so far. It lets the sidecar fetch ahead, and is not stored."""
        self.unclaimed.add(text, final=final, private=self.paused)
        self.live.transcript("caller", self.unclaimed.so_far()[-LONGEST_TEXT:], final=False)

    def caller_turn(self, text: str, *, id: str | None = None, typed: bool = False, keep_skipped: bool = False) -> None:
        """The framework has made a turn. `keep_skipped` also stores the earlier words that it made none of."""
        skipped, words = self.unclaimed.claim(text, typed=typed)
        if self.paused or words != text:
            self._private_turn = text
        if keep_skipped:
            self.caller_said(skipped)
        self.caller_said(words, id)

    def caller_said(self, text: str, id: str | None = None) -> None:
        self.live.transcript("caller", text[:LONGEST_TEXT], id=id)

    def agent_said(self, text: str, *, began_at: float, interrupted: bool, id: str | None = None) -> None:
        self._opening_was_used |= self._primed
        if began_at >= self._paused_until:  # a line is reported when it ends, which may be after a pause has
            self.live.transcript("agent", text[:LONGEST_TEXT], id=id, interrupted=interrupted)

    def tool_used(self, name: str, arguments: Mapping[str, object], *, ok: bool, began_at: float) -> None:
        """What was tried, and not what came back, which is the host's own data."""
        if began_at >= self._paused_until:
            tried = " ".join([name, *(f"{key}={value}" for key, value in arguments.items())])
            self.live.tool(name, tried[:LONGEST_TEXT], ok=ok)

    def identify(self, caller: str, name: str | None) -> None:
        self.live.identify(caller, name)
        self.verified_caller = None  # until the sidecar confirms it

    def pause(self) -> None:
        self._paused_until = math.inf
        self.live.pause()

    def resume(self) -> None:
        self._paused_until = min(self._paused_until, time.time())
        self.live.resume()

    def end(self, *, wait: bool = False, discard: bool = False) -> asyncio.Task[bool]:
        """Only the first request counts. The answer is whether the sidecar confirmed that one."""
        self._ending = self._ending or asyncio.create_task(self._end(wait, discard))
        return self._ending

    async def finish(self, *, wait: bool, discard: bool) -> bool:
        """`end` for the host's own code, which may come to discard a call that has just ended by itself."""
        too_late = discard and self._ending is not None
        confirmed = await asyncio.shield(self.end(wait=wait, discard=discard))
        return confirmed and not too_late

    async def _end(self, wait: bool, discard: bool) -> bool:
        self.verified_caller = None
        try:
            return await self.live.end(wait=wait, discard=discard)
        finally:
            if self._owns_client:
                await self.client.close()

    async def _open(self) -> None:
        try:
            await self.live.open()
        except EarmarkError as error:
            log.error("This call goes on without memory: %s", error)

    def _on_event(self, event: live.SidecarEvent) -> None:
        if isinstance(event, live.Identified):
            self.verified_caller = event.caller

    def _resampled(self, pcm: bytes, sample_rate: int, channels: int) -> bytes:
        if (sample_rate, channels) == (SAMPLE_RATE, 1):
            return pcm
        if self._resampler is None or self._resampler[0] != (sample_rate, channels):
            self._resampler = ((sample_rate, channels), av.AudioResampler("s16", "mono", SAMPLE_RATE))
        frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, np.int16)[None], format="s16", layout=f"{channels}c")
        frame.sample_rate = sample_rate
        return b"".join(resampled.to_ndarray().tobytes() for resampled in self._resampler[1].resample(frame))
