"""A live call for code with no event loop: an `AsyncLiveCall` on a thread of its own."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Literal, Self

from anyio.from_thread import start_blocking_portal

from earmark.client.live_call import AsyncLiveCall
from earmark.wire.base import Outcome, Speaker
from earmark.wire.live import SidecarEvent


class LiveCall:
    """From `Client.live` or `Client.follow`, for a `with` block. Its methods are `AsyncLiveCall`'s, on any thread."""

    def __init__(self, call: AsyncLiveCall) -> None:
        self._call = call
        self.call_id = call.call_id

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            stack.enter_context(self._portal.wrap_async_context_manager(self._call))
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    @property
    def opening_primer(self) -> str:
        return self._call.opening_primer

    @property
    def names(self) -> list[str]:
        return self._call.names

    @property
    def connected(self) -> bool:
        return self._call.connected

    def send_audio(self, chunk: bytes) -> None:
        self._portal.call(partial(self._call.send_audio, chunk))

    def drain(self) -> None:
        self._portal.call(self._call.drain)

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
        self._portal.call(
            partial(self._call.transcript, speaker, text, final=final, id=id, name=name, interrupted=interrupted)
        )

    def tool(self, name: str, text: str, *, ok: bool) -> None:
        self._portal.call(partial(self._call.tool, name, text, ok=ok))

    def feedback(self, outcome: Outcome, *, turn: int | None = None, memory_id: str | None = None) -> None:
        self._portal.call(partial(self._call.feedback, outcome, turn=turn, memory_id=memory_id))

    def screen(self, app: str, interaction: Literal["viewing", "editing", "idle"], title: str | None = None) -> None:
        self._portal.call(partial(self._call.screen, app, interaction, title))

    def identify(self, caller: str, name: str | None = None) -> None:
        self._portal.call(partial(self._call.identify, caller, name))

    def pause(self) -> None:
        self._portal.call(self._call.pause)

    def resume(self) -> None:
        self._portal.call(self._call.resume)

    def get_primer(self, text: str | None = None) -> str:
        return self._portal.call(self._call.get_primer, text)

    def events(self) -> Iterator[SidecarEvent]:
        async def next_event() -> SidecarEvent | None:
            return await anext(self._call.events(), None)

        while event := self._portal.call(next_event):
            yield event

    def end(self, *, wait: bool = False, discard: bool = False, timeout_s: float | None = None) -> bool:
        return self._portal.call(partial(self._call.end, wait=wait, discard=discard, timeout_s=timeout_s))
