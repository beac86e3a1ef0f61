"""Each carrier over a real socket, through a real bridge, to the real sidecar. The callers are invented."""

import asyncio
import json
import os
import random
import re
import runpy
import sys
from pathlib import Path
from uuid import UUID
from xml.etree import ElementTree

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from earmark import EarmarkError
from support import carriers as c
from support.carriers import follow, heard_until_closed, new_call_id, next_event, remembered, send_all, spoken
from support.sidecar import clean_environment
from support.speech import clip, silence

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"


@pytest.fixture(scope="module")
def bridge(sidecar, tmp_path_factory):
    with c.BridgeProcess(tmp_path_factory.mktemp("bridge"), sidecar.url) as running:
        yield running


async def refusal(bridge, carrier, headers):
    with pytest.raises(InvalidStatus) as refused:
        await bridge.connect(carrier, headers)
    assert refused.value.response.status_code == 401
    return json.loads(refused.value.response.body)["error"]["message"]


async def assert_kept_once(sidecar, agent, caller):
    heard = await heard_until_closed(agent)
    assert len(heard) == 1 and "pharmacy" in heard[0]
    assert len(await remembered(sidecar, caller, "pharmacy")) == 1


async def test_twilio_split_frames_and_a_dropped_line_then_the_next_call_remembers(bridge, sidecar, caller):
    call_id = new_call_id()
    async with c.twilio_line(bridge, call_id=call_id, caller=caller) as line:
        agent = await follow(sidecar, call_id)
        await send_all(line, [c.pieces(message, 100) for message in c.twilio_media(spoken("pharmacy", then_s=0))])
        await (await line.ping())
        line.transport.abort()
    await assert_kept_once(sidecar, agent, caller)

    call_id = new_call_id()
    async with c.twilio_line(bridge, call_id=call_id, phone="+12025550143") as line:
        agent = await follow(sidecar, call_id)
        await send_all(line, c.twilio_media(spoken("which-pharmacy")))
        await next_event(agent, "turn")
        assert await agent.get_primer() == ""
        agent.identify(caller)
        await next_event(agent, "identified")
        assert "my pharmacy" in (await agent.get_primer()).lower()
        await line.send(c.TWILIO_STOP)
        assert (await next_event(agent, "closed")).reason == "ended"


async def test_twilio_bad_signature_and_bad_token_start_no_call(bridge, sidecar):
    for headers in ({}, c.twilio_headers(secret=c.WRONG_SECRET), c.twilio_headers("wss://other.example.com/twilio")):
        assert "X-Twilio-Signature" in await refusal(bridge, "twilio", headers)
    call_id = new_call_id()
    async with c.twilio_line(bridge, c.token(c.WRONG_SECRET, call_id=call_id)) as line:
        assert "call token" in await c.close_reason(line)
    with pytest.raises(EarmarkError, match="No call"):
        await sidecar.async_client().follow(call_id, wait_s=0).open(c.PATIENCE_S)


async def test_twilio_bad_message_ends_one_call_and_logs_no_digits(bridge, sidecar, caller):
    call_id = new_call_id()
    async with c.twilio_line(bridge, call_id=call_id, caller=caller) as good:
        agent = await follow(sidecar, call_id)
        async with c.twilio_line(bridge, call_id=new_call_id()) as bad:
            await bad.send('{"event": "dtmf", "dtmf": {"track": "inbound_track", "digit": "#7391*"')
            assert "not a JSON object" in await c.close_reason(bad)
        await good.send('{"event": "dtmf", "dtmf": {"track": "inbound_track", "digit": "#7391*"}}')
        await send_all(good, [*c.twilio_media(spoken("pharmacy")), c.TWILIO_STOP])
        await assert_kept_once(sidecar, agent, caller)
    assert "#7391" not in bridge.log.read_text() + sidecar.log.read_text()


async def test_twilio_echo_is_not_the_caller_and_talking_over_the_agent_is(bridge, sidecar, caller):
    agents = clip("story", 8000)[: 9 * 8000]
    callers = silence(10.5, 8000)
    callers[1500 : 1500 + len(agents)] += agents // 5
    own = clip("pharmacy", 8000)
    callers[4 * 8000 : 4 * 8000 + len(own)] += own
    inbound, outbound = c.twilio_media(callers), c.twilio_media(agents, "outbound")
    both_tracks = [message for pair in zip(inbound, outbound, strict=False) for message in pair]

    async def heard(messages):
        call_id = new_call_id()
        async with c.twilio_line(bridge, call_id=call_id, caller=caller) as line:
            agent = await follow(sidecar, call_id)
            await send_all(line, [*messages, c.TWILIO_STOP])
            return " ".join(await heard_until_closed(agent))

    guarded = await heard(both_tracks + inbound[len(outbound) :])
    unguarded = await heard(inbound[:190])  # the echo before the caller speaks, with no agent's track to go by
    assert "pharmacy" in guarded and len(guarded.split()) <= 12
    assert len(unguarded.split()) >= 6
    assert not {word for word in unguarded.split() if len(word) > 4} & set(guarded.split())


