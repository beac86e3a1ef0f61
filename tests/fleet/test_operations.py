"""Overload, metrics, logs, draining and slow clients, on one sidecar."""

import asyncio
import json
import logging
import select
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from fastapi import FastAPI
from prometheus_client.parser import text_string_to_metric_families

from earmark import EarmarkError
from earmark.engine.live.capacity import Capacity
from earmark.engine.resources import speech_scheduler
from earmark.engine.resources.speech_scheduler import SpeechScheduler
from earmark.logs import CallerFreeFormatter
from earmark.server.routes import probe_routes
from earmark.settings import Limits
from earmark.wire import live
from earmark_models.sound.speech import Transcript, Utterance
from support.postgres import eventually
from support.sidecar import SidecarProcess
from support.socket_call import live_call, open_socket, pcm_format, stored_texts
from support.speech import clip


def probe(sidecar, path):
    return httpx.get(f"{sidecar.url}/{path}", trust_env=False, timeout=60)


async def test_a_backlog_holds_after_call_work_and_then_new_audio_calls_but_no_turn(monkeypatch):
    monkeypatch.setattr(speech_scheduler, "BACKLOG_OVER_S", 3600)
    release, heard = threading.Event(), []
    speech = SpeechScheduler(SimpleNamespace(transcribe=lambda *_: release.wait() and Transcript("words")), lanes=1)
    capacity = Capacity(Limits(backlog_s=0.2), speech, 6)
    audio = live.Start(caller="ada", audio=pcm_format(8000))
    speech.calls = 3
    capacity.check_room(audio, 3, reopening=False)
    for _ in range(3):
        speech.submit(Utterance(np.zeros(1), "en"), "final", heard.append)
    try:
        await asyncio.sleep(0.25)
        after_call = asyncio.create_task(speech.caught_up())
        with pytest.raises(EarmarkError, match=r"s behind, which is over limits\.backlog_s") as refused:
            capacity.check_room(audio, 3, reopening=False)
        assert (refused.value.code, refused.value.status) == ("overloaded", 503)
        capacity.check_room(audio, 3, reopening=True)
        capacity.check_room(audio.model_copy(update={"transcripts": "host"}), 3, reopening=False)
    finally:
        release.set()
    while not speech.idle:
        await asyncio.sleep(0.01)
    assert len(heard) == 3
    assert not after_call.done()  # one quiet moment is not the end of it
    speech.calls = 0
    await after_call
    capacity.check_room(audio, 0, reopening=False)
    speech.close()


def test_metrics_count_a_spoken_turn_and_name_nobody(sidecar, caller):
    def read():
        text = probe(sidecar, "metrics").text
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return text, {
            (sample.name.removeprefix("earmark_"), *sample.labels.values()): sample.value for sample in samples
        }

    _, before = read()
    with live_call(sidecar, caller=caller, call_id=caller, audio=pcm_format(16000)) as call:
        call.send_audio(np.concatenate([clip("pharmacy", 16000), np.zeros(32000, np.int16)]))
        call.next("turn")
        text, during = read()
        call.end()
    for rising in (
        ("turns_total",),
        ("primer_seconds_count",),
        ("stage_seconds_count", "speech_tail"),
        ("work_seconds_count", "speech"),
        ("wait_seconds_count", "write"),
        ("happenings_total", "call_started"),
    ):
        assert during[rising] > before.get(rising, 0), rising
    assert during["calls", "sidecar"] >= 1
    assert during["event_loop_lag_seconds_count",] > 0
    eventually(lambda: ("queue_depth", "unfused_calls") in read()[1])
    assert ("shed_total", "call") in before
    assert caller not in text
    assert "default" not in text


async def test_metrics_are_given_while_the_ledger_does_not_answer(monkeypatch):
    monkeypatch.setattr(probe_routes, "LEDGER_S", 0)
    threads = SimpleNamespace(bulk=lambda _: asyncio.Future())
    store, workers = SimpleNamespace(queue_depths=None), SimpleNamespace(samples=asyncio.Future)
    engine = SimpleNamespace(speech=None, threads=threads, store=store, workers=workers)
    app = FastAPI()
    app.include_router(probe_routes.probes(lambda: engine))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        assert "earmark_turns_total" in (await http.get("http://sidecar/metrics")).text


@pytest.mark.parametrize("as_json", [False, True])
def test_the_log_keeps_where_an_error_was_raised_and_not_what_it_says(as_json):
    words = " ".join(["my", "pin", "is", "4821"])
    try:
        try:
            {}[words]
        except KeyError as error:
            raise EarmarkError("internal", "The remedy.") from error
    except EarmarkError as error:
        failure = (type(error), error, error.__traceback__)
    ours = logging.LogRecord("earmark.engine", logging.ERROR, "", 0, "Call %s failed.", ("7",), failure)
    theirs = logging.LogRecord("asyncio", logging.ERROR, "", 0, f"Exception in callback feed({words!r})", (), None)
    lines = [CallerFreeFormatter(as_json=as_json).format(record) for record in (ours, theirs)]
    assert words not in str(lines)
    assert all(part in lines[0] for part in ("Call 7 failed.", "KeyError", "The remedy.", "test_operations.py"))
    assert "Exception in callback feed" in lines[1]
    if as_json:
        assert json.loads(lines[0])["error"] == "EarmarkError"


def test_slow_heads_are_cut_off_and_a_draining_sidecar_lets_its_calls_finish(tmp_path):
    def drip_until_cut_off(first, drip):
        with socket.create_connection(("127.0.0.1", sidecar.port)) as line, suppress(ConnectionError):
            line.sendall(first)
            eventually(lambda: line.sendall(drip) or (select.select([line], [], [], 0)[0] and not line.recv(999)))

    # The honest requests here have body_s to arrive in too, however busy the machine is.
    settings = {"EARMARK_LIMITS__DRAIN_S": "600", "EARMARK_LIMITS__BODY_S": "5", "EARMARK_LOG_FORMAT": "json"}
    with SidecarProcess(tmp_path, **settings) as sidecar:
        with live_call(sidecar, caller="ada") as call:
            whole = b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"
            with ThreadPoolExecutor(3) as threads:
                list(threads.map(drip_until_cut_off, (b"", whole[:-2] + b"X: ", whole), (b"", b"x", b"\r\n")))
            with socket.create_connection(("127.0.0.1", sidecar.port)) as line:
                line.sendall(whole[:-2] + b"X: " + b"x" * 2**16)
                assert line.recv(12) == b"HTTP/1.1 400"

            sidecar.send_signal(signal.SIGTERM)
            eventually(lambda: probe(sidecar, "healthz").status_code == 503)
            with open_socket(sidecar) as late:
                late.send("start", caller="bo")
                late.next("error", code="shutting_down")
            call.say("I keep bees.")
            assert stored_texts(sidecar.client(), "ada") == ["I keep bees."]
            call.send("end")
            call.next("closed", reason="ended")
        assert sidecar.process.wait(60) == 0
    assert any("Ready on" in json.loads(line)["message"] for line in sidecar.log.read_text().splitlines())
