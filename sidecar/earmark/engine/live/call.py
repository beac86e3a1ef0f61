"""A live call: routes the host's audio and events to the parts that deal with them, and ends it cleanly."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import replace

from earmark.engine.live.audio.recognition import Recognition
from earmark.engine.live.audio.sound import Sound, Surroundings
from earmark.engine.live.audio.voice_detector import VoiceDetector
from earmark.engine.live.conversation import Conversation
from earmark.engine.live.listener import Listener
from earmark.engine.live.recorder import Said
from earmark.engine.live.steps import Steps
from earmark.engine.resources.speech_scheduler import SpeechScheduler
from earmark.engine.resources.threads import Pool, Threads, spawn
from earmark.errors import EarmarkError
from earmark.settings import Limits
from earmark.store.calls.journal import OpenCall
from earmark.store.ledger.callers import new_id
from earmark.wire import live
from earmark_models.sound.voice_activity import Silero
from earmark_pipelines.records import ToolUse
from earmark_pipelines.turn import events
from earmark_pipelines.turn.machine import TurnMachine

log = logging.getLogger(__name__)
OnEnd = Callable[["LiveCall", live.End, bool], Awaitable[None]]


class LiveCall:
    def __init__(
        self,
        tenant: str,
        start: live.Start,
        call: OpenCall,
        on_end: OnEnd,
        new_conversation: Callable[[Steps, Callable[[live.SidecarEvent], None]], Conversation],
        threads: Threads,
        silero: Silero,
        speech: SpeechScheduler | None,
        end_of_turn_ms: int,
        limits: Limits,
    ) -> None:
        self.tenant = tenant
        self.row = call.id
        self.call_id = call.call.call_id
        self.connection_id = new_id()  # a call that is reopened keeps its call_id, and not this
        self.shadow = start.shadow
        self.listeners: set[Listener] = set()
        self.filed = asyncio.Event()  # it is over, and the ledger has all that it ever will
        self._threads = threads
        self._limits = limits
        self._on_end = on_end
        self._steps = Steps(self._step_failed)
        self.conversation = new_conversation(self._steps, self.emit)
        if self.conversation.spans.on:
            self.listeners.add(self.conversation.spans)
        self._turn_from_ms = max([call.call.left_out_until_ms, *(turn.end_ms or 0 for turn in call.turns)])
        self._detector = VoiceDetector(start.audio, silero, self._turn_from_ms) if start.audio else None
        self.first_audio_ms = self._detector.now_ms if self._detector else 0
        self.recognition: Recognition | None = None
        if start.needs_recogniser and speech:
            machine = TurnMachine(end_of_turn_ms, self.conversation.next_turn)
            self.recognition = Recognition(
                machine,
                speech,
                call.call.language,
                lambda: self.conversation.primers.names,
                self._on_output,
                self.report,
            )
        self._hearing = asyncio.Lock()
        self._unheard = b""
        self._ending: asyncio.Task[None] | None = None
        self._closed: live.Closed | None = None
        self._paused = False
        self._around = Surroundings(self._detector, threads.audio)
        self._began = self._last_heard = asyncio.get_running_loop().time()
        self._watch = spawn(self._close_if_overdue())

    @property
    def ending(self) -> bool:
        return self._ending is not None

    async def ready(self, *, for_agent: bool) -> live.Ready:
        opening = await self.conversation.primers.opening()
        if for_agent:
            self.conversation.primer_log.sent(opening, "opening")
        return live.Ready(
            call_id=self.call_id,
            primer=opening.event.text,
            persona=opening.event.persona,
            verified=opening.caller is not None,
            audio_ms=self.first_audio_ms,
            shadow=self.shadow,
            names=self.conversation.primers.names if opening.caller else [],
            traced=self.conversation.spans.on,
        )

    def add_listener(self, listener: Listener) -> None:
        self.listeners.add(listener)
        if self._closed:
            listener.send(self._closed)

    def emit(self, event: live.SidecarEvent) -> None:
        for listener in self.listeners:
            listener.send(event)

    def report(self, error: EarmarkError) -> None:
        self.emit(live.ErrorEvent(code=error.code, message=error.message))

    async def hear(self, chunk: bytes) -> None:
        if self._detector is None:
            raise EarmarkError("unexpected_audio", "To send audio, give its encoding and sample_rate in `start`.")
        self._last_heard = asyncio.get_running_loop().time()
        self._unheard += chunk
        if self.recognition:
            await self._hear_all(self._threads.audio)
        elif len(self._unheard) >= live.PROSODY_BATCH_S * self._detector.bytes_per_second:
            await self._hear_all(self._threads.prosody)

    async def _hear_all(self, thread: Pool) -> None:
        if not (self._detector and self._unheard):
            return
        chunk, self._unheard, step = self._unheard, b"", self._detector.bytes_per_second
        async with self._hearing:
            with self.recognition.fed(len(chunk) / step) if self.recognition else nullcontext():
                for at in range(0, 0 if self._ending else len(chunk), step):
                    frames = await thread(self._detector.hear, chunk[at : at + step], self._paused)
                    if self.recognition:
                        await self.recognition.hear(frames)
                    await self._steps.make_room()

    async def handle(self, event: live.HostEvent) -> None:
        await self._hear_all(self._threads.audio)
        if self._ending:
            raise EarmarkError("call_ended", f"`{event.type}` came after the call had ended, and was ignored.")
        self._last_heard = asyncio.get_running_loop().time()
        match event:
            case live.Transcript():
                self._transcript(event)
            case live.GetPrimer():
                self.conversation.get_primer(event, None if self.recognition else self._open_turn())
            case live.Feedback():
                self.conversation.feedback(event)
            case live.Identify():
                self._around.name = event.name
                self.conversation.identify(event)
            case live.ScreenChange():
                if not self._paused:
                    self._around.screen_changed(event.model_dump(exclude={"type"}))
            case live.Pause():
                self._set_paused(event.type == "pause")
            case live.End():
                await self.end("ended", event)
            case _:
                raise EarmarkError("bad_order", f"`{event.type}` can only be the first event on a socket.")
        await self._steps.make_room()

    def end(self, reason: str, wishes: live.End | None = None) -> Awaitable[None]:
        """Finishes the open turns first. The first reason counts, unless something then fails."""
        self._ending = self._ending or spawn(self._end(reason, wishes or live.End()))
        return asyncio.shield(self._ending)

    async def _end(self, reason: str, wishes: live.End) -> None:
        self._watch.cancel()
        async with self._hearing:
            if self.recognition:
                await self.recognition.finish()
        await self._steps.finish()
        await self.conversation.primer_log.finish()
        try:
            await self._on_end(self, wishes, reason != "ended" or self._steps.failed)
        except EarmarkError as error:
            self.report(error)
            reason = reason if error.code == "fusion_failed" else "failed"  # a failed fusion loses nothing
        finally:
            reason = "failed" if self._steps.failed else reason
            self._closed = live.Closed(call_id=self.call_id, reason=reason)
            self.emit(self._closed)

    async def _close_if_overdue(self) -> None:
        limits, now = self._limits, asyncio.get_running_loop().time
        too_long = self._began + limits.call_hours * 3600
        while (left_s := min(too_long, self._last_heard + limits.silent_s) - now()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(left_s)
        setting = "call_hours" if now() >= too_long else "silent_s"
        self.report(EarmarkError("call_overdue", f"The call has passed limits.{setting}, and is being closed."))
        self.end("ended")

    def _step_failed(self, error: Exception) -> None:
        """A turn could not be stored. The call is closed, so that a client reopens it and sends the turn again."""
        log.error("A live call failed.", exc_info=error)
        unknown = EarmarkError("internal", "A turn could not be stored. The server's log says why.", 500)
        self.report(error if isinstance(error, EarmarkError) else unknown)
        self.end("failed")

    def _set_paused(self, paused: bool) -> None:
        self._paused = paused
        if paused and self.recognition:
            self.recognition.feed(events.Flush())
        self.emit(live.PauseEvent(type="paused" if paused else "resumed"))

    def _transcript(self, event: live.Transcript) -> None:
        if event.speaker == "caller" and self.recognition:
            message = (
                'The sidecar is transcribing this caller. To send your own transcripts, start with transcripts: "host".'
            )
            raise EarmarkError("unexpected_transcript", message)
        if self._paused or not event.text.strip():
            if event.final and event.id:
                self.emit(live.Stored(id=event.id))  # so that no client goes on resending it
            return
        tool = ToolUse(event.tool.name, event.tool.ok) if event.tool and event.speaker == "agent" else None
        said = Said(speaker=event.speaker, text=event.text, host_id=event.id, interrupted=event.interrupted, tool=tool)
        if not event.final:
            if event.speaker == "caller":
                self.conversation.partial(self.conversation.next_turn, event.text, self._open_turn(event.name))
        elif event.speaker == "caller":
            now_ms = self._detector.now_ms if self._detector else 0
            self._caller_said(replace(said, name=event.name, start_ms=min(self._turn_from_ms, now_ms), end_ms=now_ms))
            self._turn_from_ms = now_ms
        elif self.recognition:
            self.recognition.feed(events.Aside(said))
        else:
            self._agent_said(said)

    def _open_turn(self, name: str | None = None) -> Sound:
        now_ms = self._detector.now_ms if self._detector else 0
        return self._around.sound(min(self._turn_from_ms, now_ms), now_ms, name)

    def _caller_said(self, said: Said) -> None:
        sound = self._around.sound(said.start_ms, said.end_ms, said.name)
        self.conversation.caller_said(replace(said, name=sound.name), sound)
        self._around.caller_finished()

    def _agent_said(self, said: Said) -> None:
        if not said.tool:
            self._around.agent_said(said.text)
        self.conversation.agent_said(said)

    def _on_output(self, output: events.Output) -> None:
        match output:
            case events.StageChanged(turn, stage):
                self.emit(live.StageEvent(turn=turn, stage=stage))
                if stage == "listening":
                    self.conversation.primers.anticipate(turn)
            case events.Partial(turn, text):
                self.conversation.partial(turn, text)
            case events.Anticipate(turn):
                self.conversation.primers.anticipate(turn)
            case events.Deadline(turn, end_ms):
                self.conversation.deadline(turn, end_ms)
            case events.Search(turn, text, end_ms, start_ms):
                self.conversation.search(turn, text, end_ms, self._around.sound(start_ms, end_ms))
            case events.Finished(turn, text, start_ms, end_ms, confidence):
                self._caller_said(
                    Said(
                        speaker="caller",
                        text=text,
                        number=turn,
                        start_ms=start_ms,
                        end_ms=end_ms,
                        confidence=confidence,
                    )
                )
            case events.Aside(Said() as said):
                self._agent_said(said)
