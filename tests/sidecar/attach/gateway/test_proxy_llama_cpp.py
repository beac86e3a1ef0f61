"""The official client, the proxy, a real sidecar and a real llama.cpp server."""

import json
import subprocess
import sys
from pathlib import Path

import openai
import pytest

from support.gateway import SECRETS, GatewayProcess
from support.llama_server import running_llama
from support.sidecar import clean_environment
from support.waiting import wait_until
from tests.sidecar.attach.gateway.calls import ANSWER, ASKED, chat, introduce, stored

EXAMPLE = Path(__file__).parents[4] / "docs/examples/proxy_chat.py"
LLM_KEY = "a-key-for-llama.cpp"
DAY = {"type": "object", "properties": {"day": {"enum": ["Monday", "Friday"]}}, "required": ["day"]}
TOOLS = [{"type": "function", "function": {"name": "book_visit", "description": "Books a visit.", "parameters": DAY}}]


@pytest.fixture(scope="module")
def proxy(tmp_path_factory, sidecar):
    folder = tmp_path_factory.mktemp("llama")
    with (
        running_llama(folder, LLM_KEY) as url,
        GatewayProcess(folder, sidecar.url, url, llm_api_key=LLM_KEY, settle_s=0) as gateway,
    ):
        yield gateway


def test_llama_cpp_answers_from_memory_and_the_turn_is_remembered(proxy, client, caller, call_id):
    introduce(client, caller)
    asking = {"model": "m", "messages": chat([("caller", ASKED)])}
    llm, named = proxy.openai(), {"earmark": {"call_id": call_id, "caller": caller}}
    assert ANSWER not in llm.chat.completions.create(**asking).choices[0].message.content
    chunks = list(
        llm.chat.completions.create(**asking, stream=True, stream_options={"include_usage": True}, extra_body=named)
    )
    reply = "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)
    assert ANSWER in reply
    assert chunks[-1].usage.completion_tokens > 1
    wait_until(lambda: len(stored(client, caller, call_id)) == 2)
    [asked, (speaker, answered)] = stored(client, caller, call_id)
    assert (asked, speaker, answered.split()) == (("caller", ASKED), "agent", reply.split())


def test_llama_cpp_s_tool_calls_come_through_intact(proxy, client, caller, call_id):
    introduce(client, caller)
    messages = chat([("caller", "Book a visit on Friday.")])
    llm, asking = proxy.openai(), {"model": "m", "tools": TOOLS, "parallel_tool_calls": False}
    asking["extra_headers"] = {"X-Earmark-Call-Id": call_id, "X-Earmark-Caller": caller}
    with llm.chat.completions.stream(messages=messages, tool_choice="required", **asking) as stream:
        [choice] = stream.get_final_completion().choices
    [called] = choice.message.tool_calls
    assert (choice.finish_reason, called.function.name) == ("tool_calls", "book_visit")
    assert json.loads(called.function.arguments)["day"] in DAY["properties"]["day"]["enum"]
    messages += [choice.message, {"role": "tool", "tool_call_id": called.id, "content": "Done."}]
    assert llm.chat.completions.create(messages=messages, tool_choice="none", **asking).choices[0].message.content
    wait_until(lambda: len(stored(client, caller, call_id)) == 2)
    assert [speaker for speaker, _ in stored(client, caller, call_id)] == ["caller", "agent"]


def test_llama_cpp_s_own_refusal_reaches_the_client(proxy):
    with pytest.raises(openai.BadRequestError, match="context"):
        proxy.openai().chat.completions.create(model="m", messages=chat([("caller", "bees " * 3000)]))


def test_the_proxy_s_example_runs_against_llama_cpp(proxy, client, caller):
    command, environment = [sys.executable, EXAMPLE, f"{proxy.url}/v1", "m", caller], clean_environment()
    environment["EARMARK_GATEWAY__KEY"] = SECRETS["key"]
    assert subprocess.check_output(command, input="I keep bees.\n", env=environment, text=True).strip()
    wait_until(lambda: "I keep bees." in [episode.text for episode in client.inspect(caller).episodes])
