"""Carries each line's audio into a live call, whatever the carrier and the transport."""

import asyncio
import logging
from collections.abc import AsyncIterator

from earmark.attach.telephony.echo import EchoGate
from earmark.attach.telephony.serializer import Audio, Event, Serializer, Started, Stopped, bad_stream
from earmark.attach.telephony.spectra import Framer
from earmark.client.clients import AsyncClient

log = logging.getLogger("earmark.phone")
START_S = 10
RINGING_S = 600
STALL_S = 1
END_S = 60  # how long a call that has hung up waits for a sidecar that is restarting


class PhoneCall:
    def __init__(self, client: AsyncClient, started: Started) -> None:
        details = started.ticket.model_dump(exclude={"track"})
        self.live = client.live(audio={"encoding": "pcm_s16le", "sample_rate": started.sample_rate}, **details)
        self.gate = EchoGate()
        self._second_of_silence = bytes(2 * started.sample_rate)
        self._stall: asyncio.TimerHandle | None = None

    def hear_caller(self, frame: bytes) -> None:
        self.live.send_audio(self.gate.hear_caller(frame))
        if self._stall:
            self._stall.cancel()
        self._stall = asyncio.get_running_loop().call_later(STALL_S, self._stalled)

    async def end(self) -> None:
        if self._stall:
            self._stall.cancel()
        self.live.send_audio(self.gate.flush())
        if await self.live.end(timeout_s=END_S):
            log.info("Call %r ended.", self.live.call_id)
        else:
            log.warning("Call %r ended without the sidecar. Its last turns may be lost.", self.live.call_id)

    def _stalled(self) -> None:
        """A line may send nothing while the caller is quiet. Turns are timed by audio, so this one would stay open."""
        self.live.send_audio(self.gate.flush() + self._second_of_silence)


class Bridge:
    def __init__(self, client: AsyncClient) -> None:
        self._client = client
        self._calls: dict[str, PhoneCall] = {}
        self._endings: set[asyncio.Task[None]] = set()

    async def carry(self, serializer: Serializer, messages: AsyncIterator[str | bytes]) -> None:
        """Until the line stops, drops or raises. In each case, what it had sent is kept.

        It never waits for the sidecar to catch up, so that the carrier is never kept waiting either.
        """
        began = asyncio.get_running_loop().time()
        patience = asyncio.timeout_at(began + START_S)

        async def read() -> AsyncIterator[Event]:
            async for message in messages:
                for event in serializer.read(message):
                    yield event
                if serializer.is_ringing:
                    patience.reschedule(began + RINGING_S)

        events = read()
        try:
            async with patience:
                started = await anext(events, None)
        except TimeoutError:
            waited_s = RINGING_S if serializer.is_ringing else START_S
            raise bad_stream(f"The stream did not start within {waited_s} s.") from None
        if not isinstance(started, Started):
            return
        call_id = started.ticket.call_id
        own = await self._open(started) if started.ticket.track == "caller" else None
        framers = {"caller": Framer(started.sample_rate), "agent": Framer(started.sample_rate)}

        def hear(audio: Audio) -> None:
            call = own or self._calls.get(call_id)  # the agent's own stream may start first, or outlast the call
            for frame in framers[audio.speaker].cut(audio.pcm):
                if call and audio.speaker == "agent":
                    call.gate.hear_agent(frame)
                elif own:
                    own.hear_caller(frame)

        try:
            async for event in events:
                if isinstance(event, Stopped):
                    break
                if isinstance(event, Audio):
                    hear(event)
        finally:
            for audio in serializer.rest():
                hear(audio)
            if own:
                self._hang_up(own)

    async def finish(self, timeout_s: float) -> None:
        """Waits for the sidecar to take the last of the calls that have hung up."""
        if self._endings:
            await asyncio.wait(self._endings, timeout=timeout_s)

    async def _open(self, started: Started) -> PhoneCall:
        call = PhoneCall(self._client, started)
        await call.live.open()
        self._calls[call.live.call_id] = call
        log.info("Call %r started.", call.live.call_id)
        return call

    def _hang_up(self, call: PhoneCall) -> None:
        if self._calls.get(call.live.call_id) is call:  # else a newer stream has taken the call over
            del self._calls[call.live.call_id]
        ending = asyncio.create_task(call.end())
        self._endings.add(ending)
        ending.add_done_callback(self._endings.discard)
