"""`/chat/completions`: adds the primer, passes the LLM's reply through untouched, and has the turn stored."""

import asyncio
from collections.abc import Callable

import httpx
import orjson
from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from earmark.attach.gateway.chat import Chat, read_chat, reply_in
from earmark.attach.gateway.memory import SidecarLink, Transcript, log
from earmark.attach.gateway.payloads import last_heard, read_body
from earmark.attach.gateway.scribe import Scribe
from earmark.attach.gateway.senders import check_bearer
from earmark.llm_endpoint import completions_url, headers_for
from earmark.settings import Gateway, Limits
from earmark.wire.calls import HostedCall
from earmark.wire.verbs import Turn

TIMEOUT = httpx.Timeout(120, connect=5)  # for each read, so a long reply may take longer
MOST_KEPT_BYTES = 4 * 2**20  # of a reply, to read its words from
_PASSED_BACK = ("content-type", "retry-after", "x-request-id", "x-ratelimit-", "x-should-retry")


class Proxy:
    def __init__(self, settings: Gateway, limits: Limits, memory: SidecarLink, http: httpx.AsyncClient) -> None:
        self.scribe = Scribe(settings, limits, memory)
        self._settings = settings
        self._limits = limits
        self._memory = memory
        self._http = http
        self._url = completions_url(str(settings.llm_url))
        self._headers = headers_for(self._url, settings.llm_api_key) | {"Content-Type": "application/json"}
        self._met_at: TTLCache[tuple[str, str | None], int] = TTLCache(10 * limits.calls, limits.call_hours * 3600)

    async def __call__(self, request: Request, *, reported: bool) -> Response:
        """`reported` says that a platform will report the finished call, whose words are then the ones to store."""
        check_bearer(request.headers, self._settings.key, "key")
        chat = read_chat(await read_body(request, self._limits), request.headers)
        if chat.call is None:
            return self._relay(chat, "", lambda _: None)
        turns = chat.turns()
        if reported or (chat.from_vapi and self._settings.vapi_secret):
            return self._relay(chat, await self._primer(chat.call, turns), lambda _: None)
        so_far, number = Transcript(chat.call, turns, language=chat.language), self.scribe.asked(chat.call.call_id)
        primer = await self._primer(chat.call, turns)
        return self._relay(chat, primer, lambda reply: self.scribe.answered(so_far, number, reply_in(reply)))

    async def _primer(self, call: HostedCall, turns: list[Turn]) -> str:
        """The first turn that has a caller's memory gets their opening primer too, however often it is asked about."""
        spoken = sum(turn.speaker == "caller" for turn in turns)
        met_at = self._met_at.get((call.call_id, call.caller), max(spoken, 1))
        found = await self._memory.primer(call, last_heard(turns), with_opening=spoken <= met_at)
        if found and found.caller:
            self._met_at[call.call_id, call.caller] = met_at
        return found.primer if found else ""

    def _relay(self, chat: Chat, primer: str, on_end: Callable[[bytes], None]) -> Response:
        body = chat.for_the_llm(primer)
        request = self._http.build_request("POST", self._url, headers=self._headers, content=body, timeout=TIMEOUT)
        return _Relay(self._http, request, on_end)


class _Relay(Response):
    """The LLM's reply, as it comes. If the host hangs up, as when the caller interrupts, so does this."""

    def __init__(self, http: httpx.AsyncClient, request: httpx.Request, on_end: Callable[[bytes], None]) -> None:
        super().__init__()
        self._http = http
        self._request = request
        self._on_end = on_end
        self._passed = bytearray()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                relaying = tasks.create_task(self._relay(scope, receive, send))
                await receive()  # the body has been read, so this is the hang-up or the reply's end
                relaying.cancel()
        finally:
            self._on_end(bytes(self._passed))

    async def _relay(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._http.send(self._request, stream=True)
            is_stream = response.headers.get("content-type", "").startswith("text/event-stream")
            last = b"" if is_stream else await response.aread()
        except httpx.HTTPError as error:
            status = 504 if isinstance(error, httpx.TimeoutException) else 502
            return await JSONResponse(_failure(error), status)(scope, receive, send)
        headers = [pair for pair in response.headers.raw if pair[0].decode("latin-1").lower().startswith(_PASSED_BACK)]
        headers += [(b"cache-control", b"no-store"), (b"x-accel-buffering", b"no")]  # or nginx holds tokens back
        try:
            await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
            if is_stream:
                async for chunk in response.aiter_bytes():
                    self._keep(chunk)
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
        except httpx.HTTPError as error:
            last = b"\n\ndata: %b\n\n" % orjson.dumps(_failure(error))  # a client raises at this event
        finally:
            await response.aclose()
        self._keep(last)
        return await send({"type": "http.response.body", "body": last})

    def _keep(self, chunk: bytes) -> None:
        if len(self._passed) < MOST_KEPT_BYTES:
            self._passed += chunk


def _failure(error: httpx.HTTPError) -> dict[str, object]:
    message = f"The LLM did not answer in full ({type(error).__name__}). Check it, and gateway.llm_url."
    log.warning(message)
    return {"error": {"code": "llm_failed", "message": message}}
