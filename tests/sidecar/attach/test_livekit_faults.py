"""A real `AgentSession` when the key, the caller's number, the sidecar or the agent fails. Every caller is invented."""

import asyncio
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("livekit.agents")


from earmark import AsyncClient
from support.livekit_calls import call as call
from support.livekit_calls import hang_up
from support.livekit_common import QUESTION, primers, remember, stored, until
from support.livekit_common import loopback_only as loopback_only
from support.sidecar import SidecarProcess, clean_environment


@pytest.fixture(scope="module")
def own_sidecar(tmp_path_factory):
    """One to stop and start. It trusts caller ID."""
    with SidecarProcess(tmp_path_factory.mktemp("own"), EARMARK_IDENTITY__TRUST_CALLER_ID="true") as running:
        yield running


async def test_a_bad_key_is_logged_and_the_agent_answers(call, sidecar, caller, caplog):
    host = await call(caller=caller, client=AsyncClient(sidecar.url, "not-the-key"))
    assert not primers(await host.turn(QUESTION))
    assert "goes on without memory" in caplog.text


async def test_with_trusted_caller_id_a_dialled_number_is_still_only_a_hint(call, own_sidecar):
    client, number = own_sidecar.client(), "+12025550143"
    remember(client, number)
    voicemail = await call(phone=number, outbound=True, client=own_sidecar.async_client())
    assert not primers(await voicemail.turn("You have reached my pharmacy, leave a message."))
    assert await hang_up(voicemail, client, number) == []
    inbound = await call(phone="sip:+12025550143@host", client=own_sidecar.async_client())
    (primer,) = primers(await inbound.turn(QUESTION))
    assert "Juniper" in primer and "message" not in primer


async def test_the_agent_answers_while_the_sidecar_hangs_or_is_down_and_nothing_is_lost(call, own_sidecar, caller):
    client = own_sidecar.client()
    remember(client, caller)
    host = await call(caller=caller, client=own_sidecar.async_client(), deadline_s=1.5)
    await host.turn("I keep bees.")
    await until(lambda: stored(client, caller, host.memory.call_id))
    own_sidecar.send_signal(signal.SIGSTOP)
    try:
        assert not primers(await host.turn(QUESTION))
    finally:
        own_sidecar.kill()
    assert not primers(await host.turn("I have a parrot."))
    await asyncio.to_thread(own_sidecar.start)
    await until(lambda: len(stored(client, caller, host.memory.call_id)) >= 6)
    assert "Juniper" in primers(await host.turn("Where is my pharmacy?"))[0]
    said = [text for speaker, text in await hang_up(host, client, caller) if speaker == "caller"]
    assert said == ["I keep bees.", QUESTION, "I have a parrot.", "Where is my pharmacy?"]


KILLED_AGENT = """
import asyncio, os, sys
from livekit.agents import Agent
from earmark.livekit import attach
from support.livekit_host import Host

async def main():
    host = Host()
    await attach(host.session, caller=sys.argv[1], call_id=sys.argv[1], deadline_s=40)
    await host.session.start(Agent(instructions="Help."), record=False)
    await host.turn("I keep bees.")
    await host.turn("I have a parrot.")
    print(*(name for name in ("ctranslate2", "earmark.engine", "earmark_models") if name in sys.modules), flush=True)
    await asyncio.sleep(0.1)
    os.kill(os.getpid(), 9)

asyncio.run(main())
"""


async def test_every_finished_turn_outlives_a_killed_agent(sidecar, client, caller):
    environment = clean_environment(
        EARMARK_URL=sidecar.url, EARMARK_API_KEY=sidecar.key, PYTHONPATH=str(Path(__file__).parents[2])
    )
    agent = subprocess.run(
        [sys.executable, "-c", KILLED_AGENT, caller], env=environment, capture_output=True, text=True
    )
    assert (agent.returncode, agent.stdout.strip()) == (-signal.SIGKILL, ""), agent.stderr
    await until(lambda: len(stored(client, caller, caller)) == 4)
    assert [text for _, text in stored(client, caller, caller)][::2] == ["I keep bees.", "I have a parrot."]
