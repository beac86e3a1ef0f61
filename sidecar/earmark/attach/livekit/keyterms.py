"""Gives the session's recogniser the caller's remembered names, so that it spells them as before."""

from typing import Any

from livekit.agents import Agent, AgentSession
from livekit.agents.utils import is_given

from earmark.client.live_call import AsyncLiveCall


class Keyterms:
    def __init__(self, session: AgentSession[Any], call: AsyncLiveCall) -> None:
        self._session = session
        self._call = call
        self._wanted = False
        self._added: list[str] = []

    def hand_over(self, agent: Agent | None) -> None:
        """LiveKit warns of terms that a recogniser can't take. With no agent, the names are taken out."""
        recogniser = agent and (agent.stt if is_given(agent.stt) else self._session.stt)
        self._wanted = bool(recogniser and recogniser.capabilities.keyterms)
        self.refresh()

    def refresh(self) -> None:
        """`update_options` replaces the host's own terms, so they are given again."""
        own = [term for term in self._session.keyterms if term not in self._added]
        added = [name for name in self._call.names if name not in own] if self._wanted else []
        if added != self._added:
            self._added = added
            self._session.update_options(keyterms=[*own, *added])
