"""The gateway's routes, and starting and stopping it."""

from collections.abc import Awaitable, Callable
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx
import uvicorn
import uvloop
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from earmark.attach.gateway.elevenlabs import ElevenLabs
from earmark.attach.gateway.memory import SidecarLink, log
from earmark.attach.gateway.proxy import Proxy
from earmark.attach.gateway.retell import Retell
from earmark.attach.gateway.vapi import Vapi
from earmark.attach.serving import QuietlyStoppingServer, address_of, listen
from earmark.errors import EarmarkError
from earmark.settings import Gateway, Limits

Webhook = Callable[[Request], Awaitable[dict[str, Any]]]
GRACE_S = 20
KEEP_ALIVE_S = 75  # longer than a turn, so that no turn pays for a handshake


class GatewayServer(QuietlyStoppingServer):
    def __init__(self, settings: Gateway, limits: Limits, memory: SidecarLink) -> None:
        self._settings = settings
        self._memory = memory
        no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))  # every call shares this client
        self._http = httpx.AsyncClient(cookies=no_cookies, limits=httpx.Limits(keepalive_expiry=KEEP_ALIVE_S))
        self._proxy = Proxy(settings, limits, memory, self._http) if settings.llm_url else None
        self._webhooks: dict[str, Webhook] = {}
        if settings.vapi_secret:
            self._webhooks["vapi"] = Vapi(settings, limits, memory)
        if settings.retell_api_key:
            self._webhooks["retell"] = Retell(settings, limits, memory, self._http)
        if settings.elevenlabs_secret:
            self._webhooks["elevenlabs"] = ElevenLabs(settings, limits, memory)
        if not (self._webhooks or self._proxy):
            raise EarmarkError(
                "bad_settings",
                "Nothing is on. Set one of gateway.vapi_secret, retell_api_key, elevenlabs_secret and llm_url, "
                "in a --config file or as in EARMARK_GATEWAY__VAPI_SECRET.",
            )
        routes = [
            Route("/healthz", JSONResponse({"status": "ok"})),
            Route("/{path:path}", self._post, methods=["POST"]),
        ]
        config = uvicorn.Config(
            Starlette(routes=routes),
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,
            timeout_keep_alive=KEEP_ALIVE_S,
            timeout_graceful_shutdown=GRACE_S,
        )
        super().__init__(config)

    def run_until_stopped(self) -> None:
        uvloop.run(self._run())

    async def _run(self) -> None:
        listening = listen(self._settings.host, self._settings.port, "gateway.port")
        paths = [*self._webhooks, *(["v1/chat/completions"] if self._proxy else [])]
        log.info("Ready on %s", ", ".join(f"http://{address_of(listening)}/{path}" for path in paths))
        async with self._memory, self._http:
            await self.serve([listening])
            if self._proxy:
                await self._proxy.scribe.finish(0 if self.force_exit else GRACE_S)

    async def _post(self, request: Request) -> Response:
        try:
            return await self._route(request, [part for part in request.path_params["path"].split("/") if part])
        except EarmarkError as error:
            log.warning("Refused a request for %.40r: %s", request.scope["path"], error)
            return JSONResponse({"error": {"code": error.code, "message": error.message}}, error.status)

    async def _route(self, request: Request, path: list[str]) -> Response:
        """A platform's one URL is also the base URL of its custom LLM, with `/v1` or without."""
        platform = path.pop(0) if path and path[0] in self._webhooks else None
        if platform and not path:
            return JSONResponse(await self._webhooks[platform](request))
        if self._proxy and path in (["v1", "chat", "completions"], ["chat", "completions"]):
            return await self._proxy(request, reported=platform is not None)
        message = "Nothing is on at this path. A platform needs its secret set, and the proxy gateway.llm_url."
        raise EarmarkError("not_found", message, 404)
