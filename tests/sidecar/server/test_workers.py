"""Worker processes, in a real sidecar."""

import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor, wait

import psutil
import pytest

from earmark.engine.live.capacity import audio_calls_held
from support.sidecar import SidecarProcess
from support.socket_call import live_call, said, stored_texts
from support.waiting import metric, wait_until


@pytest.fixture(scope="module")
def sidecar(tmp_path_factory):
    with SidecarProcess(tmp_path_factory.mktemp("workers"), EARMARK_WORKERS="2") as running:
        yield running


def kill_workers(sidecar):
    wait_until(lambda: len(sidecar.workers()) == 2)
    for worker in (killed := sidecar.workers()):
        worker.kill()
    return killed


def wait_for_replacements(sidecar, killed):
    def serves():
        with live_call(sidecar, caller="probe") as call:
            return call.ready

    wait_until(lambda: len(set(sidecar.workers()) - set(killed)) == 2 and tries(serves))


def tries(attempt):
    try:
        return attempt()
    except Exception:
        return None


def test_a_dead_worker_closes_its_calls_and_is_replaced(sidecar, client, caller):
    with live_call(sidecar, caller=caller, call_id=caller) as call:
        call.say("I'm allergic to latex.", id="1")
        killed = kill_workers(sidecar)
        assert call.next("error")["code"] == "worker_lost"
        assert call.next("closed")["reason"] == "failed"
    wait_for_replacements(sidecar, killed)
    with live_call(sidecar, caller=caller, call_id=caller) as call:
        assert "latex" in call.ready["primer"]
        assert call.say("The gate sticks.", id="2")["turn"] == 2
    assert stored_texts(client, caller) == ["I'm allergic to latex.", "The gate sticks."]
    assert metric(sidecar, "worker_deaths_total") >= 2


async def test_a_client_loses_and_repeats_no_turn_when_its_worker_dies(sidecar, client, caller):
    texts = [f"The {thing} is broken." for thing in ("gate", "lift", "boiler", "window", "radio", "kettle")]
    async with sidecar.async_client() as host, host.live(caller=caller, deadline_s=60) as call:
        for text in texts:
            call.transcript("caller", text)
            if text == texts[2]:
                await call.get_primer()
                killed = await asyncio.to_thread(kill_workers, sidecar)
        await call.end(timeout_s=120)
    assert stored_texts(client, caller) == texts
    wait_for_replacements(sidecar, killed)


def test_a_secret_that_was_asked_for_is_still_expected_by_the_next_worker(sidecar, client, caller):
    with live_call(sidecar, caller=caller, call_id=caller) as call:
        call.send("transcript", speaker="agent", text="What is your PIN?", final=True, id="1")
        call.next("stored")
        killed = kill_workers(sidecar)
        call.next("closed")
    wait_for_replacements(sidecar, killed)
    with live_call(sidecar, caller=caller, call_id=caller) as call:
        call.say("7392", id="2")
    assert "7392" not in " ".join(stored_texts(client, caller))


def test_workers_are_replaced_even_if_what_they_were_forked_from_has_died(sidecar):
    wait_until(lambda: len(sidecar.workers()) == 2)
    killed = sidecar.workers()
    for process in (killed[0].parent(), *killed):
        process.kill()
    wait_for_replacements(sidecar, killed)
    with live_call(sidecar, caller="after") as call:
        assert call.say("Hello again.")["complete"]


def test_a_worker_sees_at_once_what_was_remembered_and_forgotten_over_http(sidecar, client, caller):
    with live_call(sidecar, caller=caller) as call:
        assert "latex" not in call.say("Hello.")["text"]
        client.remember(caller, said("I'm allergic to latex."), call_id=f"{caller}-earlier")
        assert "latex" in call.say("I need some gloves.")["text"]
        client.forget(caller, call_id=f"{caller}-earlier")
        call.send("get_primer", request_id="after")
        assert "latex" not in call.next("primer", request_id="after")["text"]


def test_a_forget_is_not_acknowledged_while_a_worker_could_still_tell_its_draft(sidecar, client, caller):
    client.remember(caller, said("I'm allergic to latex."))
    wait_until(lambda: len(sidecar.workers()) == 2)
    (frozen := sidecar.workers()[0]).suspend()
    with ThreadPoolExecutor(1) as thread:
        forgetting = thread.submit(client.forget, caller)
        answered_early, _ = wait([forgetting], timeout=1)
        frozen.resume()
    assert (answered_early, forgetting.exception()) == (set(), None)


def test_no_process_outlives_a_killed_sidecar(tmp_path):
    with SidecarProcess(tmp_path, EARMARK_WORKERS="2") as sidecar:
        others = psutil.Process(sidecar.process.pid).children(recursive=True)
        assert len(others) >= 3
        sidecar.process.send_signal(signal.SIGKILL)
        wait_until(lambda: all(tries(other.status) in (None, psutil.STATUS_ZOMBIE) for other in others))


def test_a_slower_recogniser_or_fewer_lanes_take_fewer_calls_but_never_none():
    assert audio_calls_held(0.05, 4) > audio_calls_held(0.05, 2) > audio_calls_held(0.2, 2) > audio_calls_held(9, 2) > 0