async def test_twilio_agent_can_pause_resume_and_discard(bridge, sidecar, client, caller):
    call_id = new_call_id()
    async with c.twilio_line(bridge, call_id=call_id, caller=caller) as line:
        agent = await follow(sidecar, call_id)
        agent.pause()
        await next_event(agent, "paused")
        await send_all(line, c.twilio_media(spoken("pharmacy")))
        await (await line.ping())
        await asyncio.sleep(1.5)  # audio that is still on its way at `resume` is heard
        agent.resume()
        await next_event(agent, "resumed")
        await asyncio.sleep(0.5)
        await send_all(line, c.twilio_media(spoken("which-pharmacy")))
        turn = await next_event(agent, "turn")
        assert turn.turn == 1 and "which" in turn.text.lower()
        assert await agent.end(discard=True, timeout_s=c.PATIENCE_S)
        await send_all(line, [*c.twilio_media(spoken("pharmacy")), c.TWILIO_STOP])
        await line.wait_closed()
    assert client.inspect(caller).episodes == []


async def test_twilio_examples_answer_and_follow_a_call(bridge, sidecar, client, caller):
    client.remember(caller, [{"speaker": "caller", "text": "My pharmacy is the one on Elm Street."}], wait=True)
    call_id = new_call_id()
    twiml = runpy.run_path(str(EXAMPLES / "phone_twiml.py"))["twiml"](call_id, "+12025550143", c.SECRETS["twilio"])
    stream = ElementTree.fromstring(twiml).find("Start/Stream")
    assert stream.attrib == {"url": c.TWILIO_URL, "track": "both_tracks"}
    environment = clean_environment(EARMARK_URL=sidecar.url, EARMARK_API_KEY=sidecar.key)
    async with c.twilio_line(bridge, stream.find("Parameter").get("value")) as line, asyncio.timeout(c.PATIENCE_S):
        command = [sys.executable, "-u", EXAMPLES / "phone_agent.py", call_id, caller]
        agent = await asyncio.create_subprocess_exec(*command, env=environment, stdout=asyncio.subprocess.PIPE)
        assert b"Opening primer" in await agent.stdout.readline()
        await send_all(line, [*c.twilio_media(spoken("which-pharmacy")), c.TWILIO_STOP])
        assert b"Elm Street" in (await agent.communicate())[0]
    assert agent.returncode == 0


async def test_telephony_token_made_by_the_shell_example_is_accepted(bridge, sidecar):
    call_id = new_call_id()
    shell = await asyncio.create_subprocess_exec(
        *("sh", EXAMPLES / "phone_token.sh", call_id, "+12025550143"),
        env={**os.environ, "SECRET": c.SECRETS["twilio"]},
        stdout=asyncio.subprocess.PIPE,
    )
    async with c.twilio_line(bridge, (await shell.communicate())[0].decode().strip()):
        agent = await follow(sidecar, call_id)
    assert (await next_event(agent, "closed")).call_id == call_id


@pytest.mark.parametrize(("encoding", "rate", "dropped"), [("PCMA", 8000, True), ("L16", 16000, False)])
async def test_telnyx_shuffled_chunks_in_split_frames(bridge, sidecar, caller, encoding, rate, dropped):
    samples, call_id = spoken("pharmacy", rate, then_s=0), new_call_id()
    payloads = c.pieces(c.g711(samples, "alaw"), 160) if encoding == "PCMA" else c.pieces(samples.tobytes(), 640)
    messages, shuffler = [c.telnyx_media(payload, n) for n, payload in enumerate(payloads, 1)], random.Random(1)
    shuffled = [message for five in c.pieces(messages, 5) for message in shuffler.sample(five, len(five))]
    async with bridge.connect("telnyx", c.telnyx_headers(call_id=call_id, caller=caller)) as line:
        await send_all(line, ['{"event": "connected", "version": "1.0.0"}', c.telnyx_start(encoding, rate)])
        agent = await follow(sidecar, call_id)
        await send_all(line, [c.pieces(message, 100) for message in shuffled])
        await (await line.ping())
        if dropped:
            line.transport.abort()
        else:
            await line.send('{"event": "stop", "stop": {"user_id": "u0", "call_control_id": "v3:0"}}')
        await assert_kept_once(sidecar, agent, caller)


