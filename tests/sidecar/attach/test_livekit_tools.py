"""The recall and forget tools, in a real `AgentSession`. Every caller is invented."""

import json

import pytest

pytest.importorskip("livekit.agents")


from livekit.agents import Agent, function_tool, llm

from earmark import EarmarkError
from earmark.livekit import attach
from support.livekit_calls import call as call
from support.livekit_calls import tool_result
from support.livekit_common import PHARMACY, QUESTION, remember, until
from support.livekit_common import loopback_only as loopback_only
from support.livekit_host import Host


async def test_the_tools_reach_only_what_recall_showed_of_this_caller(call, client, caller):
    other, shared_tools = f"other-{caller}", []
    remember(client, caller)
    remember(client, caller, "I keep bees on the roof.")
    remember(client, other)
    host = await call(host=Host(tools=shared_tools), phone="2025550143", tools=["recall", "forget"])
    recall = ("recall_memory", {"query": QUESTION})
    assert "not available" in tool_result(await host.turn("Hello.", recall))
    assert "not been verified" in tool_result(await host.turn("Hm.", ("forget_memory", {"memory_id": "x"})))
    await host.memory.identify(caller)
    for memory_id in ("", client.inspect(other).episodes[0].id):
        assert "Nothing was erased" in tool_result(await host.turn("Go.", ("forget_memory", {"memory_id": memory_id})))

    found = json.loads(tool_result(await host.turn("Look it up.", recall)))["memories"]
    (pharmacy,) = [memory for memory in found if memory["text"] == PHARMACY]
    forget = ("forget_memory", {"memory_id": pharmacy["memory_id"]})
    # As a sidecar marks a memory from the host's records.
    host.memory._tools._shown.memories[pharmacy["memory_id"]].imported = True
    assert "own records" in tool_result(await host.turn("Do it.", forget))
    await host.turn("Look again.", recall)
    assert tool_result(await host.turn("Do it now.", forget)) == "Erased."
    left = [episode.text for episode in client.inspect(caller).episodes]
    assert PHARMACY not in left and "I keep bees on the roof." in left
    assert client.inspect(other).episodes
    assert shared_tools == []


async def test_the_tools_outlast_a_handoff_and_the_hosts_changes_but_not_the_session(call, caller):
    @function_tool
    async def opening_hours():
        """When the shop is open."""
        return "Nine to five."

    first, second = Agent(instructions="Help."), Agent(instructions="Book.")
    host = await call(first, Host(tools=[opening_hours]), caller=caller, tools=["recall"])
    await first.update_tools([])
    await host.turn("When are you open?", ("opening_hours", {}))
    assert sorted(host.llm.tool_names) == ["opening_hours", "recall_memory"]

    await second.update_chat_ctx(llm.ChatContext(list(first.chat_ctx.items)), exclude_invalid_function_calls=False)
    host.session.update_agent(second)
    await until(lambda: second.tools and host.session.agent_state == "listening")
    host.session.generate_reply()
    await host.replied(2)
    assert tool_result(host.llm.requests[-1]) == "Nine to five."
    assert sorted(host.llm.tool_names) == ["opening_hours", "recall_memory"]
    await host.session.aclose()
    assert first.tools == second.tools == []


async def test_a_wrong_tool_name_is_refused_at_once(caller):
    with pytest.raises(EarmarkError, match="tools"):
        await attach(Host().session, caller=caller, tools=["erase"])
