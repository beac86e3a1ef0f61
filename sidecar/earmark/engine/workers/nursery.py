"""The process that workers are forked from. It loads the text models once, so that they all share one copy.

It never starts a thread or opens the ledger, since neither outlives a fork.
"""

import gc
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys

import uvloop

from earmark.engine.resources.policies import Policies
from earmark.engine.resources.text_models import load_embedder
from earmark.engine.resources.threads import SWITCH_EVERY_S
from earmark.engine.resources.warm_up import warm_up
from earmark.engine.workers.worker import Models, work
from earmark.errors import EarmarkError
from earmark.logs import log_to_stderr
from earmark.settings import Settings
from earmark_models.cache import ModelUnavailableError
from earmark_models.sound.voice_activity import Silero

log = logging.getLogger("earmark.worker")


class Nursery:
    """The sidecar's hold on it. Started on first use, and again if it has died."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if self._process and self._process.poll() is None:
            return
        self.close()
        self._orders, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
            one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()], env=one_thread)
        assert self._process.stdin
        with self._process.stdin as settings:  # they hold keys, so they are not an argument
            pickle.dump(self._settings, settings)

    def new_worker(self) -> socket.socket:
        self.start()
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._orders, [b"w"], [theirs.fileno()])
        return ours

    def close(self) -> None:
        if self._process:
            self._orders.close()
            self._process.kill()
            self._process.wait()


def _fork_on_request(settings: Settings, orders: socket.socket) -> None:
    embedder = load_embedder(settings.embedding.model, settings.model_dir)
    models = Models(embedder, Policies(settings, embedder), Silero())
    warm_up(models.policies)
    sys.setswitchinterval(SWITCH_EVERY_S)
    gc.freeze()  # a collection would write to the shared pages, and so copy them
    while sockets := socket.recv_fds(orders, 1, 1)[1]:
        if os.fork() == 0:
            orders.close()
            _be_a_worker(settings, models, socket.socket(fileno=sockets[0]))
        os.close(sockets[0])


def _be_a_worker(settings: Settings, models: Models, connected: socket.socket) -> None:
    try:
        uvloop.new_event_loop().run_until_complete(work(settings, models, connected))
    except Exception:
        log.exception("A worker failed.")
    finally:
        os._exit(0)  # with nobody left to acknowledge a turn to, no thread is worth waiting for


def _main() -> None:
    # A signal for the whole process group is the sidecar's to handle: it still needs its workers to finish calls.
    for ignored in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD):
        signal.signal(ignored, signal.SIG_IGN)
    settings = pickle.load(sys.stdin.buffer)
    log_to_stderr(settings.log_level, settings.log_format)
    try:
        _fork_on_request(settings, socket.socket(fileno=int(sys.argv[1])))
    except (EarmarkError, ModelUnavailableError) as error:
        log.debug("No workers can be started.", exc_info=error)  # the sidecar meets the same cause, and tells it
    except Exception:
        log.exception("No workers can be started.")


if __name__ == "__main__":
    _main()
