"""`earmark livekit` and the plugin's example, in the rooms of a real LiveKit server. Every caller is invented."""

import asyncio
import base64
import functools
import hashlib
import json
import runpy
import subprocess
import sys
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

pytest.importorskip("livekit.agents")

from livekit import api, rtc
from livekit.agents import utils

import earmark.livekit
from earmark.attach.livekit.room import LiveKitServer, RoomListener
from earmark.attach.livekit.room_call import CallerRules
from earmark.attach.livekit.rooms import Rooms
from support.livekit_common import PATIENCE_S, PHARMACY, QUESTION, primers, remember, stored, until
from support.livekit_common import loopback_only as loopback_only
from support.livekit_host import Host
from support.livekit_server import API_KEY, API_SECRET, is_listening, joined, open_microphone, running_server
from support.sidecar import EARMARK, clean_environment, free_port

EXAMPLES = Path(__file__).parents[3] / "docs/examples"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("livekit")) as running:
        yield running


def sidecar_variables(sidecar):
    return {"EARMARK_URL": sidecar.url, "EARMARK_API_KEY": sidecar.key}


@contextmanager
def listener(folder, sidecar, livekit_url, *arguments):
    """Yields a function that reads its log."""
    keys = {"LIVEKIT_URL": livekit_url, "LIVEKIT_API_KEY": API_KEY, "LIVEKIT_API_SECRET": API_SECRET}
    environment = clean_environment(**sidecar_variables(sidecar), **keys)
    log = folder / "listener.log"
    with log.open("w") as file:
        process = subprocess.Popen([*EARMARK, "livekit", *arguments], env=environment, stdout=file, stderr=file)
    try:
        yield log.read_text
        process.terminate()
        assert process.wait(PATIENCE_S) == 0
        assert "Traceback" not in log.read_text()
    finally:
        process.kill()
        process.wait()
        print(log.read_text())


async def say_until_understood(speak, clip, words, turns):
    """A busy machine makes WebRTC stretch and drop audio, so the caller says it again, twice at most."""
    for _ in range(3):
        before = len(turns())
        await speak(clip)
        await until(lambda before=before: len(turns()) > before)
        if any(all(word in text.lower() for word in words) for _, text in turns()):
            return
    pytest.fail(f"never understood: {turns()}")


async def test_livekit_room_second_call_gets_the_firsts_memory(server, sidecar, client, caller, tmp_path):
    arguments = ["--room", "named", "--webhook-port", str(server.webhook_port), "--ignore", "staff-*"]
    with listener(tmp_path, sidecar, server.url, *arguments) as log:
        await until(lambda: "Watching for room named" in log())
        async with (
            joined(server, "named", caller) as room,
            joined(server, "named", "staff-1") as staff,
            joined(server, "named", "assistant", "agent") as agent,
        ):
            first = room.local_participant.sid
            await until(lambda: f"Listening to call {first}" in log())
            speak = await open_microphone(room)
            await say_until_understood(
                speak, "pharmacy", ["pharmacy", "library"], lambda: stored(client, caller, first)
            )
            await staff.local_participant.send_text("I am no agent.", topic="lk.transcription")
            line = await agent.local_participant.stream_text(
                topic="lk.transcription", attributes={"lk.transcription_final": "false"}
            )
            for words in ("I have", " noted that."):
                await line.write(words)
            await line.aclose(attributes={"lk.transcription_final": "true"})
            await until(lambda: stored(client, caller, first)[-1][0] == "agent")
            assert set(room.remote_participants) == {"staff-1", "assistant"}
        *said, reply = stored(client, caller, first)
        assert reply == ("agent", "I have noted that.")
        assert {speaker for speaker, _ in said} == {"caller"}

        async with joined(server, "announced", caller) as room:
            second = room.local_participant.sid
            example = await asyncio.create_subprocess_exec(
                *(sys.executable, EXAMPLES / "livekit_follow.py", second),
                env=clean_environment(**sidecar_variables(sidecar)),
                stdout=subprocess.PIPE,
            )
            assert b"Opening: '<memory>" in await asyncio.wait_for(example.stdout.readline(), 2 * PATIENCE_S)
            speak = await open_microphone(room)
            await say_until_understood(speak, "which-pharmacy", ["pharmacy"], lambda: stored(client, caller, second))
        printed = (await asyncio.wait_for(example.communicate(), PATIENCE_S))[0].decode()
        assert "library" in printed.partition("<memory>")[2]
        assert example.returncode == 0
        assert log().count("Listening to call") == 2


async def test_livekit_room_sip_caller_is_held_until_identified_and_outlasts_a_reconnect(
    server, sidecar, client, caller
):
    identity, sip = "sip_+12025550143", {"sip.phoneNumber": "+12025550143", "sip.ruleID": "inbound"}
    remember(client, caller)
    remember(client, identity)
    listening = RoomListener(
        "phone", LiveKitServer(server.url, API_KEY, API_SECRET), sidecar.async_client(), CallerRules()
    )
    await listening.join()
    staying = asyncio.create_task(listening.stay(leave_when_idle=False))
    async with AsyncExitStack() as stack:
        stack.push_async_callback(listening.close)
        stack.callback(staying.cancel)
        room = await stack.enter_async_context(joined(server, "phone", identity, "sip", sip))
        speak = await open_microphone(room)
        following = sidecar.async_client().follow(room.local_participant.sid, deadline_s=PATIENCE_S, wait_s=PATIENCE_S)
        call = await stack.enter_async_context(following)
        await until(lambda: call.connected)
        assert call.opening_primer == await call.get_primer(QUESTION) == ""
        call.identify(caller)
        assert PHARMACY in await call.get_primer(QUESTION)

        reconnected = asyncio.Event()
        listening.room.on("reconnected", lambda: reconnected.set())
        await listening.room.simulate_scenario(rtc.SimulateScenarioKind.SIMULATE_FULL_RECONNECT)
        await until(reconnected.is_set)
        await speak("which-pharmacy")
        await until(lambda: stored(client, caller, call.call_id))
        assert call.connected


