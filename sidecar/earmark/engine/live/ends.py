"""The two ends of a live call, which may be in different processes.

Their methods take and give only what can be pickled. Those that are not `async` are told, and give nothing back.
"""

from dataclasses import dataclass
from typing import Protocol

from earmark.errors import EarmarkError
from earmark.store.calls.journal import OpenCall
from earmark.wire import live
from earmark_models.sound.speech import Transcript, Utterance
from earmark_pipelines.intake.so_far import Unkept
from earmark_pipelines.turn.events import Urgency


@dataclass(frozen=True, slots=True)
class Assignment:
    tenant: str
    start: live.Start
    call: OpenCall
    unkept: Unkept  # what the call held back before it was reopened


class Front(Protocol):
    """The end that has the sockets and the recogniser."""

    def emit(self, event: live.SidecarEvent) -> None: ...

    def mark(self, turn: int, stage: str) -> None:
        """For tracing: the turn has reached a stage that no event tells of."""

    def hold_unkept(self, unkept: Unkept) -> None: ...

    def transcribe(self, request: int, utterance: Utterance, urgency: Urgency) -> None: ...

    def withdraw(self, request: int) -> None: ...

    def fail(self, error: EarmarkError) -> None:
        """A turn could not be stored. The call is closed, so that a client reopens it and sends the turn again."""

    async def after_last_call(self) -> None:
        """Waits for the caller's previous call to be filed."""


class Work(Protocol):
    """The end that listens, recalls and stores."""

    def hear(self, chunk: bytes) -> None: ...

    def transcribed(self, request: int, transcript: Transcript | None) -> None: ...

    async def caught_up(self) -> None:
        """Waits until the audio so far has been heard, and there is room for more."""

    async def handle(self, event: live.HostEvent) -> None: ...

    async def ready(self, for_agent: bool) -> live.Ready: ...

    async def finish(self) -> None:
        """Stores the open turns. Nothing but `ready` may follow."""
