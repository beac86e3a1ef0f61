"""Runs one call's turn machine, and gets it the transcripts that it asks for."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from earmark.engine.live.ends import Front
from earmark_models.sound.speech import Transcript, Utterance
from earmark_pipelines.turn import events
from earmark_pipelines.turn.machine import TurnMachine

MOST_BACKLOG_FRAMES = 150
STALLED_AFTER_S = 1.5


class Recognition:
    def __init__(
        self,
        machine: TurnMachine,
        front: Front,
        language: str,
        names: Callable[[], Sequence[str]],
        on_output: Callable[[events.Output], None],
    ) -> None:
        self.machine = machine
        self._front = front
        self._language = language
        self._names = names
        self._on_output = on_output
        self._progress = asyncio.Event()
        self._stall: asyncio.TimerHandle | None = None

    def feed(self, *inputs: events.Input) -> None:
        self._act(self.machine.feed(*inputs))

    def transcribed(self, request: int, transcript: Transcript | None) -> None:
        """None if the recogniser failed."""
        heard = transcript or Transcript()
        self._act(self.machine.transcribed(request, heard.text, heard.confidence))

    @contextmanager
    def fed(self, chunk_s: float) -> Iterator[None]:
        """Audio time stands still if the host stops sending in mid-turn, so only the wall clock can end that turn."""
        self._cancel_stall()
        yield
        self._stall = asyncio.get_running_loop().call_later(chunk_s + STALLED_AFTER_S, self.feed, events.Flush())

    async def hear(self, frames: list[events.Frame]) -> None:
        """Returns late when the recogniser is behind, which pushes back on the socket."""
        self.feed(*frames)
        await self._until(lambda: self.machine.backlog <= MOST_BACKLOG_FRAMES)

    async def finish(self) -> None:
        self._cancel_stall()
        self.feed(events.Flush())
        await self._until(lambda: self.machine.idle and not self.machine.backlog)

    def _cancel_stall(self) -> None:
        if self._stall:
            self._stall.cancel()

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._progress.clear()
            await self._progress.wait()

    def _act(self, outputs: list[events.Output]) -> None:
        for output in outputs:
            match output:
                case events.Transcribe(request, audio, urgency, doubtful, guess):
                    utterance = Utterance(audio, self._language, doubtful, self._names(), urgency == "piece", guess)
                    self._front.transcribe(request, utterance, urgency)
                case events.Withdraw(request):
                    self._front.withdraw(request)
                case _:
                    self._on_output(output)
        self._progress.set()
