"""Speech-to-speech models, in a real `AgentSession`. Every caller is invented."""

import pytest

pytest.importorskip("livekit.agents")

from livekit.agents import llm

from support.livekit_calls import Greeter, hang_up, tool_result
from support.livekit_calls import call as call
from support.livekit_common import QUESTION, primers, remember, until
from support.livekit_common import loopback_only as loopback_only
from support.livekit_host import Host
from support.livekit_realtime import ScriptedRealtime


def realtime_host(*, mutable):
    model = ScriptedRealtime(mutable=mutable)
    return model, Host(llm=model, stt=None, turn_handling={"turn_detection": "realtime_llm"})


async def test_a_speech_to_speech_model_holds_one_current_primer(call, client, caller):
    right = f"right-{caller}"
    remember(client, caller, "I keep bees on the roof.")
    remember(client, caller)
    remember(client, right, "My dentist is Doctor Okafor.")
    model, host = realtime_host(mutable=True)
    await call(Greeter(), host, caller=caller)
    await host.replied(1)
    assert "Juniper" in primers(model.line.requests[0])[0]
    model.line.hear("Where do I keep my bees?")
    await until(lambda: "roof" in str(primers(model.line.messages)))
    assert len(primers(model.line.messages)) == 1
    await host.memory.identify(right)
    (primer,) = primers(model.line.messages)
    assert "Okafor" in primer and "roof" not in primer
    assert await hang_up(host, client, right) == [("agent", "Noted."), ("caller", "Where do I keep my bees?")]


async def test_a_speech_to_speech_model_with_a_fixed_context_gets_a_tool(call, client, caller):
    remember(client, caller)
    model, host = realtime_host(mutable=False)
    await call(host=host, caller=caller)
    assert list(model.line.tools.function_tools) == ["recall_memory"]
    model.line.tool_calls = [
        llm.FunctionCall(call_id="1", name="recall_memory", arguments=f'{{"query": "{QUESTION}"}}')
    ]
    host.session.generate_reply()
    await host.replied(1)
    assert "Juniper" in tool_result(model.line.requests[-1])
    assert not primers(model.line.requests[-1])
