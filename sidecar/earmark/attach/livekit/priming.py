"""Puts the one current primer before an agent's model.

It is always in the user's role: several providers turn a late system message into instructions. In a pipeline it goes
inside the caller's message, since models with a strict order of roles refuse two user messages in a row.
"""

import asyncio
import inspect
from collections.abc import Iterable
from typing import Any
from uuid import uuid4

from livekit.agents import Agent, AgentSession, ModelSettings, UserInputTranscribedEvent, llm
from livekit.agents.utils import is_given

from earmark.attach.agent_call import AgentCall, log
from earmark.attach.livekit.agent_changes import Overrides, apply
from earmark.wire import live

PRIMER_ID = "earmark_"


def realtime_model_of(agent: Agent, session: AgentSession[Any]) -> llm.RealtimeModel | None:
    model = agent.llm if is_given(agent.llm) else session.llm
    return model if isinstance(model, llm.RealtimeModel) else None


class PipelinePriming:
    """Works on a copy in `llm_node`. A change to the real context would throw away a preemptive generation."""

    def __init__(self, call: AgentCall) -> None:
        self._call = call
        self._nodes = Overrides("llm_node")

    def wrap(self, agent: Agent) -> None:
        if agent in self._nodes:
            return
        node = agent.llm_node

        async def llm_node(chat_ctx: llm.ChatContext, tools: list[llm.Tool], model_settings: ModelSettings) -> Any:
            try:
                chat_ctx = await self._primed(chat_ctx)
            except Exception:  # it would silence the reply
                log.exception("This reply goes without memory.")
            reply = node(chat_ctx, tools, model_settings)
            return await reply if inspect.isawaitable(reply) else reply

        self._nodes.add(agent, llm_node)

    def unwrap_all(self) -> None:
        self._nodes.undo()

    async def _primed(self, chat_ctx: llm.ChatContext) -> llm.ChatContext:
        items = list(chat_ctx.items)
        last = next((item for item in reversed(items) if item.type == "message" and item.role == "user"), None)
        primer = await self._call.primer(last.text_content if last else None)
        if not primer:
            return chat_ctx
        if last:
            items[items.index(last)] = last.model_copy(update={"content": [primer, *last.content]})
        else:  # before anything that the agent has said or done, since a user may not follow a tool
            at = next((at for at, item in enumerate(items) if _is_agents(item)), len(items))
            message = _message(primer)
            if at < len(items):
                message.created_at = items[at].created_at
            items.insert(at, message)
        return llm.ChatContext(items)


class RealtimePriming:
    """A speech-to-speech model never calls `llm_node`, so its primer is kept in the context and replaced."""

    def __init__(self, call: AgentCall) -> None:
        self._call = call
        self._agent: Agent | None = None
        self._stale = False
        self._refreshing: asyncio.Task[None] | None = None
        call.live.on_event(self._on_event)

    def hand_over(self, agent: Agent, *, primed: bool) -> None:
        self.release()
        apply(agent, _replace(agent, self._call.live.opening_primer if primed else ""))
        self._agent = agent if primed else None

    def release(self) -> None:
        if self._agent:
            apply(self._agent, _replace(self._agent, ""))
        self._agent = None

    def on_transcript(self, event: UserInputTranscribedEvent) -> None:
        if event.is_final:
            self._start_refresh()

    async def refresh(self) -> None:
        """Waits one deadline for the sidecar and one for the model. After that it goes on in the background."""
        if refreshing := self._start_refresh():
            await asyncio.wait([refreshing], timeout=2 * self._call.live.deadline_s)

    def _on_event(self, event: live.SidecarEvent) -> None:
        if isinstance(event, live.Ready | live.Identified):
            self._start_refresh()

    def _start_refresh(self) -> asyncio.Task[None] | None:
        if self._agent is None:
            return None
        self._stale = True
        if self._refreshing is None or self._refreshing.done():
            self._refreshing = asyncio.create_task(self._keep_fresh())
        return self._refreshing

    async def _keep_fresh(self) -> None:
        while self._stale:
            self._stale = False
            try:
                primer = await self._call.primer(None)
                if self._agent:
                    await _replace(self._agent, primer)
            except Exception:
                log.exception("The speech-to-speech model's primer could not be replaced.")


def _is_agents(item: llm.ChatItem) -> bool:
    return item.type == "function_call" or (item.type == "message" and item.role == "assistant")


async def _replace(agent: Agent, primer: str) -> None:
    if primer != _primer_in(agent):
        context = llm.ChatContext(_replaced(agent.chat_ctx.items, primer))
        await agent.update_chat_ctx(context, exclude_invalid_function_calls=False)


def _primer_in(agent: Agent) -> str:
    messages = (item for item in agent.chat_ctx.items if item.type == "message" and item.id.startswith(PRIMER_ID))
    return next((message.text_content or "" for message in messages), "")


def _replaced(items: Iterable[llm.ChatItem], primer: str) -> list[llm.ChatItem]:
    others = [item for item in items if not item.id.startswith(PRIMER_ID)]
    return [*others, _message(primer)] if primer else others


def _message(primer: str) -> llm.ChatMessage:
    """Realtime providers compare contexts by id, and OpenAI's ids have at most 32 characters."""
    return llm.ChatMessage(id=PRIMER_ID + uuid4().hex[:16], role="user", content=[primer])
