"""A real Pipecat pipeline against the real sidecar. Every caller is invented."""

import asyncio
import json
import runpy
import socket
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("pipecat")

from aiohttp import web
from aiohttp.test_utils import TestServer as LocalServer
from pipecat.adapters.llm.services.mistral_adapter import MistralLLMAdapter
from pipecat.adapters.llm.services.open_ai_adapter import OpenAILLMAdapter
from pipecat.frames import frames
from pipecat.processors.aggregators.llm_context import LLMContext

from earmark import AsyncClient
from earmark.attach.pipecat_context import PrimerPlacer
from support.livekit_common import PATIENCE_S, PHARMACY, QUESTION, primers, remember, roles, stored, until
from support.livekit_common import loopback_only as loopback_only
from support.pipecat_host import Host
from support.speech import clip


@pytest.fixture
async def call(sidecar):
    hosts = []

    async def start(**options):
        hosts.append(host := Host(**{"client": sidecar.async_client(), "deadline_s": PATIENCE_S, **options}))
        await host.start()
        return host

    yield start
    for host in hosts:
        await host.stop()


async def hang_up(host, client, caller):
    await host.stop()
    return stored(client, caller, host.memory.call_id)


async def test_the_second_call_is_greeted_and_answered_with_the_firsts_memory(call, client, caller):
    first = await call(caller=caller)
    stereo = np.repeat(clip("pharmacy", 48_000), 2)
    for at in range(0, len(stereo), 9600):
        await first.worker.queue_frame(frames.InputAudioRawFrame(stereo[at : at + 9600].tobytes(), 48_000, 2))
    assert not primers(await first.turn(PHARMACY, "I have that."))
    assert await hang_up(first, client, caller) == [("caller", PHARMACY), ("agent", "I have that.")]
    assert 70 < client.inspect(caller).episodes[0].prosody.pitch_median_hz < 350

    second = await call(caller=caller)
    await second.worker.queue_frame(frames.LLMRunFrame())
    await until(lambda: second.replies)
    assert "Juniper" in primers(second.llm.requests[0])[0]
    request = await second.turn(QUESTION)
    assert roles(request) == ["assistant", "user"]
    primer, words = request[-1]["content"].split("</memory>\n")
    assert "Juniper" in primer and words == QUESTION
    await second.stop()
    assert [m["content"] for m in second.context.get_messages()] == ["Help the caller.", "Noted.", QUESTION, "Noted."]


async def test_twenty_turns_have_one_primer_one_llm_call_and_a_steady_start(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller)
    before = []
    for number in range(20):
        request = await host.turn(f"Is my pharmacy open at {number}?")
        assert primers(request) == [request[-1]["content"]]
        assert roles(request) == ["user", "assistant"] * number + ["user"]
        assert request[: len(before)] == before
        before = request[:-1]
    assert len(host.llm.requests) == 20


async def test_a_speculation_gets_a_primer_and_is_not_stored(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller)
    await host.begin_speaking()
    await host.worker.queue_frame(frames.EagerTranscriptionFrame(QUESTION, "", ""))
    await until(lambda: host.llm.requests)
    assert "Juniper" in primers(host.llm.requests[0])[0]
    await host.finish_speaking("Which farm did I see?")
    await until(lambda: host.replies)
    assert await hang_up(host, client, caller) == [("caller", "Which farm did I see?"), ("agent", "Noted.")]


async def test_the_tool_of_a_speculation_that_stands_has_the_primer_in_the_callers_message(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller)
    host.llm.register_function("look", lambda params: params.result_callback("Open."))
    host.llm.script.extend([("look", {})] * 2)
    await host.begin_speaking()
    await host.worker.queue_frame(frames.EagerTranscriptionFrame(QUESTION, "", ""))
    await until(lambda: host.llm.requests)
    await host.finish_speaking(QUESTION)
    await until(lambda: host.replies)
    assert roles(host.llm.requests[-1])[:3] == ["user", "assistant", "tool"]
    for request in host.llm.requests:
        assert primers(request) == [request[1]["content"]] and request[1]["content"].endswith(QUESTION)


@pytest.mark.parametrize("content", [QUESTION, [{"type": "text", "text": QUESTION}]])
@pytest.mark.parametrize("adapter", [OpenAILLMAdapter, MistralLLMAdapter])
async def test_a_provider_gets_one_user_message_and_the_hosts_own_is_never_changed(adapter, content):
    own = {"role": "user", "content": content}
    context, placer = LLMContext([own]), PrimerPlacer()
    for primer in ("<memory>Alder</memory>", "<memory>Juniper</memory>"):
        placer.put(context, primer)
    (sent,) = (await adapter().get_llm_invocation_params(context, convert_developer_to_user=True))["messages"]
    assert sent["role"] == "user" and "Alder" not in str(sent)
    assert str(sent).index("Juniper") < str(sent).index(QUESTION)
    assert "memory" not in str(own)
    placer.put(context, "")
    assert context.get_messages() == [own]


async def test_only_the_words_before_an_interruption_are_stored(call, client, caller):
    host = await call(caller=caller)
    host.tts.stuck_after = 3
    host.llm.script.append("Your order ships on Monday and should be with you by the end of that week.")
    await host.worker.queue_frame(frames.LLMRunFrame())
    await until(lambda: host.tts.is_stuck)
    await host.turn("Cancel that order.")
    assert (await hang_up(host, client, caller))[:2] == [
        ("agent", "Your order ships"),
        ("caller", "Cancel that order."),
    ]
    assert client.inspect(caller).calls[0].turns[0].interrupted


