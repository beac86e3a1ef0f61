"""Raw audio is never written, and nothing that is written can be read."""

import re
import shutil
import signal
import sqlite3
from contextlib import closing

import numpy as np
import psutil
import pytest

from support.sidecar import EARMARK, SidecarProcess
from support.socket_call import live_call, pcm_format
from support.speech import FIRST_CALL, pcm

RATE = 16000  # no resampling, so that a copy made at any stage holds these very samples
OPENED_FOR_WRITING = re.compile(r'"([^"]+)", O_(?:WRONLY|RDWR)')
MEMORY_ONLY = re.compile(r"/dev/null|/dev/shm/sem\.|/dev/tty|/proc/")
OWN_FILES = re.compile(r"ledger\.db(-wal|-shm|-journal)?|index/.*|lock|(format|keys\.path|server\.url)\.new")
KEY_FILES = re.compile(r".*/keys/[0-9a-f]{16}/(master\.key|made-for\.txt)\.new")


def audio_fingerprints(audio):
    loud = [audio[at : at + 24] for at in range(0, len(audio) - 24, 1000) if np.abs(audio[at : at + 24]).min() > 200]
    assert len(loud) > 10
    forms = ((run, (run / 32768).astype(np.float32), run / 32768) for run in loud)
    return re.compile(b"|".join(re.escape(form.tobytes()) for run in forms for form in run))


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace, which also sees what native code opens")
def test_no_audio_or_word_reaches_any_file_opened_for_writing(tmp_path):
    trace, audio = tmp_path / "trace", pcm(FIRST_CALL, RATE)
    watch = ["--follow-forks", "--seccomp-bpf", "--trace=open,openat,openat2,creat,connect"]
    strace = ["strace", *watch, f"--output={trace}", *EARMARK]
    variables = {"EARMARK_LOG_LEVEL": "debug", "PYTHONDONTWRITEBYTECODE": "1"}
    with SidecarProcess(tmp_path, speech=True, command=strace, **variables) as sidecar:
        with live_call(sidecar, caller="maren-ostrava", phone="+12025550143", audio=pcm_format(RATE)) as call:
            call.send_audio(audio)
            call.end(wait=True)
        psutil.Process(sidecar.process.pid).children()[0].send_signal(signal.SIGTERM)
        sidecar.process.wait(60)
    assert "penicillin" in " ".join(turn["text"] for turn in call.of("turn"))

    opened = {path for path in OPENED_FOR_WRITING.findall(trace.read_text()) if not MEMORY_ONLY.match(path)}
    assert str(sidecar.data_dir / "ledger.db-wal") in opened
    # So no temporary file came and went, here or anywhere else.
    opened = {path for path in opened if not KEY_FILES.fullmatch(path)}
    assert [path for path in opened if not OWN_FILES.fullmatch(path.removeprefix(f"{sidecar.data_dir}/"))] == []

    assert "AF_INET" not in trace.read_text()  # and it connects to nothing

    fingerprints = audio_fingerprints(audio)
    assert fingerprints.search(audio.tobytes())
    for path in [sidecar.log, *(path for path in sidecar.data_dir.rglob("*") if path.is_file())]:
        content = re.sub(b"\0{64,}", b"\0", path.read_bytes())  # Qdrant's files are mostly holes
        assert not fingerprints.search(content), path
        assert not re.search(b"penicillin|maren-ostrava|2025550143", content.lower()), path

    # Sealed audio would not match, but it would be large.
    with closing(sqlite3.connect(sidecar.data_dir / "ledger.db")) as ledger:
        (largest,) = ledger.execute(
            "SELECT max(length(sealed) + coalesce(length(sealed_vectors), 0)) FROM records"
        ).fetchone()
    assert largest < RATE * 2 * 0.2
