"""The agent goes on whatever the sidecar does, and no finished turn is lost or doubled."""

import asyncio
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

from earmark import AsyncClient, Client, EarmarkError
from earmark.client.resend_buffer import MOST_AUDIO_S, MOST_EVENTS, ResendBuffer
from earmark.wire import live
from support.relay import relay_to
from support.sidecar import SidecarProcess, free_port
from support.socket_call import pcm_format, said, stored_texts
from support.speech import clip, silence

BOILER, ASKED = "My boiler is a Thornycroft.", "Which boiler do I have?"


async def next_event(call, kind):
    async with asyncio.timeout(120):
        async for event in call.events():
            if event.type == kind:
                return event
    pytest.fail(f"no {kind} event: {call.error}")


async def test_a_sidecar_that_is_down_then_hung_then_killed_costs_only_the_primers(tmp_path):
    sidecar = SidecarProcess(tmp_path)
    try:
        call = await sidecar.async_client().live(phone="", deadline_s=0.1).open()
        call.transcript("caller", BOILER)
        call.identify("ada")
        assert (call.connected, call.error.code, await call.get_primer(ASKED)) == (False, "unreachable", "")

        await asyncio.to_thread(sidecar.start)
        await next_event(call, "identified")
        sidecar.send_signal(signal.SIGSTOP)
        call.transcript("agent", "Noted.")
        assert (call.connected, await call.get_primer(ASKED)) == (True, "")

        sidecar.kill()
        call.transcript("caller", "It leaks.")
        await asyncio.to_thread(sidecar.start)
        await next_event(call, "turn")
        call.deadline_s = 60
        assert "Thornycroft" in await call.get_primer(ASKED)
        assert await call.end(timeout_s=60)
        assert stored_texts(sidecar.client(), "ada") == [BOILER, "Noted.", "It leaks."]
    finally:
        sidecar.kill()


async def test_audio_resent_after_a_drop_is_heard_once_even_by_a_client_that_took_the_call_over(
    sidecar, client, caller
):
    def spoken(name):
        return np.concatenate([clip(name, 8000), silence(1.2, 8000)]).tobytes()

    start = {"caller": caller, "call_id": caller, "audio": pcm_format(8000)}
    before_restart = await sidecar.async_client().live(**start).open(60)
    before_restart.send_audio(silence(40, 8000).tobytes() + spoken("no"))
    assert await before_restart.end(timeout_s=120)
    async with relay_to(sidecar) as relay:
        call = await AsyncClient(relay.url, sidecar.key).live(**start).open(60)
        relay.losing_answers = True
        call.send_audio(spoken("pharmacy"))
        while len(await asyncio.to_thread(stored_texts, client, caller)) < 2:
            await asyncio.sleep(0.1)
        relay.cut()
        call.send_audio(spoken("yes"))
        assert await call.end(timeout_s=120)
    assert [text.split()[0].strip(".") for text in stored_texts(client, caller)] == ["No", "My", "Yes"]


async def test_who_speaks_for_the_caller_outlasts_a_drop(sidecar, client, caller):
    async with relay_to(sidecar) as relay:
        call = await AsyncClient(relay.url, sidecar.key).live(phone="").open(60)
        call.identify(caller, name="mother")
        await next_event(call, "identified")
        relay.cut()
        call.transcript("caller", "I take insulin every day.")
        assert await call.end(timeout_s=60)
    assert [episode.name for episode in client.inspect(caller).episodes] == ["mother"]


async def test_a_turn_that_could_not_be_stored_is_never_acknowledged_and_is_sent_again(tmp_path):
    with SidecarProcess(tmp_path) as sidecar:
        call = await sidecar.async_client().live(caller="ada").open(60)
        server, unlimited = psutil.Process(sidecar.process.pid), psutil.RLIM_INFINITY
        server.rlimit(psutil.RLIMIT_FSIZE, (4096, unlimited))  # as good as a full disk
        call.transcript("caller", BOILER)
        call.transcript("caller", "It leaks.")
        ending = asyncio.create_task(call.end(timeout_s=120))
        assert (await next_event(call, "error")).code == "storage_unavailable"
        async with asyncio.timeout(120):
            while call.error is None or call.error.code != "storage_unavailable":  # it has tried to reopen the call
                await asyncio.sleep(0.05)
        assert not ending.done()
        server.rlimit(psutil.RLIMIT_FSIZE, (unlimited, unlimited))
        assert await ending
        assert stored_texts(sidecar.client(), "ada") == [BOILER, "It leaks."]