async def test_the_agents_echo_is_not_the_callers(call, client, caller):
    notice = "This call may be recorded for training and quality purposes."
    host = await call(caller=caller)
    await host.turn("Hello there.", notice)
    await host.turn(notice)
    assert [text for speaker, text in await hang_up(host, client, caller) if speaker == "caller"] == ["Hello there."]


async def test_identify_in_a_tool_releases_memory_and_a_second_one_corrects_it(call, client, caller):
    wrong = f"wrong-{caller}"
    remember(client, wrong, "My pharmacy is the one on Alder Road.")
    remember(client, caller)
    host = await call(phone="+1 (202) 555-0143")

    async def verify(params):
        await host.memory.identify(params.arguments["who"])
        await params.result_callback("Verified.")

    host.llm.register_function("verify", verify)
    assert not primers(await host.turn(QUESTION))
    assert "Alder" in primers(await host.turn("It's me.", ("verify", {"who": wrong})))[0]
    request = await host.turn("No, the other one.", ("verify", {"who": caller}))
    assert "Juniper" in primers(request)[0] and "Alder" not in str(request)
    assert (await hang_up(host, client, caller))[0] == ("caller", QUESTION)
    assert stored(client, wrong, host.memory.call_id) == []


async def test_only_the_named_tools_calls_are_stored_with_whether_they_worked(call, client, caller):
    host = await call(caller=caller, learn_from=["find_order"])

    async def find(params):
        if params.arguments["by"] == "name":
            raise LookupError("no such name")
        await params.result_callback({"error": "none"} if params.arguments["by"] == "date" else {"status": "sent"})

    for name in ("find_order", "verify"):
        host.llm.register_function(name, find)
    tries = [("find_order", {"by": by}) for by in ("name", "date", "town")]
    await host.turn("Where is my order?", ("verify", {"by": "marmalade"}), *tries)
    assert "marmalade" not in str(await hang_up(host, client, caller))
    assert [(turn.text, turn.tool["ok"]) for turn in client.inspect(caller).calls[0].turns if turn.tool] == [
        ("find_order by=name", False),
        ("find_order by=date", False),
        ("find_order by=town", True),
    ]


async def test_pause_and_discard(call, client, caller):
    host = await call(caller=caller)
    await host.turn(PHARMACY, "Go ahead.")
    await asyncio.sleep(0.05)
    host.memory.pause()
    await host.turn("The word is marmalade.", "Marmalade, thank you.")
    host.memory.resume()
    await host.turn("Goodbye now.", "Bye.")
    assert [text for _, text in await hang_up(host, client, caller)] == [PHARMACY, "Go ahead.", "Goodbye now.", "Bye."]

    host = await call(caller=caller)
    assert primers(await host.turn(QUESTION))
    assert await host.memory.end(discard=True)
    assert not primers(await host.turn(QUESTION))
    assert await hang_up(host, client, caller) == []


async def test_shadow_mode_records_primers_and_changes_nothing(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller, shadow=True)
    assert [message["content"] for message in await host.turn(QUESTION)] == ["Help the caller.", QUESTION]
    await until(lambda: stored(client, caller, host.memory.call_id))
    (recorded,) = [found for found in client.inspect(caller).calls if found.shadow]
    assert recorded.turns[0].recalled


async def test_a_speech_to_speech_service_gets_no_primer(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller)
    await host.llm.broadcast_frame(frames.LLMServiceMetadataFrame, service_name="scripted", is_realtime_service=True)
    await asyncio.sleep(0.2)
    await host.worker.queue_frame(frames.LLMRunFrame())
    await until(lambda: host.replies)
    assert not primers(host.llm.requests[0])


async def test_the_agent_answers_despite_a_bad_key_or_a_sidecar_that_never_does(call, sidecar, caller, caplog):
    refused = await call(caller=caller, client=AsyncClient(sidecar.url, "not-the-key"))
    assert not primers(await refused.turn(QUESTION))
    assert "goes on without memory" in caplog.text
    with socket.create_server(("127.0.0.1", 0)) as mute:
        hung = AsyncClient(f"http://127.0.0.1:{mute.getsockname()[1]}", "any")
        host = await call(caller=caller, client=hung, deadline_s=0.2)
        assert not primers(await host.turn(QUESTION))
        assert host.replies == ["Noted."]


async def test_the_example(sidecar, caller, monkeypatch, capsys):
    async def read_the_prompt_back(request):
        prompt = " ".join(message["content"] for message in (await request.json())["messages"])
        chunk = json.dumps({"choices": [{"index": 0, "delta": {"content": prompt}}]})
        return web.Response(text=f"data: {chunk}\n\ndata: [DONE]\n\n", content_type="text/event-stream")

    app = web.Application()
    app.router.add_post("/chat/completions", read_the_prompt_back)
    async with LocalServer(app, host="127.0.0.1") as provider, asyncio.timeout(2 * PATIENCE_S):
        monkeypatch.setenv("OPENAI_BASE_URL", str(provider.make_url("/")))
        monkeypatch.setenv("OPENAI_API_KEY", "any")
        monkeypatch.setenv("EARMARK_URL", sidecar.url)
        monkeypatch.setenv("EARMARK_API_KEY", sidecar.key)
        example = runpy.run_path(str(Path(__file__).parents[3] / "docs/examples/pipecat_chat.py"))
        await example["main"](caller, PHARMACY)
        capsys.readouterr()
        await example["main"](caller, QUESTION)
    assert "Juniper" in capsys.readouterr().out
