"""Warm start, import time, and resident memory through one call, its fusion and a thorough recall.

python -m evals capacity.footprint
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from earmark import Client
from earmark.cli.calls.playback import DEMO
from earmark.cli.calls.recording import Recording

RUNS = 3


@contextmanager
def serving(folder: str) -> Iterator[psutil.Process]:
    command = [sys.executable, "-m", "earmark", "serve", "--data-dir", f"{folder}/data", "--port", "0"]
    settings = {"EARMARK_LOG_LEVEL": "info", "EARMARK_KEY_DIR": f"{folder}/keys"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | settings) as server:
        try:
            assert server.stderr
            if not any("Ready on" in line for line in server.stderr):
                raise SystemExit("The sidecar did not start.")
            yield psutil.Process(server.pid)
        finally:
            server.terminate()


def seconds_to_run(program: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", program], check=True)
    return time.perf_counter() - began


def resident_mb(server: psutil.Process) -> str:
    """A page that several of its processes share counts once."""
    own, children = server.memory_full_info().pss, sum(c.memory_full_info().pss for c in server.children(True))
    status = Path(f"/proc/{server.pid}/status").read_text()
    peak_kb = int(status.partition("VmHWM:")[2].split()[0])
    return f"{(own + children) / 2**20:.0f} MB (server {own / 2**20:.0f}, at its peak {peak_kb / 1024:.0f})"


def main() -> None:
    with TemporaryDirectory() as folder:
        with serving(folder) as server, Client(data_dir=f"{folder}/data") as client:
            recording = Recording(DEMO / "synthetic-call-1.ogg")
            with client.live(
                caller="measured", audio={"encoding": "pcm_s16le", "sample_rate": recording.sample_rate}
            ) as call:
                for chunk in recording.chunks():
                    call.send_audio(chunk)
                    time.sleep(len(chunk) / 2 / recording.sample_rate)
                print("resident, in a call:", resident_mb(server))
                call.end(wait=True)
            print("with the after-call process:", resident_mb(server))
            client.recall("measured", "Which pharmacy?", thorough=True)
            print("with the reranker too:", resident_mb(server))
        starts = []
        for _ in range(RUNS):
            began = time.perf_counter()
            with serving(folder):
                starts.append(time.perf_counter() - began)
    print(f"warm start: {statistics.median(starts):.1f} s (slowest of {RUNS}: {max(starts):.1f})")
    programs = ("pass", "import earmark", "from earmark import AsyncClient")
    bare, *others = (statistics.median(seconds_to_run(program) for _ in range(7)) for program in programs)
    for program, seconds in zip(programs[1:], others, strict=True):
        print(f"{program}: {(seconds - bare) * 1000:.0f} ms more than a bare Python ({bare * 1000:.0f} ms)")


if __name__ == "__main__":
    main()
