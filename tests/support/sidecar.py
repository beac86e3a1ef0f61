"""A real `earmark serve` in a process of its own."""

import os
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress

import httpx
import psutil

from earmark import AsyncClient, Client

KEY = "a-key-for-tests"
SPEECH_MODEL = "openai/whisper-base"  # named, since the default depends on what the hub serves
WORKERS = os.environ.get("EARMARK_TEST_WORKERS", "1")  # where a test does not say. Workers take longer to start
EARMARK = [sys.executable, "-m", "earmark"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def clean_environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("EARMARK_", "ORT_"))}
    return inherited | {"EARMARK_SPEECH__MODEL": SPEECH_MODEL} | variables


class SidecarProcess:
    """It keeps its port and its data folder when started again. `variables` are added to its environment."""

    def __init__(self, folder, *, speech=False, command=EARMARK, **variables):
        self.data_dir = folder / "data"
        self.key_dir = folder / "keys"
        self.log = folder / "log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.key = KEY
        self.command = command
        # On a busy machine, two threads spend their time waiting for each other, and a measured limit would vary.
        variables.setdefault("EARMARK_SPEECH__THREADS", "1")
        variables.setdefault("EARMARK_LIMITS__AUDIO_CALLS_PER_LANE", "6")
        variables.setdefault("EARMARK_WORKERS", WORKERS)
        variables.setdefault("EARMARK_KEY_DIR", str(self.key_dir))
        self.environment = clean_environment(EARMARK_API_KEY=KEY, EARMARK_SPEECH__ENABLED=str(speech), **variables)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        arguments = ["serve", "--data-dir", self.data_dir, "--port", str(self.port)]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command, *arguments], env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        self.wait_until_ready()

    def wait_until_ready(self):
        with httpx.Client(trust_env=False) as http:
            while self.process.poll() is None:
                try:
                    if http.get(f"{self.url}/healthz").status_code == 200:
                        return
                except httpx.TransportError:
                    pass
                time.sleep(0.1)
        raise RuntimeError(f"the sidecar did not start:\n{self.log.read_text()}")

    def after_call_process(self):
        """None until it is first needed."""
        return next(iter(self._children("spawn_main")), None)

    def workers(self):
        return [worker for nursery in self._children("nursery") for worker in nursery.children()]

    def _children(self, named):
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):  # it has just died
                found += [child] * (named in " ".join(child.cmdline()))
        return found

    def send_signal(self, number):
        os.killpg(self.process.pid, number)

    def kill(self):
        if self.process.poll() is None:
            self.send_signal(signal.SIGKILL)
            self.process.wait()

    def client(self):
        return Client(self.url, KEY)

    def async_client(self):
        return AsyncClient(self.url, KEY)

    def host_environment(self):
        """For a host's program, which finds this sidecar and the `earmark` command."""
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        return clean_environment(EARMARK_URL=self.url, EARMARK_API_KEY=KEY, PATH=path)
