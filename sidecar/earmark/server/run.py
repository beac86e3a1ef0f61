"""Starting and stopping: the folder's lock, the port, the models, and a shutdown that finishes the open turns."""

import asyncio
import gc
import logging
import socket
import sys
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from types import FrameType
from typing import cast

import uvicorn
import uvloop
from starlette.types import ASGIApp

from earmark.engine.engine import Engine
from earmark.engine.loading import load, worker_count
from earmark.engine.resources import metrics
from earmark.engine.resources.peers import out_of_touch
from earmark.engine.resources.threads import SWITCH_EVERY_S
from earmark.engine.workers.nursery import Nursery
from earmark.errors import EarmarkError
from earmark.server.app import create_app
from earmark.server.heads import BoundedHeads
from earmark.server.stragglers import cut_off_stragglers
from earmark.settings import Settings
from earmark.store.disk.folder import DataFolder

log = logging.getLogger(__name__)
GRACE_S = 20
LOOPBACK_FOR_ANY = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Sidecar(uvicorn.Server):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._engine: Engine | None = None
        self._chores: list[asyncio.Task[None]] = []
        self.ready: Future[str] = Future()  # its URL
        config = uvicorn.Config(
            create_app(self._serving, settings.limits),
            http=BoundedHeads.within(settings.limits.body_s),
            ws="websockets-sansio",
            ws_max_size=settings.limits.body_mb * 2**20,
            ws_per_message_deflate=False,
            ws_ping_timeout=None,  # a pong can wait minutes behind audio that came faster than real time
            lifespan="off",
            log_config=None,
            log_level="warning",  # below this it logs frames, and so callers' words
            access_log=False,
            timeout_graceful_shutdown=GRACE_S,
        )
        if settings.tracing.url:
            from earmark.server.tracing import Tracing, tracer_for

            config.app = Tracing(cast(ASGIApp, config.app), tracer_for(settings.tracing.url))
        super().__init__(config)

    def run_until_stopped(self) -> None:
        with (
            closing(DataFolder(self._settings.data_dir, self._settings.key_dir)) as folder,
            self._listen() as listening,
        ):
            uvloop.run(self._run(folder, listening))

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, this does not raise the signal again, so a clean stop exits with 0."""
        self.force_exit = self.should_exit
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if engine := self._engine:
            await engine.calls.refuse_new_calls()
            drained_by = time.monotonic() + self._settings.limits.drain_s
            while engine.calls.rows() and time.monotonic() < drained_by and not self.force_exit:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            self._engine = None
            await engine.calls.end_all()
            await asyncio.sleep(0.05)  # for their last events to go out
        self._chores.append(asyncio.create_task(cut_off_stragglers(self.server_state.connections)))
        await super().shutdown(sockets)

    def _serving(self) -> Engine | None:
        if self._engine and not self._engine.peers.in_touch:
            raise out_of_touch()
        return self._engine

    def _listen(self) -> socket.socket:
        host, port = self._settings.host, self._settings.port
        try:
            return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            message = f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
            raise EarmarkError("cannot_listen", message) from None

    async def _run(self, folder: DataFolder, listening: socket.socket) -> None:
        host, port = listening.getsockname()[:2]
        url = _url(LOOPBACK_FOR_ANY.get(host, host), port)
        folder.announce(url)
        serving = asyncio.create_task(self.serve([listening]))
        self._chores.append(asyncio.create_task(metrics.watch_loop_lag()))
        engine, nursery = None, Nursery(self._settings) if worker_count(self._settings) > 1 else None
        try:
            if nursery:
                nursery.start()  # it loads its models while this process does
            engine = Engine(self._settings, await asyncio.to_thread(load, self._settings, folder), nursery)
            await engine.workers.start()
            await self._join_fleet(engine, _url(socket.gethostname() if host in LOOPBACK_FOR_ANY else host, port))
            sys.setswitchinterval(SWITCH_EVERY_S)
            gc.freeze()  # or each full collection would stall a turn to walk through the libraries' objects
            self._engine = None if self.should_exit else engine
            log.info(
                "Ready on %s, with data in %s", url, "PostgreSQL" if self._settings.fleet.postgres_url else folder.path
            )
            self.ready.set_result(url)
            with engine.activity.watched_by(lambda happening: metrics.HAPPENINGS.labels(happening.kind).inc()):
                await serving
        finally:
            self.should_exit = True
            await serving
            for chore in self._chores:
                chore.cancel()
            if engine:
                await engine.close()
            if nursery:
                nursery.close()

    async def _join_fleet(self, engine: Engine, listening_at: str) -> None:
        if membership := engine.store.membership:
            if (unused := engine.store.folder.ledger).exists():
                log.warning("The fleet does not use %s. Move it with `earmark move-to-fleet`, or delete it.", unused)
            heartbeat = engine.heartbeat(membership, str(self._settings.fleet.own_url or listening_at).rstrip("/"))
            await heartbeat.beat()
            self._chores.append(asyncio.create_task(heartbeat.keep_up()))


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def running_here(settings: Settings) -> Iterator[str]:
    """A sidecar on a thread of this process, for as long as the block lasts. Gives its URL."""
    fleet = settings.fleet.model_copy(update={"own_url": None})
    sidecar = Sidecar(settings.model_copy(update={"host": "127.0.0.1", "port": 0, "fleet": fleet, "workers": 1}))
    with ThreadPoolExecutor(1, "earmark-sidecar") as thread:
        running = thread.submit(sidecar.run_until_stopped)
        try:
            wait([running, sidecar.ready], return_when=FIRST_COMPLETED)  # type: ignore[arg-type]
            if running.done():
                running.result()
            yield sidecar.ready.result()
        finally:
            sidecar.should_exit = True
