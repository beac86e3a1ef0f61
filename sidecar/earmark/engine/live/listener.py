"""The events waiting to go out on one socket."""

import asyncio
from collections.abc import AsyncIterator

from earmark.wire.live import Closed, ErrorEvent, Kept, SidecarEvent

MOST_UNSENT = 10_000
AS_SPOKEN = {"partial": "text", "primer": "heard", "turn": "text"}


class Listener:
    def __init__(self) -> None:
        self._events: asyncio.Queue[SidecarEvent | None] = asyncio.Queue()
        self._open = True
        self.redacted = False  # it is not the call's own agent, so it gets no words as they were spoken

    def send(self, event: SidecarEvent) -> None:
        if not self._open or (isinstance(event, Kept) and not self.redacted):
            return
        if self.redacted and (spoken := AS_SPOKEN.get(event.type)):
            event = event.model_copy(update={spoken: ""})
        if self._events.qsize() >= MOST_UNSENT:
            self._events.put_nowait(ErrorEvent(code="too_slow", message="Read events from the socket as they come."))
            self.close()
            return
        self._events.put_nowait(event)
        if isinstance(event, Closed):
            self.close()

    def close(self) -> None:
        self._open = False
        self._events.put_nowait(None)

    async def __aiter__(self) -> AsyncIterator[SidecarEvent]:
        while event := await self._events.get():
            yield event
