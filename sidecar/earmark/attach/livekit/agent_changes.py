"""Changing a host's `Agent` for the length of a call, through its public methods."""

import asyncio
from collections.abc import Coroutine, Iterator
from typing import Any

from livekit.agents import Agent

from earmark.attach.agent_call import log

_unfinished: set[asyncio.Task[None]] = set()


class Overrides:
    """Stands in for one method, on each agent. It is put back, since an `Agent` may go on to serve another caller."""

    def __init__(self, method: str) -> None:
        self._method = method
        self._own: dict[Agent, object] = {}

    def __iter__(self) -> Iterator[Agent]:
        return iter(self._own)

    def add(self, agent: Agent, stand_in: object) -> None:
        self._own[agent] = vars(agent).get(self._method)
        vars(agent)[self._method] = stand_in

    def undo(self) -> None:
        while self._own:
            agent, own = self._own.popitem()
            del vars(agent)[self._method]
            if own:
                vars(agent)[self._method] = own


def apply(agent: Agent, update: Coroutine[Any, Any, None]) -> None:
    """From an event's handler, which can't await. A task would be too late for an agent that is about to start.

    So it runs here and now: until an agent runs, its `update_` methods have nothing to wait for.
    """
    if _is_running(agent):
        task = asyncio.create_task(_logging_failure(update))
        _unfinished.add(task)
        task.add_done_callback(_unfinished.discard)
        return
    try:
        update.send(None)
    except StopIteration:
        return
    update.close()
    log.error("This version of LiveKit did not let an agent be given its memory before it started.")


def _is_running(agent: Agent) -> bool:
    try:
        return agent.session is not None
    except RuntimeError:  # how LiveKit says that it is not
        return False


async def _logging_failure(update: Coroutine[Any, Any, None]) -> None:
    try:
        await update
    except Exception:
        log.exception("A running agent's memory could not be updated.")
