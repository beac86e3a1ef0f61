"""Attaches a LiveKit `AgentSession` to a caller's memory."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, Unpack

from livekit.agents import Agent, AgentSession, ConversationItemAddedEvent, get_job_context
from livekit.agents.voice.events import EventTypes

from earmark.attach.agent_call import AgentCall, log
from earmark.attach.livekit.keyterms import Keyterms
from earmark.attach.livekit.priming import PipelinePriming, RealtimePriming, realtime_model_of
from earmark.attach.livekit.scribe import Scribe
from earmark.attach.livekit.tools import MemoryTools, ToolName
from earmark.client.clients import DEADLINE_S, AsyncClient
from earmark.client.options import CallOptions
from earmark.wire import live


async def attach(
    session: AgentSession[Any],
    *,
    tools: Collection[ToolName] = (),
    prosody: bool = True,
    keyterms: bool = True,
    deadline_s: float = DEADLINE_S,
    client: AsyncClient | None = None,
    **options: Unpack[CallOptions],
) -> "Memory":
    """Call it before `session.start`, with `caller` (someone you have verified) or `phone` (only a hint).

    It waits up to `deadline_s` for the opening primer. It raises for a wrong argument, and never for the sidecar.
    """
    call = AgentCall(client, deadline_s, prosody, options)
    memory = Memory(session, call, tools, keyterms)
    call.open()
    await call.opened()
    return memory


class Memory:
    """From `attach`. The call ends by itself when the session closes."""

    def __init__(
        self, session: AgentSession[Any], call: AgentCall, tools: Collection[ToolName], keyterms: bool
    ) -> None:
        self.call_id = call.live.call_id
        self._session = session
        self._call = call
        self._scribe = Scribe(session, call)
        self._pipeline = PipelinePriming(call)
        self._realtime = RealtimePriming(call)
        self._tools = MemoryTools(call, tools, self._realtime.refresh)
        self._keyterms = Keyterms(session, call.live)
        self._gives_keyterms = keyterms
        call.live.on_event(self._on_event)
        self._handlers: list[tuple[EventTypes, Callable[[Any], object]]] = [
            ("conversation_item_added", _guarded(self._on_item)),
            ("user_input_transcribed", _guarded(self._scribe.on_transcript)),
            ("user_input_transcribed", _guarded(self._realtime.on_transcript)),
            ("agent_state_changed", _guarded(self._scribe.tap_audio)),
            ("close", _guarded(self._on_close)),
        ]
        for event, handler in self._handlers:
            session.on(event, handler)
        # Not at `end`: to change the tools of a running speech-to-speech model may restart it.
        session.once("close", _guarded(lambda _: self._tools.withdraw()))
        with suppress(RuntimeError):  # how LiveKit says that the session has no agent yet
            self._adopt(session.current_agent)
            self._scribe.tap_audio()

    async def identify(self, caller: str, name: str | None = None) -> None:
        """You have verified who this is. The next reply has their memory. A second call corrects the first."""
        self._call.identify(caller, name)
        self._keyterms.refresh()
        await self._realtime.refresh()

    def pause(self) -> None:
        """Nothing is heard or kept until `resume`."""
        self._scribe.keep_unclaimed()
        self._call.pause()

    def resume(self) -> None:
        self._call.resume()

    async def end(self, *, wait: bool = False, discard: bool = False) -> bool:
        """Detaches from the session. `wait` waits for fusion, and `discard` keeps nothing. True if confirmed."""
        self._detach()
        confirmed = await self._call.finish(wait=wait, discard=discard)
        await self._realtime.refresh()
        return confirmed

    def _on_item(self, event: ConversationItemAddedEvent) -> None:
        if event.item.type == "agent_handoff":  # it comes just before each agent starts, the first included
            self._adopt(self._session.current_agent)
        elif event.item.type == "message":
            self._scribe.on_message(event.item)

    def _adopt(self, agent: Agent) -> None:
        if self._call.shadow:
            return
        model = realtime_model_of(agent, self._session)
        can_withdraw = model is not None and model.capabilities.mutable_chat_context
        self._tools.offer(agent, must_recall=model is not None and not can_withdraw)
        self._realtime.hand_over(agent, primed=can_withdraw)
        self._pipeline.wrap(agent)
        self._keyterms.hand_over(agent if self._gives_keyterms else None)

    def _on_event(self, event: live.SidecarEvent) -> None:
        if isinstance(event, live.Ready | live.Identified):
            self._keyterms.refresh()

    def _on_close(self, _: object) -> None:
        self._detach()
        self._realtime.release()
        ending = self._call.end()

        async def let_it_end() -> None:
            await asyncio.wait([ending])

        if job := get_job_context(required=False):
            job.add_shutdown_callback(let_it_end)

    def _detach(self) -> None:
        for event, handler in self._handlers:
            self._session.off(event, handler)
        self._scribe.keep_unclaimed()
        self._pipeline.unwrap_all()
        self._keyterms.hand_over(None)


def _guarded(handler: Callable[[Any], object]) -> Callable[[Any], None]:
    """LiveKit lets a handler's TypeError into the session."""

    def guarded(event: Any) -> None:
        try:
            handler(event)
        except Exception:
            log.exception("Earmark could not handle %s.", event.type)

    return guarded
