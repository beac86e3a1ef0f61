"""Starting, stopping and crashing."""

import shutil
import signal
import socket
import subprocess

import psutil
import pytest

from support.sidecar import EARMARK, SidecarProcess, clean_environment
from support.socket_call import live_call, open_socket, pcm_format, said, stored_texts
from support.speech import clip
from support.waiting import count, wait_until

BOILER = "My boiler is a Thornycroft."
BY_MEANING = "Something is wrong with the water heater."


def serve(*arguments, **variables):
    command = [*EARMARK, "serve", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=clean_environment(**variables), timeout=120)


def test_sigterm_finishes_the_open_turn_and_audio_calls_are_limited(tmp_path):
    one_call = {"EARMARK_LIMITS__AUDIO_CALLS_PER_LANE": "1", "EARMARK_SPEECH__LANES": "1"}
    with SidecarProcess(tmp_path, speech=True, EARMARK_WORKERS="2", **one_call) as sidecar:
        with live_call(sidecar, caller="ada", audio=pcm_format(16000)) as call:
            with open_socket(sidecar) as second:
                second.send("start", caller="bo", audio=pcm_format(16000))
                assert "limits.audio_calls_per_lane" in second.next("error", code="too_many_calls")["message"]
            call.send_audio(clip("pharmacy", 16000), chunk_bytes=10**6)
            call.next("stage", stage="listening")
            sidecar.send_signal(signal.SIGTERM)
            assert call.next("closed")["reason"] == "shutdown"
        assert sidecar.process.wait(60) == 0
        assert "Traceback" not in sidecar.log.read_text()
    with SidecarProcess(tmp_path) as again:
        assert stored_texts(again.client(), "ada") == [call.of("turn")[0]["text"]]
        assert "library" in stored_texts(again.client(), "ada")[0]


def test_clients_that_stop_reading_or_sending_do_not_hold_up_a_shutdown(tmp_path):
    with (
        SidecarProcess(tmp_path) as sidecar,
        socket.create_connection(("127.0.0.1", sidecar.port)) as unfinished,
        live_call(sidecar, caller="ada", call_id="call") as call,
        open_socket(sidecar, "follow", max_queue=1, close_timeout=0) as deaf,
    ):
        head = f"POST /v1/recall HTTP/1.1\r\nAuthorization: Bearer {sidecar.key}\r\nContent-Length: 9\r\n\r\n"
        unfinished.sendall(head.encode())
        deaf.send("follow", call_id="call")
        deaf.next("ready")
        for _ in range(1000):  # 20 MB, which is more than the kernel will hold for it
            call.send("transcript", speaker="caller", text="la " * 6600, final=False)
        call.say(BOILER)
        sidecar.send_signal(signal.SIGTERM)
        assert sidecar.process.wait(60) == 0
        assert "ERROR" not in sidecar.log.read_text()  # as there is when the grace period runs out
        assert count(sidecar, "records WHERE kind = 'turn'") == 1


def test_after_a_kill_the_acknowledged_turn_is_there_and_its_fusion_resumes(tmp_path):
    with SidecarProcess(tmp_path) as sidecar:
        with live_call(sidecar, caller="ada") as call:
            call.say(BOILER)
            sidecar.kill()
        assert count(sidecar, "calls WHERE fusion_due") == 1
        sidecar.start()
        wait_until(lambda: count(sidecar, "calls WHERE fusion_due") + count(sidecar, "outbox") == 0)
        assert "Thornycroft" in sidecar.client().recall("ada", BY_MEANING).memories[0].text


def test_a_dead_worker_is_replaced_and_no_worker_outlives_the_server(tmp_path):
    with SidecarProcess(tmp_path) as sidecar:
        server = psutil.Process(sidecar.process.pid)
        sidecar.client().remember("ada", said("I keep bees."), wait=True)
        next(child for child in server.children() if "spawn_main" in " ".join(child.cmdline())).kill()
        sidecar.client().remember("ada", said(BOILER), wait=True)
        assert count(sidecar, "records WHERE NOT fused") == 0
        children = server.children()
        server.kill()
        wait_until(lambda: not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children))


@pytest.mark.parametrize("damage", ["deleted", "corrupt"])
def test_a_lost_index_is_rebuilt_from_the_ledger(tmp_path, damage):
    with SidecarProcess(tmp_path) as sidecar:
        sidecar.client().remember("ada", said(BOILER), wait=True)
        sidecar.kill()
        if damage == "deleted":
            shutil.rmtree(sidecar.data_dir / "index")
        for path in (sidecar.data_dir / "index").rglob("*.json"):
            path.write_text("{")
        sidecar.start()
        assert "Thornycroft" in sidecar.client().recall("ada", BY_MEANING).memories[0].text


def test_a_second_server_on_the_folder_or_the_port_says_so_in_one_line(sidecar, tmp_path):
    same_folder = serve("--data-dir", sidecar.data_dir, "--port", 0)
    assert same_folder.returncode == 1
    assert same_folder.stderr.splitlines() == [
        f"earmark: Another Earmark process is using {sidecar.data_dir}. Stop it, or choose another --data-dir."
    ]
    assert f"Cannot listen on 127.0.0.1:{sidecar.port}" in serve("--data-dir", tmp_path, "--port", sidecar.port).stderr


def test_a_wrong_or_missing_master_key_is_a_refusal_and_never_an_empty_store(tmp_path):
    with SidecarProcess(tmp_path, EARMARK_MASTER_KEY="ab" * 32) as sidecar:
        sidecar.client().remember("ada", said(BOILER))
        sidecar.kill()
        folder = ("--data-dir", sidecar.data_dir, "--port", 0)
        assert "does not open this ledger" in serve(*folder, EARMARK_MASTER_KEY="cd" * 32).stderr
        assert "no master.key" in serve(*folder).stderr
        sidecar.start()
        assert stored_texts(sidecar.client(), "ada") == [BOILER]
