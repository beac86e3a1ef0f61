"""Caller ID, voicemail, restarts and settings, as they show through the bridge. The callers are invented."""

import asyncio
import signal
import subprocess

import pytest
from websockets.exceptions import InvalidStatus

from support import carriers as c
from support.carriers import follow, new_call_id, next_event, remembered, send_all, spoken
from support.sidecar import EARMARK, SidecarProcess, clean_environment

NUMBER = "+12025550143"
SPELLINGS = ("+1 (202) 555-0143", "2025550143", "sip:+12025550143@pbx.example.com")
ALLERGY = [{"speaker": "caller", "text": "I am allergic to penicillin."}]


@pytest.fixture(scope="module")
def trusting(tmp_path_factory):
    """A sidecar that trusts caller ID, and that a test may restart."""
    folder = tmp_path_factory.mktemp("trusting")
    with SidecarProcess(folder, speech=True, EARMARK_IDENTITY__TRUST_CALLER_ID="true") as running:
        with running.client() as client:
            client.remember(NUMBER, ALLERGY, wait=True)
        yield running


@pytest.fixture(scope="module")
def bridge(trusting, tmp_path_factory):
    with c.BridgeProcess(tmp_path_factory.mktemp("bridge"), trusting.url) as running:
        yield running


async def opening(bridge, sidecar, **claims):
    call_id = new_call_id()
    async with c.twilio_line(bridge, call_id=call_id, **claims):
        ready = await next_event(agent := await follow(sidecar, call_id), "ready")
    await next_event(agent, "closed")
    return ready


async def test_twilio_number_spellings_are_one_caller_and_withheld_ones_nobody(bridge, trusting):
    for phone in SPELLINGS:
        assert "penicillin" in (await opening(bridge, trusting, phone=phone)).primer
    for phone in ("anonymous", "+266696687", ""):
        assert not (await opening(bridge, trusting, phone=phone)).verified


async def test_twilio_voicemail_on_an_outbound_call_is_nobodys_memory(bridge, trusting):
    call_id = new_call_id()
    async with c.twilio_line(bridge, call_id=call_id, phone=NUMBER, outbound=True) as line:
        agent = await follow(trusting, call_id)
        await send_all(line, c.twilio_media(spoken("pharmacy")))  # stands for the greeting
        assert "pharmacy" in (await next_event(agent, "turn")).text.lower()
        assert agent.opening_primer == await agent.get_primer("What am I allergic to?") == ""
        assert await agent.end(wait=True)
    assert not any("pharmacy" in text for text in await remembered(trusting, NUMBER, "penicillin"))


async def test_twilio_call_outlives_a_sidecar_restart_with_no_turn_lost_or_doubled(bridge, trusting, caller):
    call_id = new_call_id()
    async with c.twilio_line(bridge, call_id=call_id, phone="anonymous") as line:
        agent = await follow(trusting, call_id)
        agent.identify(caller)
        await send_all(line, c.twilio_media(spoken("pharmacy")))
        await next_event(agent, "turn")
        await agent.close()
        trusting.kill()
        await send_all(line, c.twilio_media(spoken("story")[: 3 * 8000]))
        await asyncio.wait_for(await line.ping(), c.PATIENCE_S)  # the carrier is not kept waiting
        await asyncio.to_thread(trusting.start)
        agent = await follow(trusting, call_id)
        await line.send(c.TWILIO_STOP)
        await next_event(agent, "closed")
    async with asyncio.timeout(c.PATIENCE_S):
        while len(episodes := await remembered(trusting, caller, "pharmacy")) < 2:
            await asyncio.sleep(0.2)
    assert sorted("pharmacy" in text for text in episodes) == [False, True]


async def test_asterisk_alone_leaves_the_rest_off_and_sigterm_keeps_the_open_turn(trusting, tmp_path, caller):
    with c.BridgeProcess(tmp_path, trusting.url, {"ASTERISK_SECRET": c.SECRETS["asterisk"]}) as bridge:
        with pytest.raises(InvalidStatus, match="404"):
            await bridge.connect("twilio", c.twilio_headers())
        call_id = new_call_id()
        _, line = await c.asterisk_line(bridge, bridge.register(call_id=call_id, caller=caller).text)
        line.write(c.audiosocket_frame(0x10, spoken("pharmacy", then_s=0).tobytes()))
        agent = await follow(trusting, call_id)
        await next_event(agent, "stage")
        bridge.process.send_signal(signal.SIGTERM)
        assert await asyncio.to_thread(bridge.process.wait, c.PATIENCE_S) == 0
        await agent.close()
        line.close()
    assert len(await remembered(trusting, caller, "pharmacy")) == 1


async def test_twilio_stream_is_told_of_the_bridges_bad_key(trusting, tmp_path):
    with c.BridgeProcess(tmp_path, trusting.url, key="not-the-key") as bridge:
        async with c.twilio_line(bridge, call_id=new_call_id()) as line:
            assert "key" in await c.close_reason(line)


@pytest.mark.parametrize(
    ("setting", "value", "complaint"),
    [("PORT", "0", "No carrier is on"), ("TWILIO_AUTH_TOKEN", "7" * 32, "twilio_url"), ("TELNYX_SECRET", "7777", "32")],
)
def test_telephony_settings_that_cannot_work_are_explained(setting, value, complaint):
    environment = clean_environment(**{f"EARMARK_TELEPHONY__{setting}": value})
    run = subprocess.run([*EARMARK, "phone"], env=environment, capture_output=True, text=True, timeout=c.PATIENCE_S)
    assert run.returncode == 1 and complaint in run.stderr
    assert "Traceback" not in run.stderr and "7777" not in run.stderr
