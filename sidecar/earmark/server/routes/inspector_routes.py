"""The inspector's page, and its private routes. Those are under `/v1` to be behind the gate, and may change."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from pathlib import Path
from typing import TypeVar

from fastapi import APIRouter, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.types import Message

from earmark.engine.engine import Engine
from earmark.errors import EarmarkError
from earmark.inspector import history, shapes
from earmark.inspector.amendments import amend
from earmark.inspector.comparison import Compare, compare
from earmark.inspector.expiring import expiring
from earmark.inspector.overview import overview
from earmark.inspector.watching import watch
from earmark.server.parsing import BODY, parsed
from earmark.server.routes.live_routes import FROM_THE_INSPECTOR
from earmark.server.routes.routing import json_router, require_admin
from earmark.store.ledger.directory import find_callers
from earmark.wire.verbs import Recall

Asked = TypeVar("Asked", bound=BaseModel)
Events = AsyncGenerator[dict[str, object]]

FIRST_FRAME_S = 30
SUBPROTOCOL = "earmark"
PAGE = StaticFiles(directory=Path(__file__).parents[2] / "inspector/page", html=True)
PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # or an upgrade would leave a browser with some old modules and some new
}

router = APIRouter(include_in_schema=False)
private = json_router("/v1/inspector")


@router.get("/")
@router.get("/inspector")
async def to_the_page() -> Response:
    return RedirectResponse("inspector/")


@router.get("/inspector/{file:path}")
async def page(file: str, request: Request) -> Response:
    """It holds no data, so it needs no key."""
    response = await PAGE.get_response(file, request.scope)
    response.headers.update(PAGE_HEADERS)
    return response


@router.websocket("/inspector/socket/{route:path}")
async def through_the_gate(socket: WebSocket, route: str) -> None:
    """A browser can't set a socket's headers, so it offers the subprotocols `earmark` and its key in hex.

    The socket is handed back to the application as `/v1/ROUTE` with the usual header, and so meets every usual check.
    """
    key = b""
    with suppress(ValueError):
        _, written = socket.scope["subprotocols"]
        key = bytes.fromhex(written)

    async def send(message: Message) -> None:
        await socket.send({**message, "subprotocol": SUBPROTOCOL} if message["type"] == "websocket.accept" else message)

    inner = {"path": f"/v1/{route}", "headers": [(b"authorization", b"Bearer " + key)], "subprotocols": []}
    await socket.app({**socket.scope, **inner, FROM_THE_INSPECTOR: True}, socket.receive, send)


@private.post("/overview")
async def overview_of_tenant(body: shapes.Watch, request: Request) -> shapes.Overview:
    return await overview(request.state.engine, request.state.access, body.caller)


@private.post("/history")
async def past_primers(body: shapes.AskHistory, request: Request) -> shapes.History:
    engine: Engine = request.state.engine
    return await engine.threads.bulk(history.primed_calls, engine, request.state.access.tenant, body)


@private.post("/so-far")
async def call_so_far(body: shapes.AskSoFar, request: Request) -> shapes.Told:
    return await history.so_far(request.state.engine, request.state.access, body)


@private.post("/try")
async def try_query(body: Recall, request: Request) -> shapes.Tried:
    return await history.try_query(request.state.engine, request.state.access.tenant, body)


@private.post("/expiring")
async def expiring_turns(body: shapes.AskExpiring, request: Request) -> shapes.Expiring:
    engine: Engine = request.state.engine
    return await engine.threads.bulk(expiring, engine, require_admin(request, "run sleep").tenant, body.caller)


@private.post("/callers")
async def callers(body: shapes.FindCallers, request: Request) -> shapes.Callers:
    access, engine = require_admin(request, "list callers"), request.state.engine
    names, exact, more = await engine.threads.bulk(find_callers, engine.store, access.tenant, body.containing)
    return shapes.Callers(names=names, exact=exact, more=more)


@private.post("/amend")
async def amend_belief(body: shapes.Amend, request: Request) -> shapes.Amended:
    return await amend(request.state.engine, require_admin(request, "change a fact or a promise").tenant, body)


@private.websocket("/events")
async def events(socket: WebSocket) -> None:
    state = socket.state
    await _stream(socket, shapes.Watch, lambda asked: watch(state.engine, state.access, asked.caller))


@private.websocket("/compare")
async def comparison(socket: WebSocket) -> None:
    await _stream(socket, Compare, lambda asked: compare(socket.state.engine, socket.state.access, asked))


async def _stream(socket: WebSocket, shape: type[Asked], begin: Callable[[Asked], Events]) -> None:
    """One request, then its events, until they end or the other side leaves."""

    async def tell(asked: Asked) -> None:
        async with aclosing(begin(asked)) as coming:
            async for event in coming:
                await socket.send_json(event)

    async def answer(frame: Message) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # Starlette's two ways of saying that the page has gone
            try:
                await tell(await _read(socket, frame, shape))
            except EarmarkError as error:
                await socket.send_json({"kind": "error", "code": error.code, "message": error.message})
            await socket.close()

    await socket.accept()
    with suppress(TimeoutError):
        first = await asyncio.wait_for(socket.receive(), FIRST_FRAME_S)
        if first["type"] == "websocket.receive":
            async with asyncio.TaskGroup() as tasks:
                answering = tasks.create_task(answer(first))
                await socket.receive()
                answering.cancel()


async def _read(socket: WebSocket, frame: Message, shape: type[Asked]) -> Asked:
    json = (frame.get("text") or "").encode()
    return await parsed(socket.state.engine.threads, json, shape.model_validate, BODY)


router.include_router(private)