async def test_telnyx_bad_token_and_unknown_codec_are_explained(bridge):
    assert "no call token" in await refusal(bridge, "telnyx", {})
    assert "not a valid" in await refusal(bridge, "telnyx", c.telnyx_headers(c.SECRETS["twilio"], call_id="a"))
    async with bridge.connect("telnyx", c.telnyx_headers(call_id=new_call_id())) as line:
        await line.send(c.telnyx_start("OPUS", 16000))
        assert "PCMU, PCMA or L16" in await c.close_reason(line)


async def test_vonage_frames_split_in_mid_sample_and_a_dropped_line(bridge, sidecar, caller):
    call_id = new_call_id()
    async with (
        bridge.connect("vonage", c.vonage_headers()) as line,
        bridge.connect("vonage", c.vonage_headers()) as leg,
    ):
        await line.send(c.vonage_connected(call_id=call_id, caller=caller))
        agent = await follow(sidecar, call_id)
        await leg.send(c.vonage_connected(call_id=call_id, track="agent"))
        await send_all(leg, c.pieces(clip("which-pharmacy", 16000).tobytes(), 640))  # the agent's, so never a turn
        await line.send('{"event": "websocket:dtmf", "digit": "5", "duration": 260}')
        await send_all(line, c.pieces(spoken("pharmacy", 16000, then_s=0).tobytes(), 333))
        await (await line.ping())
        line.transport.abort()
        await assert_kept_once(sidecar, agent, caller)


async def test_vonage_bad_signature_and_bad_token_are_refused(bridge):
    for headers in ({}, c.vonage_headers(c.WRONG_SECRET)):
        assert "Authorization" in await refusal(bridge, "vonage", headers)
    async with bridge.connect("vonage", c.vonage_headers()) as line:
        await line.send(c.vonage_connected(secret=c.WRONG_SECRET, call_id="a"))
        assert "call token" in await c.close_reason(line)


@pytest.mark.parametrize(("kind", "rate", "dropped"), [(0x10, 8000, True), (0x12, 16000, False)])
async def test_asterisk_frames_that_span_reads(bridge, sidecar, caller, kind, rate, dropped):
    call_id = new_call_id()
    _, line = await c.asterisk_line(bridge, bridge.register(call_id=call_id, caller=caller, phone="").text)
    frames = [c.audiosocket_frame(kind, pcm) for pcm in c.pieces(spoken("pharmacy", rate, 0).tobytes(), rate // 25)]
    line.write(frames[0] + c.audiosocket_frame(0x03, b"5"))
    agent = await follow(sidecar, call_id)
    for piece in c.pieces(b"".join(frames[1:]), 997):
        line.write(piece)
        await asyncio.sleep(0.002)
    if dropped:
        line.write(frames[0][:50])
        line.close()
    else:
        await next_event(agent, "turn")  # though the line has sent no silence to end it
        line.write(c.audiosocket_frame(0x00))
    assert len(await heard_until_closed(agent)) == dropped
    assert len(await remembered(sidecar, caller, "pharmacy")) == 1
    line.close()


def test_asterisk_documented_dialplan_registers_with_no_header_that_would_outlast_the_request(bridge):
    dialplan = (EXAMPLES.parent / "hosts/phone.md").read_text().partition("```ini")[2].partition("```")[0]
    assert set(re.findall(r"CURLOPT\((\w+)\)", dialplan)) == {"httptimeout"}
    form = re.search(r"/asterisk,(.*)\)}\)", dialplan)[1].replace("${FORM}", re.search(r"FORM=(.*)\)", dialplan)[1])
    for name, value in {"ARG1": "1.2", "ARG2": "agent", "URIENCODE(${CALLERID(num)})": ""}.items():
        form = form.replace(f"${{{name}}}", value)

    def post(secret):
        body = form.replace("${URIENCODE(${EARMARK_SECRET})}", secret)
        return httpx.post(f"http://{bridge.address}/asterisk", content=body, trust_env=False, timeout=c.PATIENCE_S)

    assert UUID(post(c.SECRETS["asterisk"]).text)
    assert [post(secret).status_code for secret in (c.WRONG_SECRET, "", "%C3%A9")] == [401] * 3
    assert c.SECRETS["asterisk"] not in bridge.log.read_text()


async def test_asterisk_bad_secret_bad_form_and_unknown_uuid_are_refused(bridge):
    assert bridge.register(c.WRONG_SECRET, call_id="a").status_code == 401
    assert "caler" in bridge.register(call_id="a", caler="b").json()["error"]["message"]
    assert bridge.register(call_id="a" * 9000).status_code == 413
    reader, line = await c.asterisk_line(bridge, new_call_id())
    assert await asyncio.wait_for(reader.read(), c.PATIENCE_S) == b""
    line.close()
    async with asyncio.timeout(c.PATIENCE_S):
        while "That UUID" not in bridge.log.read_text():
            await asyncio.sleep(0.05)
