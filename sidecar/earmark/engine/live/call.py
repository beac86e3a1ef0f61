"""The front of a live call: its listeners, its place at the recogniser, and its clean end."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from earmark.engine.live.ends import Assignment, Front, Work
from earmark.engine.live.listener import Listener
from earmark.engine.live.telemetry.spans import Spans
from earmark.engine.resources.speech_scheduler import Job, SpeechScheduler
from earmark.engine.resources.threads import spawn
from earmark.engine.resources.unkept import UnkeptByCall
from earmark.errors import EarmarkError
from earmark.settings import Limits
from earmark.store.ledger.callers import new_id
from earmark.wire import live
from earmark_models.sound.speech import Transcript, Utterance
from earmark_pipelines.intake.so_far import Unkept
from earmark_pipelines.turn.events import Urgency

OnEnd = Callable[["LiveCall", live.End, bool], Awaitable[None]]
AfterLastCall = Callable[[str], Awaitable[None]]
Assign = Callable[[str, Assignment, Front], tuple[Work, Callable[[], None]]]  # and how to let the work go
AUDIO_AHEAD_BYTES = 64_000  # so much is passed on before the socket waits for it to be heard


class LiveCall:
    def __init__(
        self,
        assigned: Assignment,
        assign: Assign,
        on_end: OnEnd,
        after_last_call: AfterLastCall,
        speech: SpeechScheduler | None,
        unkept: UnkeptByCall,
        limits: Limits,
    ) -> None:
        self.tenant = assigned.tenant
        self.row = assigned.call.id
        self.call_id = assigned.call.call.call_id
        self.connection_id = new_id()  # a call that is reopened keeps its call_id, and not this
        self.shadow = assigned.start.shadow
        self.needs_recogniser = assigned.start.needs_recogniser
        self.filed = asyncio.Event()  # it is over, and the ledger has all that it ever will
        self._spans = Spans()
        self.listeners: set[Listener] = {self._spans} if self._spans.on else set()
        self._on_end = on_end
        self._after_last_call = after_last_call
        self._speech = speech
        self._unkept = unkept
        self._limits = limits
        self._has_audio = assigned.start.audio is not None
        self._bytes_ahead = 0
        self._jobs: dict[int, Job] = {}
        self._failed = False
        self._ending: asyncio.Task[None] | None = None
        self._closed: live.Closed | None = None
        self._work, self._let_go = assign(self.connection_id, assigned, self)
        self._began = self._last_heard = asyncio.get_running_loop().time()
        self._watch = spawn(self._close_if_overdue())

    @property
    def ending(self) -> bool:
        return self._ending is not None

    async def ready(self, *, for_agent: bool) -> live.Ready:
        return (await self._work.ready(for_agent)).model_copy(update={"traced": self._spans.on})

    def add_listener(self, listener: Listener) -> None:
        self.listeners.add(listener)
        if self._closed:
            listener.send(self._closed)

    def report(self, error: EarmarkError) -> None:
        self.emit(live.ErrorEvent(code=error.code, message=error.message))

    async def hear(self, chunk: bytes) -> None:
        if not self._has_audio:
            raise EarmarkError("unexpected_audio", "To send audio, give its encoding and sample_rate in `start`.")
        if self._ending:
            return
        self._last_heard = asyncio.get_running_loop().time()
        self._work.hear(chunk)
        self._bytes_ahead += len(chunk)
        if self._bytes_ahead >= AUDIO_AHEAD_BYTES:
            self._bytes_ahead = 0
            await self._work.caught_up()

    async def handle(self, event: live.HostEvent) -> None:
        if self._ending:
            raise EarmarkError("call_ended", f"`{event.type}` came after the call had ended, and was ignored.")
        self._last_heard = asyncio.get_running_loop().time()
        if isinstance(event, live.GetPrimer):
            self._spans.asked(event)
        await (self.end("ended", event) if isinstance(event, live.End) else self._work.handle(event))

    def end(self, reason: str, wishes: live.End | None = None) -> Awaitable[None]:
        """Finishes the open turns first. The first reason counts, unless something then fails."""
        self._ending = self._ending or spawn(self._end(reason, wishes or live.End()))
        return asyncio.shield(self._ending)

    # What the working end calls: see `Front`.

    def emit(self, event: live.SidecarEvent) -> None:
        for listener in self.listeners:
            listener.send(event)

    def mark(self, turn: int, stage: str) -> None:
        self._spans.begin(turn, stage)

    def hold_unkept(self, unkept: Unkept) -> None:
        self._unkept.hold(self.row, unkept)

    def transcribe(self, request: int, utterance: Utterance, urgency: Urgency) -> None:
        assert self._speech
        self._jobs[request] = self._speech.submit(utterance, urgency, partial(self._transcribed, request))

    def withdraw(self, request: int) -> None:
        if job := self._jobs.pop(request, None):
            job.withdraw()

    def fail(self, error: EarmarkError) -> None:
        if not self._failed:
            self._failed = True
            self.report(error)
            self.end("failed")

    async def after_last_call(self) -> None:
        await self._after_last_call(self.row)

    def _transcribed(self, request: int, transcript: Transcript | None) -> None:
        del self._jobs[request]
        if transcript is None:
            message = "Some speech could not be transcribed, and the call goes on. The server's log says why."
            self.report(EarmarkError("recognition_failed", message, 500))
        self._work.transcribed(request, transcript)

    async def _end(self, reason: str, wishes: live.End) -> None:
        self._watch.cancel()
        try:
            await self._work.finish()
        except EarmarkError as error:  # its worker died
            self.fail(error)
        for request in list(self._jobs):
            self.withdraw(request)
        try:
            await self._on_end(self, wishes, reason != "ended" or self._failed)
        except EarmarkError as error:
            self.report(error)
            reason = reason if error.code == "fusion_failed" else "failed"  # a failed fusion loses nothing
        finally:
            self._let_go()
            self._closed = live.Closed(call_id=self.call_id, reason="failed" if self._failed else reason)
            self.emit(self._closed)

    async def _close_if_overdue(self) -> None:
        limits, now = self._limits, asyncio.get_running_loop().time
        too_long = self._began + limits.call_hours * 3600
        while (left_s := min(too_long, self._last_heard + limits.silent_s) - now()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(left_s)
        setting = "call_hours" if now() >= too_long else "silent_s"
        self.report(EarmarkError("call_overdue", f"The call has passed limits.{setting}, and is being closed."))
        self.end("ended")
