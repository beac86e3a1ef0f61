"""The bridge's HTTP port: a WebSocket for each carrier that is on, and Asterisk's registration."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from functools import partial

from fastapi import FastAPI, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.requests import ClientDisconnect

from earmark.attach.telephony.asterisk import Registry
from earmark.attach.telephony.bridge import Bridge
from earmark.attach.telephony.serializer import Serializer
from earmark.attach.telephony.telnyx import Telnyx
from earmark.attach.telephony.twilio import Twilio
from earmark.attach.telephony.vonage import Vonage
from earmark.errors import EarmarkError
from earmark.settings import Telephony

log = logging.getLogger("earmark.phone")
Handshake = Callable[[Mapping[str, str]], Serializer]  # raises unless the headers are the carrier's
POLICY_VIOLATION, LONGEST_REASON = 1008, 123
LONGEST_FORM, FORM_S = 8192, 10


def websocket_carriers(settings: Telephony) -> dict[str, Handshake]:
    carriers: dict[str, Handshake] = {}
    if secret := settings.twilio_auth_token:
        if not settings.twilio_url:
            message = "Twilio signs the stream's address, so set telephony.twilio_url to the url in your TwiML."
            raise EarmarkError("bad_settings", message)
        carriers["twilio"] = partial(Twilio, auth_token=secret.get_secret_value(), url=settings.twilio_url)
    if secret := settings.telnyx_secret:
        carriers["telnyx"] = partial(Telnyx, secret=secret.get_secret_value())
    if secret := settings.vonage_signature_secret:
        carriers["vonage"] = partial(Vonage, signature_secret=secret.get_secret_value())
    return carriers


def create_app(bridge: Bridge, carriers: dict[str, Handshake], registry: Registry | None) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.websocket("/{path:path}")
    async def stream(socket: WebSocket, path: str) -> None:
        carrier = path.rstrip("/")
        try:
            if carrier not in carriers:
                raise _off()
            serializer = carriers[carrier](socket.headers)
        except EarmarkError as error:
            await socket.send_denial_response(_refusal(carrier, error))
            return
        await socket.accept()
        code, reason = 1000, ""
        try:
            await bridge.carry(serializer, _messages(socket))
        except EarmarkError as error:
            log.warning("Closed a stream from %s: %s", carrier, error)
            code, reason = POLICY_VIOLATION, error.message.encode()[:LONGEST_REASON].decode(errors="ignore")
        with suppress(WebSocketDisconnect, RuntimeError):  # Starlette's two ways of saying that the line has gone
            await socket.close(code, reason)

    @app.post("/asterisk")
    async def register(request: Request) -> Response:
        try:
            if registry is None:
                raise _off()
            form = await _form(request)
            registry.authenticate(request.headers, form)
            return PlainTextResponse(str(registry.register(form)))
        except EarmarkError as error:
            return _refusal("asterisk", error)

    return app


async def _messages(socket: WebSocket) -> AsyncIterator[str | bytes]:
    while (message := await socket.receive())["type"] != "websocket.disconnect":
        yield message["bytes"] if message.get("text") is None else message["text"]


async def _form(request: Request) -> bytes:
    """It holds the secret, so it is read from anyone, and is bounded in size and time."""
    form = b""
    try:
        async with asyncio.timeout(FORM_S):
            async for part in request.stream():
                form += part
                if len(form) > LONGEST_FORM:
                    message = f"The form is over {LONGEST_FORM} bytes. Send the call's details only."
                    raise EarmarkError("too_large", message, 413)
    except (TimeoutError, ClientDisconnect):
        raise EarmarkError("bad_request", f"The form did not arrive whole within {FORM_S} s.", 408) from None
    return form


def _off() -> EarmarkError:
    return EarmarkError("not_found", "No carrier is on at this path. Check it, and set that carrier's secret.", 404)


def _refusal(path: str, error: EarmarkError) -> Response:
    log.warning("Refused a request for %.40r: %s", f"/{path}", error)
    return JSONResponse({"error": {"code": error.code, "message": error.message}}, error.status)
