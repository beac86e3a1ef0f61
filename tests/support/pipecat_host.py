"""A real Pipecat pipeline whose speech services follow a script."""

import asyncio
import copy
from collections import deque
from uuid import uuid4

from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.llm_service import LLMService
from pipecat.turns.user_turn_strategies import EagerUserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from earmark.pipecat import Memory
from support.livekit_common import until


class ScriptedLLM(LLMService):
    """`script` holds its next answers: a line, or a tool's name and arguments. Without one it says "Noted."."""

    def __init__(self):
        super().__init__()
        self.script, self.requests = deque(), []

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            await self.push_frame(frame, direction)
            return
        self.requests.append(copy.deepcopy(frame.context.get_messages()))
        answer = self.script.popleft() if self.script else "Noted."
        await self.push_frame(frames.LLMFullResponseStartFrame())
        if isinstance(answer, str):
            await self.push_frame(frames.LLMTextFrame(answer))
        else:
            name, arguments = answer
            await self.run_function_calls([frames.FunctionCallFromLLM(name, uuid4().hex, arguments, frame.context)])
        await self.push_frame(frames.LLMFullResponseEndFrame())


class ScriptedTTS(FrameProcessor):
    """It speaks word by word. With `stuck_after`, it stops at that many words until it is interrupted."""

    stuck_after = None
    is_stuck = False

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMTextFrame):
            await self.push_frame(frame, direction)
            return
        for count, word in enumerate(frame.text.split(), 1):
            await self.push_frame(frames.TTSTextFrame(word, "word"))
            if count == self.stuck_after:
                await asyncio.sleep(0.3)
                self.stuck_after, self.is_stuck = None, True
                await asyncio.Future()


class Host:
    """`speak` queues the frames of a recogniser that also detects turns, so that no turn model is loaded."""

    def __init__(self, llm=None, **options):
        self.context = LLMContext([{"role": "system", "content": "Help the caller."}])
        turns = LLMUserAggregatorParams(user_turn_strategies=EagerUserTurnStrategies(speculation_timeout=60))
        pair = LLMContextAggregatorPair(self.context, user_params=turns)
        self.llm, self.tts, self.memory = llm or ScriptedLLM(), ScriptedTTS(), Memory(pair, **options)
        processors = [self.memory.listener, pair.user(), self.memory.injector, self.llm, self.tts, pair.assistant()]
        self.worker = PipelineWorker(Pipeline(processors), cancel_on_idle_timeout=False, enable_rtvi=False)

    @property
    def replies(self):
        return [m["content"] for m in self.context.get_messages() if m["role"] == "assistant" and "content" in m]

    async def start(self):
        started = asyncio.Event()
        self.worker.add_event_handler("on_pipeline_started", lambda *_: started.set())
        runner = WorkerRunner(handle_sigint=False)
        await runner.add_workers(self.worker)
        self.running = asyncio.create_task(runner.run())
        await until(started.is_set)

    async def stop(self):
        if not self.running.done():
            await self.worker.queue_frame(frames.EndFrame())
        await until(self.running.done)

    async def begin_speaking(self):
        await self.worker.queue_frame(frames.ProposedUserStartedSpeakingFrame())
        await asyncio.sleep(0.05)  # the interruption that this causes would drop words queued right behind it

    async def finish_speaking(self, text):
        await self.worker.queue_frame(frames.TranscriptionFrame(text, "", "", finalized=True))
        await self.worker.queue_frame(frames.ProposedUserStoppedSpeakingFrame())

    async def turn(self, text, *script):
        """The caller speaks and the agent answers. Returns the last request that the LLM got."""
        self.llm.script.extend(script)
        await self.begin_speaking()
        replies = len(self.replies)
        await self.finish_speaking(text)
        await until(lambda: len(self.replies) > replies)
        return self.llm.requests[-1]
