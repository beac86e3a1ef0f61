"""A live call from the host's side. Once open it fails open: a sidecar that is down or slow only means no memory."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from itertools import count
from typing import Literal, Self
from uuid import uuid4

from earmark.client.connection import Address, checked
from earmark.client.link import Link
from earmark.client.resend_buffer import log
from earmark.client.trace_context import trace_headers
from earmark.errors import EarmarkError
from earmark.wire import live
from earmark.wire.base import LONGEST_TEXT, Outcome, Speaker

MOST_UNREAD_EVENTS = 2000
LARGEST_FRAME = 2**18


class AsyncLiveCall:
    """From `AsyncClient.live` or `AsyncClient.follow`. The plain methods never wait, and belong on the event loop."""

    def __init__(self, address: Address, opening: live.Start | live.Follow, deadline_s: float) -> None:
        assert opening.call_id
        self.call_id = opening.call_id
        self.opening_primer = ""
        self.names: list[str] = []  # the caller's remembered ones, for your recogniser
        self.deadline_s = deadline_s
        self._shadow = isinstance(opening, live.Start) and opening.shadow
        for_prosody = isinstance(opening, live.Start) and not opening.needs_recogniser
        self._batch_s = live.PROSODY_BATCH_S if for_prosody else 0
        self._link = Link(address, opening, self._on_event)
        self._running: asyncio.Task[bool] | None = None
        self._unread: asyncio.Queue[live.SidecarEvent | None] = asyncio.Queue()
        self._callbacks: list[Callable[[live.SidecarEvent], None]] = []
        self._requests: dict[str | int | None, asyncio.Future[str]] = {}
        self._request_ids = (f"{uuid4().hex[:8]}-{n}" for n in count())
        self._traced = False
        self._paused = False
        self._ending = False

    @property
    def connected(self) -> bool:
        return self._link.connected

    @property
    def error(self) -> EarmarkError | None:
        """Why it is not connected."""
        return self._link.error

    async def __aenter__(self) -> Self:
        return await self.open()

    async def __aexit__(self, *_: object) -> None:
        await self.end()

    async def open(self, timeout_s: float = 2.0) -> Self:
        """Waits for the opening primer. It raises if the call is refused for good, as for a bad key.

        If the sidecar is only down or slow, it returns with `connected` false and goes on trying.
        """
        if self._running is None:
            self._running = asyncio.create_task(self._link.run())
            self._running.add_done_callback(self._on_stopped)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._until(lambda: self.connected or self.error is not None), timeout_s)
        if self._running.done() and self.error:
            raise self.error
        return self

    def send_audio(self, chunk: bytes) -> None:
        if not (self._paused or self._over):
            for at in range(0, len(chunk), LARGEST_FRAME):
                self._link.buffer.add_audio(bytes(chunk[at : at + LARGEST_FRAME]), self.connected)
            if self._link.buffer.unsent_audio_s >= self._batch_s:
                self._link.wake.set()

    async def drain(self) -> None:
        """Waits until all has been sent. Call it between chunks of a recording, since the buffer is bounded."""
        self._link.wake.set()
        await self._until(lambda: self._link.buffer.drained)

    def transcript(
        self,
        speaker: Speaker,
        text: str,
        *,
        final: bool = True,
        id: str | None = None,
        name: str | None = None,
        interrupted: bool = False,
    ) -> None:
        if text.strip() and not self._paused and (final or self.connected):
            fields = {"speaker": speaker, "text": text, "final": final, "name": name, "interrupted": interrupted}
            self._send(checked(live.Transcript, **fields, id=(id or uuid4().hex) if final else None))

    def tool(self, name: str, text: str, *, ok: bool) -> None:
        """A tool call of the agent's, with `text` saying what was tried. One that fails and then works is a lesson."""
        if not self._paused:
            said = {"speaker": "agent", "text": text, "final": True, "id": uuid4().hex}
            self._send(checked(live.Transcript, **said, tool={"name": name, "ok": ok}))

    def feedback(self, outcome: Outcome, *, turn: int | None = None, memory_id: str | None = None) -> None:
        """On the latest primer, or that of `turn`, or one memory. It is not sent again after a dropped socket."""
        self._send(checked(live.Feedback, outcome=outcome, turn=turn, memory_id=memory_id))

    def screen(self, app: str, interaction: Literal["viewing", "editing", "idle"], title: str | None = None) -> None:
        self._send(checked(live.ScreenChange, app=app, interaction=interaction, title=title))

    def identify(self, caller: str, name: str | None = None) -> None:
        """The host has verified who this is. A second call corrects the first."""
        self._send(checked(live.Identify, caller=caller, name=name))
        self.opening_primer, self.names = "", []
        self._answer_all_empty()

    def pause(self) -> None:
        self._paused = True
        self._send(live.Pause(type="pause"))

    def resume(self) -> None:
        self._paused = False
        self._send(live.Pause(type="resume"))

    async def get_primer(self, text: str | None = None) -> str:
        """The primer for the words that the agent is about to answer, or with none for the caller's latest.

        It is "" if nothing helps, if the sidecar misses `deadline_s`, and always, at once, in shadow mode.
        """
        if self._shadow or not self.connected or self._over:
            return ""
        request_id = next(self._request_ids)
        answer = self._requests[request_id] = asyncio.Future[str]()
        text, parent = text and text[-LONGEST_TEXT:], trace_headers().get("traceparent") if self._traced else None
        self._send(live.GetPrimer.model_construct(request_id=request_id, text=text, traceparent=parent))
        try:
            return await asyncio.wait_for(answer, self.deadline_s)
        except TimeoutError:
            return ""
        finally:
            del self._requests[request_id]

    def on_event(self, callback: Callable[[live.SidecarEvent], None]) -> None:
        self._callbacks.append(callback)

    async def events(self) -> AsyncIterator[live.SidecarEvent]:
        """The sidecar's events until the call closes, for one reader. The oldest unread ones are dropped."""
        while event := await self._unread.get():
            yield event
        self._unread.put_nowait(None)

    async def end(self, *, wait: bool = False, discard: bool = False, timeout_s: float | None = None) -> bool:
        """True if the sidecar has the whole call. `wait` waits for fusion, and `discard` keeps nothing."""
        if self._running is None:
            return False
        self._send(live.End(wait=wait, discard=discard))
        self._ending = True
        await asyncio.wait([self._running], timeout=(120 if wait else 5) if timeout_s is None else timeout_s)
        await self.close()
        return not self._running.cancelled() and self._running.result() and not self._link.buffer.overflowed

    async def close(self) -> None:
        """Drops the socket at once. A follower leaves this way without ending the call."""
        if self._running:
            self._running.cancel()
            await asyncio.wait([self._running])

    @property
    def _over(self) -> bool:
        return self._ending or (self._running is not None and self._running.done())

    def _send(self, event: live.HostEvent) -> None:
        if not self._over:
            self._link.buffer.add(event)
            self._link.wake.set()

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition() and self._running and not self._running.done():
            self._link.progress.clear()
            await self._link.progress.wait()

    def _answer_all_empty(self) -> None:
        for answer in self._requests.values():
            if not answer.done():
                answer.set_result("")

    def _on_stopped(self, _: object) -> None:
        self._answer_all_empty()
        self._unread.put_nowait(None)
        self._link.progress.set()

    def _on_event(self, event: live.SidecarEvent) -> None:
        own = self._link.buffer.acknowledge(event)
        match event:
            case live.Ready() | live.Identified():
                if isinstance(event, live.Ready):
                    self._shadow, self._traced = self._shadow or event.shadow, event.traced
                stale = self._shadow or self._link.buffer.unconfirmed_callers()
                self.opening_primer, self.names = ("", []) if stale else (event.primer, event.names)
                self._link.progress.set()
            case live.PauseEvent() if not own:  # another socket on this call asked for it
                self._paused = event.type == "paused"
                self._link.buffer.drop_sent_audio()
            case live.PrimerEvent() if (answer := self._requests.get(event.request_id)) and not answer.done():
                answer.set_result(event.text)
            case live.ErrorEvent():
                log.warning("The sidecar reports %s: %s", event.code, event.message)
        if self._unread.qsize() >= MOST_UNREAD_EVENTS:
            self._unread.get_nowait()
        self._unread.put_nowait(event)
        for callback in self._callbacks:
            try:
                callback(event)
            except Exception:
                log.exception("An event callback failed.")


class AsyncFollowedCall(AsyncLiveCall):
    """Leaving its `async with` block leaves the call running."""

    async def __aexit__(self, *_: object) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.drain(), 1)
        await self.close()
