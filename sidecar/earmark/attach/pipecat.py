"""Two frame processors that give a Pipecat pipeline memory: one listens, and one puts the primer in the context."""

import asyncio
import time
from collections.abc import Collection
from typing import Unpack

from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.frames.frames import (
    Frame,
    FunctionCallInProgressFrame,
    FunctionCallResultFrame,
    InputAudioRawFrame,
    InterimTranscriptionFrame,
    LLMContextFrame,
    LLMContextUserTurnFrame,
    LLMServiceMetadataFrame,
    StartFrame,
    TranscriptionFrame,
)
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    AssistantTurnStoppedMessage,
    LLMContextAggregatorPair,
    UserTurnMessageAddedMessage,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.llm_service import FunctionCallParams

from earmark.attach.agent_call import AgentCall, log
from earmark.attach.model_tools import QUERY, RECALL, LiveLookup
from earmark.attach.pipecat_context import PrimerPlacer
from earmark.client.clients import DEADLINE_S, AsyncClient
from earmark.client.options import CallOptions
from earmark.errors import EarmarkError
from earmark.wire import live


class Memory:
    """One call's memory. Put `listener` just before the user aggregator, and `injector` just after it.

    Give `caller` (someone you have verified) or `phone` (only a hint). The call opens and ends with the pipeline.
    The calls of the tools in `learn_from` are stored. No others are, since their arguments may be secrets.
    """

    def __init__(
        self,
        aggregators: LLMContextAggregatorPair,
        *,
        learn_from: Collection[str] = (),
        prosody: bool = True,
        deadline_s: float = DEADLINE_S,
        client: AsyncClient | None = None,
        **options: Unpack[CallOptions],
    ) -> None:
        if isinstance(learn_from, str):
            raise EarmarkError("bad_request", "learn_from: give a list of tools' names.", 422)
        self._call = AgentCall(client, deadline_s, prosody, options)
        self._injector = EarmarkInjector(self._call, aggregators.user().context)
        self.call_id = self._call.live.call_id
        self.listener: FrameProcessor = EarmarkListener(self._call, aggregators, learn_from)
        self.injector: FrameProcessor = self._injector

    def recall_tool(self) -> FunctionSchema:
        """A tool that looks in this call's caller's memory. It is how a speech-to-speech service remembers."""
        lookup = LiveLookup(self._call.live)
        self._injector.has_tool = True

        async def recall(params: FunctionCallParams) -> None:
            await self._call.opened()
            await params.result_callback({"memory": await lookup.answer(str(params.arguments.get("query") or ""))})

        return FunctionSchema(
            "recall_memory", RECALL, {"query": {"type": "string", "description": QUERY}}, ["query"], recall
        )

    async def identify(self, caller: str, name: str | None = None) -> None:
        """You have verified who this is. The next reply has their memory. A second call corrects the first."""
        self._call.identify(caller, name)
        self._injector.withdraw()
        await self._injector.prime()  # the run that follows a tool call never passes the injector

    def pause(self) -> None:
        """Nothing is heard or kept until `resume`."""
        self._call.pause()

    def resume(self) -> None:
        self._call.resume()

    async def end(self, *, wait: bool = False, discard: bool = False) -> bool:
        """The pipeline goes on without memory. `wait` waits for fusion, and `discard` keeps nothing."""
        self._injector.withdraw()
        return await self._call.finish(wait=wait, discard=discard)


