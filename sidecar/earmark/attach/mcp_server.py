"""One caller's memory as MCP tools. The host says whose it is, and no tool takes a caller."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from inspect import getdoc
from typing import Annotated, TypeVar

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from earmark.attach.model_tools import NOTHING, QUERY, RECALL, Shown
from earmark.client.clients import AsyncClient
from earmark.client.connection import checked
from earmark.errors import EarmarkError
from earmark.wire.base import LONGEST_TEXT
from earmark.wire.verbs import Inspect

T = TypeVar("T")
PATIENCE_S = 10
INSTRUCTIONS = (
    "Memory of the one caller whom you are talking to. Call recall_memory with an empty query as the conversation "
    "opens, and with a question whenever their past may matter. An empty result does not mean that something is untrue."
)


def server_for(client: AsyncClient, caller: str, *, remember: bool, forget: bool) -> MCPServer[None]:
    @asynccontextmanager
    async def lifespan(_: MCPServer[None]) -> AsyncIterator[None]:
        async with client:
            yield

    tools = _Tools(client, checked(Inspect, caller=caller).caller, with_ids=forget)
    server = MCPServer("earmark", instructions=INSTRUCTIONS, lifespan=lifespan, log_level=None)
    for offered, tool, hints in (
        (True, tools.recall_memory, ToolAnnotations(read_only_hint=True, open_world_hint=False)),
        (remember, tools.remember_words, ToolAnnotations(destructive_hint=False, open_world_hint=False)),
        (forget, tools.forget_memory, ToolAnnotations(destructive_hint=True, open_world_hint=False)),
    ):
        if offered:
            server.add_tool(tool, description=getdoc(tool) or RECALL, annotations=hints, structured_output=False)
    return server


class _Tools:
    def __init__(self, client: AsyncClient, caller: str, *, with_ids: bool) -> None:
        self._client = client
        self._caller = caller
        self._with_ids = with_ids
        self._shown = Shown()

    async def recall_memory(self, query: Annotated[str, Field(description=QUERY, max_length=LONGEST_TEXT)] = "") -> str:
        failure = "Memory is not available"
        if not query.strip():
            return (await _answer(self._client.profile(self._caller), failure)).primer or NOTHING
        found = await _answer(self._client.recall(self._caller, query), failure)
        if found.primer and self._with_ids:
            return self._shown.with_ids(found.primer, found.memories)
        return found.primer or NOTHING

    async def remember_words(
        self, words: Annotated[str, Field(description="As the caller said them.", max_length=LONGEST_TEXT)]
    ) -> str:
        """Store something that the caller has just said, in their own words and in the first person."""
        if not words.strip():
            raise ToolError("Nothing was stored: give the caller's words.")
        storing = self._client.remember(self._caller, [{"speaker": "caller", "text": words}])
        (audit,) = (await _answer(storing, "It was not confirmed as stored")).audit
        if not audit.stored:
            raise ToolError(f"Nothing was stored: {audit.reason}.")
        return "Stored."

    async def forget_memory(
        self, memory_id: Annotated[str, Field(description="A memory_id that recall_memory gave.")]
    ) -> str:
        """Erase one memory for good, only when the caller asks you to. Find it with recall_memory first."""
        if refusal := self._shown.why_not_erase(memory_id):
            raise ToolError(refusal)
        receipt = await _answer(self._client.forget(self._caller, memory_id=memory_id), "The erasure was not confirmed")
        return self._shown.erased(memory_id, receipt)


async def _answer(request: Awaitable[T], failure: str) -> T:
    try:
        return await asyncio.wait_for(request, PATIENCE_S)
    except EarmarkError as error:
        raise ToolError(f"{failure}: {error}") from None
    except TimeoutError:
        raise ToolError(f"{failure}: the sidecar did not answer within {PATIENCE_S} s.") from None
