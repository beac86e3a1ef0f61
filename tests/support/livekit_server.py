"""A real LiveKit server on loopback, and people who join its rooms."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from livekit import api, rtc

from support.sidecar import free_port
from support.speech import clip, silence

API_KEY, API_SECRET = "tests", "a-secret-for-tests-that-is-long-enough"
RATE = 48_000


@contextmanager
def running_server(folder):
    binary = os.environ.get("EARMARK_TEST_LIVEKIT_SERVER") or shutil.which("livekit-server")
    if not binary:
        pytest.skip("no livekit-server on PATH; set EARMARK_TEST_LIVEKIT_SERVER=$(.ci/livekit-server), which needs Go")
    port, udp_port, webhook_port = free_port(), free_port(), free_port()
    # Without a STUN server it hands its clients public ones. With its own media port as one, nobody can connect.
    silent_stun = socket.socket(type=socket.SOCK_DGRAM)
    silent_stun.bind(("127.0.0.1", 0))
    config = {
        "port": port,
        "bind_addresses": ["127.0.0.1"],
        "keys": {API_KEY: API_SECRET},
        "webhook": {"api_key": API_KEY, "urls": [f"http://127.0.0.1:{webhook_port}/"]},
        "rtc": {
            "tcp_port": 0,
            "udp_port": udp_port,
            "node_ip": "127.0.0.1",
            "use_external_ip": False,
            "enable_loopback_candidate": True,
            "ips": {"includes": ["127.0.0.1/32"]},
            "stun_servers": [f"127.0.0.1:{silent_stun.getsockname()[1]}"],
        },
    }
    (folder / "livekit.yaml").write_text(json.dumps(config))
    with (folder / "livekit.log").open("w") as log:
        process = subprocess.Popen([binary, "--config", folder / "livekit.yaml"], stdout=log, stderr=log)
    try:
        while not is_listening(port):
            assert process.poll() is None, (folder / "livekit.log").read_text()
            time.sleep(0.1)
        yield SimpleNamespace(url=f"ws://127.0.0.1:{port}", webhook_port=webhook_port)
    finally:
        process.kill()
        process.wait()
        silent_stun.close()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@asynccontextmanager
async def joined(server, room_name, identity, kind="standard", attributes=None, dispatch=None):
    token = api.AccessToken(API_KEY, API_SECRET).with_identity(identity).with_kind(kind)
    grants = api.VideoGrants(room_join=True, room=room_name, can_update_own_metadata=True)
    if dispatch:
        token.with_room_config(api.RoomConfiguration(agents=[api.RoomAgentDispatch(agent_name=dispatch)]))
    room = rtc.Room()
    await room.connect(server.url, token.with_grants(grants).with_attributes(attributes or {}).to_jwt())
    try:
        yield room
    finally:
        await room.disconnect()


async def open_microphone(room):
    """Returns a function that speaks a clip, after a silence in which listeners can subscribe."""
    source = rtc.AudioSource(RATE, 1)
    options = rtc.TrackPublishOptions(source=rtc.TrackSource.SOURCE_MICROPHONE, dtx=False)
    await room.local_participant.publish_track(rtc.LocalAudioTrack.create_audio_track("voice", source), options)

    async def speak(name):
        samples = np.concatenate([silence(2, RATE), clip(name, RATE), silence(1.5, RATE)])
        await source.capture_frame(rtc.AudioFrame(samples.tobytes(), RATE, 1, len(samples)))
        await source.wait_for_playout()

    return speak
