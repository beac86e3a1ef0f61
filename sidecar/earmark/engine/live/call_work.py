"""The working end of a live call: turns the host's audio and events into the call machine's."""

import asyncio
from contextlib import nullcontext
from dataclasses import replace

from earmark.engine.live.audio.recognition import Recognition
from earmark.engine.live.audio.sound import Sound, Surroundings
from earmark.engine.live.audio.voice_detector import VoiceDetector
from earmark.engine.live.conversation import Conversation
from earmark.engine.live.ends import Assignment, Front
from earmark.engine.resources.threads import Pool, Threads, spawn
from earmark.errors import EarmarkError
from earmark.wire import live
from earmark_models.sound.speech import Transcript
from earmark_models.sound.voice_activity import Silero
from earmark_pipelines.call import events
from earmark_pipelines.call.events import Said
from earmark_pipelines.records import ToolUse
from earmark_pipelines.turn import events as turns
from earmark_pipelines.turn.machine import TurnMachine


class CallWork:
    def __init__(
        self,
        assigned: Assignment,
        front: Front,
        conversation: Conversation,
        threads: Threads,
        silero: Silero,
        end_of_turn_ms: int,
    ) -> None:
        start, call = assigned.start, assigned.call
        self.tenant = assigned.tenant
        self.conversation = conversation
        self._front = front
        self._threads = threads
        self._turn_from_ms = max([call.call.left_out_until_ms, *(turn.end_ms or 0 for turn in call.turns)])
        self._detector = VoiceDetector(start.audio, silero, self._turn_from_ms) if start.audio else None
        self._blank = live.Ready(
            call_id=call.call.call_id, primer="", verified=False, audio_ms=self._now_ms, shadow=start.shadow
        )
        self._recognition: Recognition | None = None
        if start.needs_recogniser:
            machine = TurnMachine(end_of_turn_ms, conversation.next_turn)
            self._recognition = Recognition(machine, front, call.call.language, conversation.names, self._on_output)
        self._unheard = bytearray()
        self._hearing: asyncio.Task[None] | None = None
        self._paused = False
        self._around = Surroundings(self._detector, threads.audio)

    async def ready(self, for_agent: bool) -> live.Ready:
        opening = await self.conversation.opening(for_agent=for_agent)
        known = {"primer": opening.event.text, "persona": opening.event.persona, "names": list(opening.names)}
        return self._blank.model_copy(update=known | {"verified": opening.caller is not None})

    def hear(self, chunk: bytes) -> None:
        assert self._detector
        self._unheard += chunk
        if self._recognition:
            self._start_hearing(self._threads.audio)
        elif len(self._unheard) >= live.PROSODY_BATCH_S * self._detector.bytes_per_second:
            self._start_hearing(self._threads.prosody)

    def transcribed(self, request: int, transcript: Transcript | None) -> None:
        assert self._recognition
        self._recognition.transcribed(request, transcript)

    async def caught_up(self) -> None:
        if self._hearing:
            await asyncio.shield(self._hearing)

    async def handle(self, event: live.HostEvent) -> None:
        self._start_hearing(self._threads.audio)
        await self.caught_up()
        feed = self.conversation.feed
        match event:
            case live.Transcript():
                self._transcript(event)
            case live.GetPrimer():
                feed(events.Asked(event, event.text, None if self._recognition else self._open_turn()))
            case live.Feedback():
                feed(events.Feedback(event))
            case live.Identify():
                self._around.name = event.name
                feed(events.Identify(event))
            case live.ScreenChange():
                if not self._paused:
                    self._around.screen_changed(event.model_dump(exclude={"type"}))
            case live.Pause():
                self._set_paused(event.type == "pause")
            case _:
                raise EarmarkError("bad_order", f"`{event.type}` can only be the first event on a socket.")
        await self.conversation.make_room()

    async def finish(self) -> None:
        await self.caught_up()
        if self._recognition:
            await self._recognition.finish()
        await self.conversation.finish()

    @property
    def _now_ms(self) -> int:
        return self._detector.now_ms if self._detector else 0

    def _start_hearing(self, thread: Pool) -> None:
        if self._detector and self._unheard and not self._hearing:
            self._hearing = spawn(self._hear_all(self._detector, thread))

    async def _hear_all(self, detector: VoiceDetector, thread: Pool) -> None:
        second, heard_s = detector.bytes_per_second, 0.0
        try:
            while chunk := bytes(self._unheard[:second]):
                del self._unheard[:second]
                heard_s += len(chunk) / second
                with self._recognition.fed(heard_s) if self._recognition else nullcontext():
                    frames = await thread(detector.hear, chunk, self._paused)
                    if self._recognition:
                        await self._recognition.hear(frames)
                    await self.conversation.make_room()
        except Exception as error:
            self.conversation.give_up(error)
        finally:
            self._hearing = None

    def _set_paused(self, paused: bool) -> None:
        self._paused = paused
        if paused and self._recognition:
            self._recognition.feed(turns.Flush())
        self._front.emit(live.PauseEvent(type="paused" if paused else "resumed"))

    def _transcript(self, event: live.Transcript) -> None:
        if event.speaker == "caller" and self._recognition:
            message = (
                'The sidecar is transcribing this caller. To send your own transcripts, start with transcripts: "host".'
            )
            raise EarmarkError("unexpected_transcript", message)
        if self._paused or not event.text.strip():
            if event.final and event.id:
                self._front.emit(live.Stored(id=event.id))  # so that no client goes on resending it
            return
        tool = ToolUse(event.tool.name, event.tool.ok) if event.tool and event.speaker == "agent" else None
        said = Said(speaker=event.speaker, text=event.text, host_id=event.id, interrupted=event.interrupted, tool=tool)
        if not event.final:
            if event.speaker == "caller":
                self._words_so_far(self.conversation.next_turn, event.text, self._open_turn(event.name))
        elif event.speaker == "caller":
            now_ms = self._now_ms
            self._caller_said(replace(said, name=event.name, start_ms=min(self._turn_from_ms, now_ms), end_ms=now_ms))
            self._turn_from_ms = now_ms
        elif self._recognition:
            self._recognition.feed(turns.Aside(said))
        else:
            self._agent_said(said)

    def _open_turn(self, name: str | None = None) -> Sound:
        return self._around.sound(min(self._turn_from_ms, self._now_ms), self._now_ms, name)

    def _words_so_far(self, turn: int, text: str, sound: Sound | None = None) -> None:
        self.conversation.feed(events.WordsSoFar(turn, text, sound))
        self._front.emit(live.PartialEvent(turn=turn, text=text))

    def _caller_said(self, said: Said) -> None:
        sound = self._around.sound(said.start_ms, said.end_ms, said.name)
        self.conversation.feed(events.TurnOver(replace(said, name=sound.name), sound))
        self._around.caller_finished()

    def _agent_said(self, said: Said) -> None:
        if not said.tool:
            self._around.agent_said(said.text)
        self.conversation.feed(events.TurnOver(said))

    def _on_output(self, output: turns.Output) -> None:
        feed = self.conversation.feed
        match output:
            case turns.StageChanged(turn, stage):
                self._front.emit(live.StageEvent(turn=turn, stage=stage))
                if stage == "listening":
                    feed(events.Speaking(turn))
            case turns.Partial(turn, text):
                self._words_so_far(turn, text)
            case turns.Anticipate(turn):
                feed(events.Speaking(turn))
            case turns.Deadline(turn, end_ms):
                feed(events.Deadline(turn, end_ms))
            case turns.Search(turn, text, end_ms, start_ms):
                feed(events.LastWords(turn, text, end_ms, self._around.sound(start_ms, end_ms)))
            case turns.Finished(turn, text, start_ms, end_ms, confidence):
                said = Said(speaker="caller", text=text, number=turn, confidence=confidence)
                self._caller_said(replace(said, start_ms=start_ms, end_ms=end_ms))
            case turns.Aside(Said() as said):
                self._agent_said(said)
