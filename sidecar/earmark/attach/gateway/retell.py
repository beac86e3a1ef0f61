"""Retell's webhooks, and the request by which a live call is given a new primer."""

import asyncio
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import httpx
from cachetools import TTLCache
from pydantic import AliasPath, Field
from starlette.requests import Request

from earmark.attach.gateway.memory import SidecarLink, Transcript, log
from earmark.attach.gateway.payloads import VARIABLE, Messages, Payload, last_heard, parsed, read_body, turns_in
from earmark.attach.gateway.senders import Signatures, fields_of
from earmark.settings import Gateway, Limits
from earmark.wire.base import Id
from earmark.wire.calls import HostedCall, Phone
from earmark.wire.verbs import Turn

UPDATE_S = 3


class _Kind(Payload):
    event: str


class _Inbound(Payload):
    call_id: Id | None = Field(default=None, validation_alias=AliasPath("call_inbound", "call_id"))
    from_number: Phone | None = Field(validation_alias=AliasPath("call_inbound", "from_number"))


class _Call(Payload):
    call_id: Id
    agent_id: Id | None = None
    direction: str | None = None
    from_number: Phone | None = None
    start_timestamp: int | None = Field(default=None, ge=0, lt=10**13)
    transcript_object: Messages | None = None


class _Event(Payload):
    call: _Call
    transcript_with_tool_calls: Messages | None = None  # beside the call, while it goes on

    def hosted(self) -> HostedCall:
        phone = self.call.from_number if self.call.direction == "inbound" else None
        return HostedCall(call_id=self.call.call_id, phone=phone)

    def turns(self) -> list[Turn]:
        return turns_in(self.transcript_with_tool_calls or self.call.transcript_object or [])


@dataclass(slots=True)
class _Updates:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    turns: int = 0
    primer: str | None = field(default=None, repr=False)


class Retell:
    def __init__(self, settings: Gateway, limits: Limits, memory: SidecarLink, http: httpx.AsyncClient) -> None:
        assert settings.retell_api_key
        self._signatures = Signatures(settings.retell_api_key, "retell_api_key", 300, lambda time, body: body + time)
        self._authorization = {"Authorization": f"Bearer {settings.retell_api_key.get_secret_value()}"}
        self._url = str(settings.retell_url).rstrip("/")
        self._limits = limits
        self._memory = memory
        self._http = http
        self._updates: TTLCache[str, _Updates] = TTLCache(10 * limits.calls, limits.silent_s)

    async def __call__(self, request: Request) -> dict[str, Any]:
        signature = fields_of(request.headers.get("x-retell-signature", ""))
        self._signatures.check_time(signature.get("v", ""))
        body = await read_body(request, self._limits)
        with self._signatures.spend(signature["v"], signature.get("d", ""), body):
            match parsed(_Kind, body).event:
                case "call_inbound":
                    inbound = parsed(_Inbound, body)
                    primer = await self._memory.opening(inbound.call_id, inbound.from_number)
                    return {"call_inbound": {"dynamic_variables": {VARIABLE: primer}}}
                case "transcript_updated":
                    await self._prime(parsed(_Event, body))
                case "call_ended" | "call_analyzed":
                    return await self._keep(parsed(_Event, body))
        return {}

    async def _keep(self, event: _Event) -> dict[str, Any]:
        call = event.call
        self._updates.pop(call.call_id, None)
        started_at = datetime.fromtimestamp(call.start_timestamp / 1000, UTC) if call.start_timestamp else None
        return await self._memory.keep_finished(Transcript(event.hosted(), event.turns(), started_at, call.agent_id))

    async def _prime(self, event: _Event) -> None:
        """It replaces the variable. Added context would pile up, and could not be withdrawn after a wrong identify."""
        turns, updates = event.turns(), self._updates.setdefault(event.call.call_id, _Updates())
        updates.turns = max(updates.turns, len(turns))
        async with updates.lock:
            if len(turns) < updates.turns:  # a later update has overtaken this one
                return
            found = await self._memory.primer(event.hosted(), last_heard(turns), with_opening=True)
            is_news = found and found.primer != updates.primer and (found.caller or updates.primer)
            if found and is_news and await self._update(event.call.call_id, found.primer):
                updates.primer = found.primer

    async def _update(self, call_id: str, primer: str) -> bool:
        try:
            response = await self._http.patch(
                f"{self._url}/v2/update-live-call/{quote(call_id, safe='')}",
                headers=self._authorization,
                json={"fields_to_override": {"override_dynamic_variables": {VARIABLE: primer}}},
                timeout=UPDATE_S,
            )
        except httpx.HTTPError as error:
            log.warning("Retell could not be given a primer for call %r: %s", call_id, type(error).__name__)
            return False
        if not response.is_success:
            log.warning("Retell refused a primer for call %r with HTTP %d.", call_id, response.status_code)
        return response.is_success
