"""The official MCP client, `earmark mcp` and the real sidecar. Every caller is invented."""

import json
import subprocess
import sys
from pathlib import Path

import mcp

from earmark import AsyncClient
from earmark.attach.mcp_server import server_for
from support.livekit_common import PHARMACY, QUESTION, remember
from support.sidecar import EARMARK, free_port

EXAMPLE = Path(__file__).parents[3] / "docs/examples/mcp_host.py"


async def used(session, tool, **arguments):
    result = await session.call_tool(tool, arguments)
    return ("refused: " if result.is_error else "") + result.content[0].text


async def test_mcp_tools_reach_only_the_caller_that_the_host_named(sidecar, client, caller):
    other = f"other-{caller}"
    remember(client, caller)
    remember(client, other, "My pharmacy is the one on Alder Road.")
    arguments = [*EARMARK[1:], "mcp", "--caller", caller, "--remember", "--forget"]
    server = mcp.StdioServerParameters(command=EARMARK[0], args=arguments, env=sidecar.host_environment())
    async with mcp.Client(server) as session:
        tools = {tool.name: list(tool.input_schema["properties"]) for tool in (await session.list_tools()).tools}
        assert tools == {"recall_memory": ["query"], "remember_words": ["words"], "forget_memory": ["memory_id"]}
        assert "Alder" not in await used(session, "recall_memory", query=QUESTION, caller=other)
        for unshown in ("", client.inspect(other).episodes[0].id):
            assert "refused" in await used(session, "forget_memory", memory_id=unshown)
        assert "refused" in await used(session, "remember_words", words="a" * 20_001)
        assert "refused" in await used(session, "remember_words", words=" ")
        assert await used(session, "remember_words", words="I keep bees on the roof.") == "Stored."

        found = json.loads(await used(session, "recall_memory", query=QUESTION))["memories"]
        assert await used(session, "forget_memory", memory_id=found[0]["memory_id"]) == "Erased."
    assert "Juniper" not in client.recall(caller, QUESTION).primer
    assert "roof" in client.recall(caller, "Where do I keep my bees?").primer
    assert "Alder" in client.recall(other, QUESTION).primer


async def test_mcp_only_reads_by_default_and_an_empty_query_gives_the_opening_primer(sidecar, client, caller):
    client.remember(caller, [], facts=[{"record_id": "1", "relation": "allergy", "value": "penicillin"}])
    async with mcp.Client(server_for(sidecar.async_client(), caller, remember=False, forget=False)) as session:
        assert [tool.name for tool in (await session.list_tools()).tools] == ["recall_memory"]
        assert "penicillin" in await used(session, "recall_memory")


async def test_mcp_does_not_erase_the_businesss_own_records(sidecar, client, caller):
    client.remember(caller, [], facts=[{"record_id": "1", "relation": "allergy", "value": "penicillin"}])
    async with mcp.Client(server_for(sidecar.async_client(), caller, remember=False, forget=True)) as session:
        (found,) = json.loads(await used(session, "recall_memory", query="Any allergies?"))["memories"]
        assert "own records" in await used(session, "forget_memory", memory_id=found["memory_id"])
    assert client.inspect(caller).facts


async def test_mcp_tells_a_sidecar_that_is_down_from_an_empty_memory(sidecar, caller):
    down = AsyncClient(f"http://127.0.0.1:{free_port()}", "any")
    for client, answer in ((down, "Memory is not available"), (sidecar.async_client(), "Nothing is remembered")):
        async with mcp.Client(server_for(client, caller, remember=False, forget=False)) as session:
            assert answer in await used(session, "recall_memory", query=QUESTION)


def test_mcp_will_not_start_for_a_blank_caller(sidecar):
    ran = subprocess.run(
        [*EARMARK, "mcp", "--caller", " "], env=sidecar.host_environment(), input="", capture_output=True, text=True
    )
    assert (ran.returncode, ran.stdout, ran.stderr) == (1, "", "earmark: caller: it must not be blank\n")


def test_the_mcp_example(sidecar, client, caller):
    remember(client, caller, PHARMACY)
    assert "Juniper" in subprocess.check_output(
        [sys.executable, EXAMPLE, caller], env=sidecar.host_environment(), text=True
    )
