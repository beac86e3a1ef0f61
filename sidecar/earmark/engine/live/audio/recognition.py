"""Runs one call's turn machine, and gets it the transcripts that it asks for."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from earmark.engine.resources.speech_scheduler import Job, SpeechScheduler
from earmark.errors import EarmarkError
from earmark_models.sound.speech import Transcript, Utterance
from earmark_pipelines.turn import events
from earmark_pipelines.turn.machine import TurnMachine

MOST_BACKLOG_FRAMES = 150
STALLED_AFTER_S = 1.5


class Recognition:
    def __init__(
        self,
        machine: TurnMachine,
        scheduler: SpeechScheduler,
        language: str,
        names: Callable[[], Sequence[str]],
        on_output: Callable[[events.Output], None],
        on_error: Callable[[EarmarkError], None],
    ) -> None:
        self.machine = machine
        self._scheduler = scheduler
        self._language = language
        self._names = names
        self._on_output = on_output
        self._on_error = on_error
        self._jobs: dict[int, Job] = {}
        self._progress = asyncio.Event()
        self._stall: asyncio.TimerHandle | None = None

    def feed(self, *inputs: events.Input) -> None:
        self._act(self.machine.feed(*inputs))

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
                case events.Transcribe(request, audio, urgency, doubtful):
                    utterance = Utterance(
                        audio, self._language, doubtful, self._names(), interrupted=urgency == "piece"
                    )
                    self._jobs[request] = self._scheduler.submit(utterance, urgency, partial(self._heard, request))
                case events.Withdraw(request):
                    if job := self._jobs.pop(request, None):
                        job.withdrawn = True
                case _:
                    self._on_output(output)
        self._progress.set()

    def _heard(self, request: int, transcript: Transcript | None) -> None:
        del self._jobs[request]
        if transcript is None:
            message = "Some speech could not be transcribed, and the call goes on. The server's log says why."
            self._on_error(EarmarkError("recognition_failed", message, 500))
            transcript = Transcript()
        self._act(self.machine.transcribed(request, transcript.text, transcript.confidence))