class EarmarkListener(FrameProcessor):
    """Turns are stored from the aggregators' events: they are never speculative, and no interruption drops them."""

    def __init__(self, call: AgentCall, aggregators: LLMContextAggregatorPair, learn_from: Collection[str]) -> None:
        super().__init__()
        self._call = call
        self._learn_from = frozenset(learn_from)
        self._tools_began_at: dict[str, float] = {}
        self._reply_began_at = 0.0
        aggregators.user().add_event_handler("on_user_turn_message_added", self._on_caller_turn)
        aggregators.assistant().add_event_handler("on_assistant_turn_started", self._on_reply_started)
        aggregators.assistant().add_event_handler("on_assistant_turn_stopped", self._on_reply_stopped)

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        try:
            self._note(frame)
        except Exception:
            log.exception("Earmark could not handle a %s.", type(frame).__name__)
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        await super().cleanup()  # type: ignore[no-untyped-call]
        await asyncio.sleep(0)  # the aggregators report the last turn from a task of its own
        await asyncio.wait([self._call.end()], timeout=0 if self._call.shadow else self._call.live.deadline_s)

    def _note(self, frame: Frame) -> None:
        if isinstance(frame, StartFrame):
            self._call.open()
        elif isinstance(frame, InputAudioRawFrame):
            self._call.hear(frame.audio, frame.sample_rate, frame.num_channels)
        elif isinstance(frame, TranscriptionFrame | InterimTranscriptionFrame):
            self._call.transcribed(frame.text, final=isinstance(frame, TranscriptionFrame))
        elif isinstance(frame, FunctionCallInProgressFrame) and frame.function_name in self._learn_from:
            self._tools_began_at[frame.tool_call_id] = time.time()
        elif isinstance(frame, FunctionCallResultFrame) and frame.tool_call_id in self._tools_began_at:
            self._on_tool_result(frame)

    def _on_tool_result(self, frame: FunctionCallResultFrame) -> None:
        if frame.properties and not frame.properties.is_final:
            return
        failed = frame.error is not None or (isinstance(frame.result, dict) and bool(frame.result.get("error")))
        began_at = self._tools_began_at.pop(frame.tool_call_id)
        self._call.tool_used(frame.function_name, frame.arguments, ok=not failed, began_at=began_at)

    def _on_caller_turn(self, _: FrameProcessor, message: UserTurnMessageAddedMessage) -> None:
        self._call.caller_turn(message.content)

    def _on_reply_started(self, _: FrameProcessor) -> None:
        self._reply_began_at = time.time()

    def _on_reply_stopped(self, _: FrameProcessor, message: AssistantTurnStoppedMessage) -> None:
        self._call.agent_said(message.content, began_at=self._reply_began_at, interrupted=message.interrupted)


class EarmarkInjector(FrameProcessor):
    """Keeps one primer in the shared context, at the start of the caller's latest message."""

    def __init__(self, call: AgentCall, shared: LLMContext) -> None:
        super().__init__()
        self._call = call
        self._shared = shared
        self._heard: str | None = None
        self._primer = ""
        self._placer = PrimerPlacer()
        self._is_realtime = False
        self.has_tool = False
        call.live.on_event(self._on_event)

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, LLMContextUserTurnFrame):
            self._heard = frame.text
            if self._primer:  # a speculation that stands is not run again, and its tool calls use the shared context
                self._placer.put(self._shared, self._primer)
        elif isinstance(frame, LLMServiceMetadataFrame) and frame.is_realtime_service and not self._is_realtime:
            self._is_realtime = True
            if not (self.has_tool or self._call.shadow):
                log.warning("A speech-to-speech service gets no primer. Add `memory.recall_tool()` to its tools.")
        elif isinstance(frame, LLMContextFrame) and direction == FrameDirection.DOWNSTREAM:
            await self.prime(frame.context)
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        await super().cleanup()  # type: ignore[no-untyped-call]
        self.withdraw()  # the host may save or reuse the context

    async def prime(self, context: LLMContext | None = None) -> None:
        if self._call.shadow or self._is_realtime:
            return
        context = context or self._shared
        try:
            self._primer = await self._call.primer(self._heard)
            self._placer.put(context, self._primer)
            if context is not self._shared:  # a speculation
                self._placer.put(self._shared, self._primer)
        except Exception:
            log.exception("This reply goes without memory.")

    def withdraw(self) -> None:
        self._primer = ""
        self._placer.put(self._shared, "")

    def _on_event(self, event: live.SidecarEvent) -> None:
        if isinstance(event, live.Identified):  # perhaps by a follower of this call
            self.withdraw()
