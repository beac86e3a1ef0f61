"""Guards `/v1`: readiness, the key and its rate before any body is read, then its size and time."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earmark.engine.engine import Engine
from earmark.errors import EarmarkError
from earmark.server.replies import error_reply
from earmark.settings import Limits

BODIES_ARRIVING = 8  # of the largest size, for each key
LINGER_S = 2
_ADVICE = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}


class Gate:
    def __init__(self, app: ASGIApp, engine: Callable[[], Engine | None], limits: Limits) -> None:
        self._app = app
        self._engine = engine
        self._limits = limits
        self._allowance: dict[str, tuple[float, float]] = {}  # by key: requests left, and as of when
        self._arriving = Counter[str]()  # by key: the bytes held of bodies that are not yet whole

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and scope["path"].startswith("/v1/"):
            try:
                key_id = self._admit(scope)
                if scope["type"] == "http":
                    MutableHeaders(scope=scope)["content-type"] = "application/json"  # `curl -d` says it is a form
                    receive = _replaying(await self._read(Request(scope, receive), key_id), receive)
            except EarmarkError as error:
                return await _refuse(error, scope, receive, send)
            except ClientDisconnect:
                return None
        return await self._app(scope, receive, send)

    def _admit(self, scope: Scope) -> str:
        engine = self._engine()
        if engine is None:
            raise EarmarkError(
                "not_ready", "The sidecar is starting or stopping. Wait for /healthz to answer 200.", 503
            )
        scheme, _, key = Headers(scope=scope).get("authorization", "").partition(" ")
        access = engine.store.api_keys.check(key.strip())
        if scheme.lower() != "bearer" or access is None:
            message = "Send `Authorization: Bearer KEY`. The key is EARMARK_API_KEY, or ask `earmark doctor`."
            raise EarmarkError("unauthorized", message, 401)
        self._spend(access.id)
        scope["state"] = {"engine": engine, "access": access}
        return access.id

    def _spend(self, key_id: str) -> None:
        rate, now = self._limits.requests_per_second, time.monotonic()
        left, as_of = self._allowance.get(key_id, (rate, now))
        left = min(rate, left + (now - as_of) * rate)
        if left < 1:
            raise EarmarkError("rate_limited", f"This key may make {rate} requests a second. Slow down.", 429)
        self._allowance[key_id] = (left - 1, now)

    async def _read(self, request: Request, key_id: str) -> bytes:
        """One deadline covers the whole body, so a trickle ends as a stall does."""
        self._check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        try:
            async with asyncio.timeout(self._limits.body_s):
                async for chunk in request.stream():
                    body += chunk
                    self._arriving[key_id] += len(chunk)
                    self._check_size(len(body))
                    if self._arriving[key_id] > BODIES_ARRIVING * self._limits.body_mb * 2**20:
                        message = f"This key has over {BODIES_ARRIVING} times limits.body_mb arriving. Slow down."
                        raise EarmarkError("rate_limited", message, 429)
        except TimeoutError:
            message = f"The body did not arrive within limits.body_s ({self._limits.body_s:g} s). Send it again."
            raise EarmarkError("body_too_slow", message, 408) from None
        finally:
            self._arriving[key_id] -= len(body)
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self._limits.body_mb * 2**20:
            message = f"The body is over limits.body_mb ({self._limits.body_mb} MB). Send less."
            raise EarmarkError("body_too_large", message, 413)


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay


async def _refuse(error: EarmarkError, scope: Scope, receive: Receive, send: Send) -> None:
    """Answers at once, and closes the connection, which a body that never ends could otherwise hold."""
    reply = error_reply(error, _ADVICE.get(error.status))
    if scope["type"] != "http":
        return await reply(scope, receive, send)
    reply.headers["Connection"] = "close"
    await send({"type": "http.response.start", "status": reply.status_code, "headers": reply.raw_headers})
    await send({"type": "http.response.body", "body": reply.body, "more_body": True})
    # Closing with bytes unread resets the connection, and a client that is still sending would lose the answer.
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_S):
            while (await receive()).get("more_body"):
                pass
    return await send({"type": "http.response.body"})
