"""Keeps one call's socket open: reconnects, reopens the same call, and sends again what was not acknowledged."""

import asyncio
import random
from collections.abc import Callable
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException

from earmark.client.connection import Address, refusal, unreachable
from earmark.client.resend_buffer import ResendBuffer, log
from earmark.errors import EarmarkError
from earmark.wire import live

SIDECAR_EVENT: TypeAdapter[live.SidecarEvent] = TypeAdapter(Annotated[live.SidecarEvent, Field(discriminator="type")])
FIRST_RETRY_S, LONGEST_RETRY_S = 0.05, 1.0
HANDSHAKE_S = 5


class Link:
    def __init__(
        self, address: Address, opening: live.Start | live.Follow, on_event: Callable[[live.SidecarEvent], None]
    ) -> None:
        self.buffer = ResendBuffer(opening.audio if isinstance(opening, live.Start) else None)
        self.connected = False
        self.error: EarmarkError | None = None  # why the last attempt failed
        self.wake = asyncio.Event()  # set it after adding to the buffer
        self.progress = asyncio.Event()  # set when the buffer empties, or the link goes up or down
        self._address = address
        self._opening = opening
        self._on_event = on_event
        self._was_ready = False
        self._conflicts = 0
        self._offset_ms = 0
        self._speaking_for: live.Identify | None = None  # `start` can say who the caller is, but not who speaks

    async def run(self) -> bool:
        """True once the call has ended, and False if the sidecar has refused it for good."""
        retry_s = FIRST_RETRY_S
        while True:
            try:
                if await self._session():
                    return True
            except EarmarkError as error:
                if self.error is None or self.error.code != error.code:
                    log.warning("No memory for now: %s", error)
                self.error = error
                if not self._may_pass(error):
                    return False
            finally:
                retry_s = FIRST_RETRY_S if self.connected else min(2 * retry_s, LONGEST_RETRY_S)
                self.connected = False
                self.progress.set()
            await asyncio.sleep(retry_s * random.uniform(0.5, 1))

    def _may_pass(self, error: EarmarkError) -> bool:
        if error.code == "call_conflict":
            # An `identify` may have taken effect just as the socket dropped, so try as each of those callers.
            self._conflicts += 1
            return self._conflicts <= len(self.buffer.unconfirmed_callers())
        return error.status >= 500 or error.status == 429

    async def _session(self) -> bool:
        url = self._address.route("live" if isinstance(self._opening, live.Start) else "follow")
        try:
            async with connect(
                url.replace("http", "ws", 1),
                additional_headers=self._address.headers(),
                ssl=self._address.tls() if url.lower().startswith(("https:", "wss:")) else None,
                compression=None,
                proxy=None,
                open_timeout=HANDSHAKE_S,
                close_timeout=0.5,
                ping_interval=5,
                ping_timeout=60,  # a pong waits behind any audio that the sidecar has yet to read
            ) as socket:
                await socket.send(self._reopening().model_dump_json(exclude_none=True))
                return await self._converse(socket)
        except InvalidStatus as refused:
            raise refusal(refused.response.status_code, refused.response.body or b"") from None
        except InvalidURI:
            raise EarmarkError("bad_url", f"{url} is not an http:// or https:// address.") from None
        except (OSError, WebSocketException) as error:
            raise unreachable(url, error) from error

    def _reopening(self) -> live.Start | live.Follow:
        self._offset_ms = self.buffer.rewind(self._speaking_for)
        if isinstance(self._opening, live.Follow):
            return self._opening
        start = self._opening
        if start.audio and self._was_ready:
            offset_ms = self.buffer.clock_ms + self._offset_ms
            start = start.model_copy(update={"audio": start.audio.model_copy(update={"offset_ms": offset_ms})})
        if self._conflicts:
            start = start.model_copy(update={"caller": self.buffer.unconfirmed_callers()[-self._conflicts]})
        return start

    async def _converse(self, socket: ClientConnection) -> bool:
        sender = None
        try:
            async for frame in socket:
                try:
                    event = SIDECAR_EVENT.validate_json(frame)
                except ValidationError:
                    continue  # from a newer sidecar
                match event:
                    case live.ErrorEvent(status=int(status)):
                        raise EarmarkError(event.code, event.message, status)
                    case live.Ready():
                        self.buffer.clock_ms = event.audio_ms - self._offset_ms
                        self.connected, self._was_ready, self.error, self._conflicts = True, True, None, 0
                        sender = asyncio.create_task(self._send(socket))
                    case live.Identified() if isinstance(self._opening, live.Start):
                        self._opening = self._opening.model_copy(update={"caller": event.caller})
                        self._speaking_for = live.Identify(caller=event.caller, name=event.name) if event.name else None
                    case live.Closed(reason="failed"):
                        self.connected = False  # so that it backs off: the disk is likely still full
                        raise EarmarkError("call_failed", "The sidecar could not store a turn. Its log says why.", 503)
                    case live.Closed() if not self._is_final(event):
                        return False
                self._on_event(event)
                if isinstance(event, live.Closed):
                    return True
            return False
        finally:
            if sender:
                sender.cancel()

    def _is_final(self, closed: live.Closed) -> bool:
        """A call that another client has taken over is that client's, or the two would take it by turns for ever."""
        return closed.reason == "ended" or (closed.reason == "replaced" and isinstance(self._opening, live.Start))

    async def _send(self, socket: ClientConnection) -> None:
        try:
            while True:
                self.wake.clear()
                while (frame := self.buffer.take()) is not None:
                    await socket.send(frame)
                self.progress.set()
                await self.wake.wait()
        except ConnectionClosed:
            pass  # the reading side sees it too