async def test_livekit_room_that_is_deleted_is_left_with_the_reason(server, sidecar, caller):
    listening = RoomListener(
        caller, LiveKitServer(server.url, API_KEY, API_SECRET), sidecar.async_client(), CallerRules()
    )
    await listening.join()
    async with api.LiveKitAPI(server.url, API_KEY, API_SECRET) as livekit:
        await livekit.room.delete_room(api.DeleteRoomRequest(room=caller))
    reason = await asyncio.wait_for(listening.stay(leave_when_idle=False), PATIENCE_S)
    await listening.leave()
    assert reason == rtc.DisconnectReason.ROOM_DELETED


async def test_livekit_room_is_left_for_each_caller_to_create_so_that_their_agent_is_dispatched(
    server, sidecar, caller, caplog
):
    caplog.set_level("INFO", "earmark.attach")
    rooms = Rooms(LiveKitServer(server.url, API_KEY, API_SECRET), sidecar.async_client(), CallerRules(), [caller])
    async with AsyncExitStack() as stack:
        stack.push_async_callback(rooms.close)
        livekit = await stack.enter_async_context(api.LiveKitAPI(server.url, API_KEY, API_SECRET))
        for _ in range(2):
            rooms.watch(caller)  # as a late webhook does
            await asyncio.sleep(1)
            assert not (await livekit.room.list_rooms(api.ListRoomsRequest(names=[caller]))).rooms
            async with joined(server, caller, "ada", dispatch="receptionist") as room:
                await until(lambda room=room: f"Listening to call {room.local_participant.sid}" in caplog.text)
                dispatches = await livekit.agent_dispatch.list_dispatch(caller)
                assert [each.agent_name for each in dispatches] == ["receptionist"]
            await livekit.room.delete_room(api.DeleteRoomRequest(room=caller))


async def test_livekit_room_example_agent_greets_with_memory(server, sidecar, client, caller, monkeypatch):
    remember(client, caller)
    for name, value in sidecar_variables(sidecar).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(earmark.livekit, "attach", functools.partial(earmark.livekit.attach, deadline_s=PATIENCE_S))
    answer = runpy.run_path(str(EXAMPLES / "livekit_agent.py"))["answer"]
    host = Host(devices=False)
    answer.__globals__["make_session"] = lambda: host.session
    async with joined(server, "example", caller) as room, joined(server, "example", "assistant", "agent") as own:
        speak = await open_microphone(room)
        job = SimpleNamespace(
            room=own, connect=lambda: asyncio.sleep(0), wait_for_participant=lambda: utils.wait_for_participant(own)
        )
        await answer(job)
        await host.replied(1)
        await speak("which-pharmacy")
        await host.turn("My pharmacy has moved to Alder Road.")
        await host.session.aclose()
    assert "Juniper" in primers(host.llm.requests[0])[0]
    (episode,) = await until(lambda: [found for found in client.inspect(caller).episodes if "Alder" in found.text])
    assert episode.prosody.pitch_median_hz


async def test_only_a_signed_webhook_makes_it_join(sidecar, tmp_path):
    port, nobody = free_port(), f"ws://127.0.0.1:{free_port()}"

    def post(room, secret=API_SECRET, signed_room=None):
        body, signed = (json.dumps({"event": "room_started", "room": {"name": r}}) for r in (room, signed_room or room))
        digest = base64.b64encode(hashlib.sha256(signed.encode()).digest()).decode()
        headers = {"Authorization": api.AccessToken(API_KEY, secret).with_sha256(digest).to_jwt()} if secret else {}
        return httpx.post(
            f"http://127.0.0.1:{port}/", content=body, headers=headers, trust_env=False, timeout=PATIENCE_S
        )

    with listener(tmp_path, sidecar, nobody, "--webhook-port", str(port)) as log:
        await until(lambda: is_listening(port))
        assert post("forged", secret=None).status_code == 401
        assert post("forged", secret=API_SECRET[::-1]).status_code == 401
        assert post("forged", signed_room="real").status_code == 401
        assert post("real").status_code == 200
        await until(lambda: "Could not join room real" in log())
        assert "forged" not in log()


@pytest.mark.parametrize(
    ("rules", "kind", "identity", "expected"),
    [
        (CallerRules(), "STANDARD", "ada", {"caller": "ada"}),
        (CallerRules(trust_identity=False), "STANDARD", "ada", {"phone": ""}),
        (CallerRules(callers=["customer-*"]), "STANDARD", "ada", None),
        (CallerRules(), "SIP", "ada", {"phone": "+12025550143", "outbound": True}),
        (CallerRules(), "AGENT", "ada", None),
        (CallerRules(), "EGRESS", "ada", None),
    ],
)
def test_who_counts_as_a_caller(rules, kind, identity, expected):
    kind = rtc.ParticipantKind.Value(f"PARTICIPANT_KIND_{kind}")
    participant = SimpleNamespace(
        sid="PA_1", identity=identity, kind=kind, attributes={"sip.phoneNumber": "+12025550143"}
    )
    assert rules.options_for(participant) == (
        expected and {"call_id": "PA_1", "language": None, "shadow": False, **expected}
    )
