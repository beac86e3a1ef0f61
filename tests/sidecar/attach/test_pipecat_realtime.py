"""Pipecat's own OpenAI Realtime service, against a scripted server on loopback. Every caller is invented."""

import asyncio
import json
from uuid import uuid4

import pytest

pytest.importorskip("pipecat")

from pipecat.frames import frames
from pipecat.services.openai.realtime.llm import OpenAIRealtimeLLMService
from websockets.asyncio.server import serve

from support.livekit_common import PATIENCE_S, QUESTION, remember, until
from support.livekit_common import loopback_only as loopback_only
from support.pipecat_host import Host


class ScriptedServer:
    def __init__(self):
        self.received = []

    async def serve(self, socket):
        self.socket = socket
        await self.send("session.created", session={})
        async for frame in socket:
            self.received.append(event := json.loads(frame))
            if event["type"] == "session.update":
                await self.send("session.updated", session={})

    async def send(self, kind, **fields):
        await self.socket.send(json.dumps({"type": kind, "event_id": uuid4().hex, **fields}))

    async def recall(self, query):
        """Calls the tool as the model would, and gives what comes back."""
        call = {"call_id": uuid4().hex, "name": "recall_memory", "arguments": json.dumps({"query": query})}
        await self.send("conversation.item.added", item={"id": "item", "type": "function_call", **call})
        await self.send(
            "response.function_call_arguments.done", response_id="response", item_id="item", output_index=0, **call
        )

        def outputs():
            items = [event.get("item", {}) for event in self.received]
            return [item["output"] for item in items if item.get("call_id") == call["call_id"] and "output" in item]

        return (await until(outputs))[0]


async def test_a_speech_to_speech_service_recalls_by_tool_once_the_caller_is_verified(sidecar, client, caller):
    await asyncio.to_thread(remember, client, caller)
    model = ScriptedServer()
    async with serve(model.serve, "127.0.0.1", 0) as server:
        url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        service = OpenAIRealtimeLLMService(api_key="unused", base_url=url)
        host = Host(llm=service, phone="2025550143", client=sidecar.async_client(), deadline_s=PATIENCE_S)
        host.context.set_tools([host.memory.recall_tool()])
        await host.start()
        try:
            await host.worker.queue_frame(frames.LLMRunFrame())
            await until(lambda: any(event["type"] == "response.create" for event in model.received))
            assert "recall_memory" in json.dumps(model.received)
            assert "not available" in await model.recall(QUESTION)
            await host.memory.identify(caller)
            assert "Juniper" not in json.dumps(model.received)
            assert "Juniper" in await model.recall(QUESTION)
        finally:
            await host.stop()
