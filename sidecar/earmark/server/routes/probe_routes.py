"""`GET /healthz` and `GET /metrics`, which need no key."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from earmark.engine.engine import Engine
from earmark.engine.resources import metrics
from earmark.errors import EarmarkError

LEDGER_S = 3  # well within Prometheus's usual patience of ten


def probes(engine: Callable[[], Engine | None]) -> APIRouter:
    router = APIRouter()

    @router.get("/healthz")
    async def healthz() -> dict[str, str]:
        """200 while the sidecar takes new calls, and otherwise 503 with the reason. It needs no key."""
        running = engine()
        if running is None:
            raise EarmarkError("not_ready", "The sidecar is starting or stopping.", 503)
        running.calls.check_open()
        return {"status": "ok"}

    @router.get("/metrics", response_class=Response)
    async def prometheus() -> Response:
        """For Prometheus. It needs no key, and names no tenant, caller or call."""
        of_workers = []
        with suppress(EarmarkError, TimeoutError):  # the rest matter most when the ledger is away
            if running := engine():
                of_workers = await asyncio.wait_for(running.workers.samples(), LEDGER_S)
                await _read_levels(running)
        return Response(generate_latest(metrics.WithWorkers(of_workers)), media_type=CONTENT_TYPE_LATEST)

    return router


async def _read_levels(engine: Engine) -> None:
    if engine.speech:
        metrics.BACKLOG.set(engine.speech.backlog_s)
        metrics.DEPTH.labels("lane").set(engine.speech.waiting)
    counted = engine.threads.bulk(engine.store.queue_depths)  # a long count must not take a thread from recall
    for queue, depth in (await asyncio.wait_for(counted, LEDGER_S)).items():
        metrics.DEPTH.labels(queue).set(depth)
