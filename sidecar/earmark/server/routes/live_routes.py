"""`GET /v1/live` and `GET /v1/follow`: frames in, events out."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import Field, TypeAdapter

from earmark.engine.live.call import LiveCall
from earmark.engine.live.listener import Listener
from earmark.engine.live.switchboard import Switchboard
from earmark.engine.resources.threads import spawn
from earmark.errors import EarmarkError
from earmark.server.parsing import FRAME, parsed
from earmark.server.relay import relay
from earmark.wire import live

FIRST_EVENT_S = 10
FROM_THE_INSPECTOR = "earmark.inspector"  # a key of the socket's scope
HOST_EVENT: TypeAdapter[live.HostEvent] = TypeAdapter(Annotated[live.HostEvent, Field(discriminator="type")])
router = APIRouter(prefix="/v1")


@router.websocket("/live")
async def live_call(socket: WebSocket) -> None:
    await _serve(socket, "start")


@router.websocket("/follow")
async def follow_call(socket: WebSocket) -> None:
    await _serve(socket, "follow")


async def _serve(socket: WebSocket, first_event: str) -> None:
    await socket.accept()
    listener = Listener()
    reader = spawn(_read(socket, first_event, listener))
    with suppress(WebSocketDisconnect, RuntimeError):  # Starlette's two ways of saying that the host has gone
        async for event in listener:
            await socket.send_text(event.model_dump_json())
        await socket.close()
    listener.close()
    await reader


async def _read(socket: WebSocket, first_event: str, listener: Listener) -> None:
    """Goes on to the last frame even if nobody is left to answer: a dropped call keeps all that it sent."""
    owns_call = first_event == "start"
    call = None
    try:
        call = await _join(socket, first_event, listener)
        while call:
            try:
                await _pass_on(await _receive(socket), call, owns_call)
            except EarmarkError as error:
                listener.send(live.ErrorEvent(code=error.code, message=error.message))
    except EarmarkError as error:
        listener.send(live.ErrorEvent(code=error.code, message=error.message, status=error.status))
    except WebSocketDisconnect:
        pass
    finally:
        listener.close()
        if call:
            call.listeners.discard(listener)
            if owns_call:
                await call.end("dropped")


async def _join(socket: WebSocket, first_event: str, listener: Listener) -> LiveCall | None:
    """None if the call was on another sidecar, once following it there is over."""
    calls: Switchboard = socket.state.engine.calls
    event = None
    with suppress(TimeoutError):
        event = await asyncio.wait_for(_receive(socket), FIRST_EVENT_S)
    listener.redacted = FROM_THE_INSPECTOR in socket.scope or (isinstance(event, live.Follow) and event.redacted)
    if isinstance(event, live.Start) and event.type == first_event:
        return await calls.start(socket.state.access.tenant, event, listener)
    if not (isinstance(event, live.Follow) and event.type == first_event):
        raise EarmarkError("bad_order", f"The first frame must be `{first_event}`, sent within {FIRST_EVENT_S} s.")
    found = await calls.follow(socket.state.access.tenant, event, listener)
    if isinstance(found, LiveCall):
        return found
    with suppress(RuntimeError):  # the follower has gone
        await relay(socket, event.model_copy(update={"redacted": listener.redacted}), found)
    return None


async def _pass_on(received: bytes | live.HostEvent, call: LiveCall, owns_call: bool) -> None:
    if not isinstance(received, bytes):
        await call.handle(received)
    elif owns_call:
        await call.hear(received)
    else:
        raise EarmarkError("unexpected_audio", "Only the socket that started a call can send its audio.")


async def _receive(socket: WebSocket) -> bytes | live.HostEvent:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    if message.get("text") is None:
        return bytes(message["bytes"])
    threads = socket.state.engine.threads
    return await parsed(threads, message["text"].encode(), HOST_EVENT.validate_python, FRAME)