def test_a_key_with_a_newline_works_and_a_mangled_one_is_not_echoed(sidecar, caller):
    assert Client(sidecar.url, f"{sidecar.key}\n").inspect(caller).episodes == []
    with pytest.raises(EarmarkError, match="Copy it again") as refused:
        Client(sidecar.url, "s\u00e9cret").inspect(caller)
    assert "cret" not in str(refused.value)


async def test_a_bad_key_is_raised_and_not_retried(sidecar):
    with pytest.raises(EarmarkError, match="Bearer") as refused:
        await AsyncClient(sidecar.url, "wrong").live(caller="ada").open(60)
    assert refused.value.status == 401


async def test_shadow_mode_records_primers_and_shows_the_agent_none(sidecar, client, caller):
    client.remember(caller, said(BOILER), wait=True)
    call = await sidecar.async_client().live(caller=caller, shadow=True).open(60)
    call.transcript("caller", ASKED)
    assert (call.opening_primer, await call.get_primer(ASKED)) == ("", "")
    async with await sidecar.async_client().follow(call.call_id, deadline_s=60).open(60) as follower:
        assert (follower.opening_primer, await follower.get_primer(ASKED)) == ("", "")
    await call.end(timeout_s=60)
    shadowed = client.inspect(caller).calls[-1]
    assert shadowed.shadow
    assert shadowed.turns[0].recalled


def test_the_blocking_client_runs_a_whole_call(client, caller):
    client.remember(caller, said(BOILER))
    with client.live(caller=caller, deadline_s=60) as call:
        assert "Thornycroft" in next(call.events()).primer
        call.pause()
        call.transcript("caller", "Said on hold.")
        call.resume()
        assert "Thornycroft" in call.get_primer(ASKED)
        call.transcript("caller", ASKED)
        assert call.end(wait=True)
        assert [event.type for event in call.events()][-2:] == ["turn", "closed"]
    assert stored_texts(client, caller) == [BOILER, ASKED]


def test_a_verb_says_when_no_sidecar_answers():
    with pytest.raises(EarmarkError, match="earmark serve"):
        Client(f"http://127.0.0.1:{free_port()}", "key").inspect("ada")


def test_the_resend_buffer_is_bounded_and_keeps_the_newest():
    buffer = ResendBuffer(live.AudioFormat(sample_rate=8000))
    buffer.add(live.Identify(caller="ada"))
    for second in range(3000):
        buffer.add_audio(bytes(16_000), connected=False)
        buffer.add(live.Transcript(speaker="caller", text=f"turn {second}", final=True, id=str(second)))
    assert buffer.overflowed
    offset_ms, frames = buffer.rewind(), list(iter(buffer.take, None))
    audio_s, texts = sum(isinstance(f, bytes) for f in frames), [f for f in frames if isinstance(f, str)]
    assert MOST_AUDIO_S <= audio_s <= MOST_AUDIO_S + 1
    assert offset_ms == (3000 - audio_s) * 1000
    assert (len(texts), "identify" in texts[0], "turn 2999" in texts[-1]) == (MOST_EVENTS, True, True)


def test_waiting_audio_goes_out_as_one_frame_but_never_past_an_event_and_can_be_sent_again():
    buffer = ResendBuffer(live.AudioFormat(sample_rate=8000))
    said = live.Transcript(speaker="caller", text=BOILER, final=True, id="1")
    buffer.add_audio(b"ab", True)
    buffer.add_audio(b"cd", True)
    buffer.add(said)
    buffer.add_audio(b"ef", True)
    for _ in range(2):
        assert list(iter(buffer.take, None)) == [b"abcd", said.model_dump_json(exclude_none=True), b"ef"]
        assert (buffer.unsent_audio_s, buffer.rewind()) == (0, 0)


def test_the_client_loads_no_model_runtime():
    program = "import sys, earmark; earmark.Client(); earmark.AsyncClient(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "earmark.client.clients" in loaded
    assert {"numpy", "onnxruntime", "ctranslate2", "sqlalchemy", "qdrant_edge"}.isdisjoint(loaded)
