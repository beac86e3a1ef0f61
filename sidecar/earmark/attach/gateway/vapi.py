"""Vapi's server messages."""

from typing import Any

from pydantic import AliasPath, Field
from starlette.requests import Request

from earmark.attach.gateway.memory import SidecarLink, Transcript
from earmark.attach.gateway.payloads import VARIABLE, Messages, Payload, last_heard, parsed, read_body, turns_in
from earmark.attach.gateway.senders import Signatures, check_bearer, dotted
from earmark.errors import EarmarkError
from earmark.settings import Gateway, Limits
from earmark.wire.base import Id, Moment
from earmark.wire.calls import HostedCall, Phone


class VapiCall(Payload):
    id: Id
    type: str | None = None
    assistant_id: Id | None = Field(default=None, alias="assistantId")
    created_at: Moment | None = Field(default=None, alias="createdAt")
    number: Phone | None = Field(default=None, validation_alias=AliasPath("customer", "number"))

    def hosted(self) -> HostedCall:
        # A web page can give a call any customer that it likes, so only an inbound phone call has caller ID.
        return HostedCall(call_id=self.id, phone=self.number if self.type == "inboundPhoneCall" else None)


class _Kind(Payload):
    type: str = Field(validation_alias=AliasPath("message", "type"))


class _Message(Payload):
    call: VapiCall
    started_at: Moment | None = Field(default=None, alias="startedAt")
    messages: Messages | None = None
    artifact: Messages | None = Field(default=None, validation_alias=AliasPath("artifact", "messages"))


class _Envelope(Payload):
    message: _Message


class Vapi:
    def __init__(self, settings: Gateway, limits: Limits, memory: SidecarLink) -> None:
        assert settings.vapi_secret
        self._secret = settings.vapi_secret
        self._signatures = Signatures(settings.vapi_secret, "vapi_secret", 300, dotted)
        self._limits = limits
        self._memory = memory

    async def __call__(self, request: Request) -> dict[str, Any]:
        if "x-signature" not in request.headers:
            check_bearer(request.headers, self._secret, "vapi_secret", "x-vapi-secret")
            return await self._answer(request, await read_body(request, self._limits))
        self._signatures.check_time(timestamp := request.headers.get("x-timestamp", ""))
        body = await read_body(request, self._limits)
        with self._signatures.spend(timestamp, request.headers["x-signature"], body):
            return await self._answer(request, body)

    async def _answer(self, request: Request, body: bytes) -> dict[str, Any]:
        kind = parsed(_Kind, body).type
        if kind not in ("assistant-request", "knowledge-base-request", "end-of-call-report"):
            return {}
        message = parsed(_Envelope, body).message
        call = message.call.hosted()
        if kind == "assistant-request":
            if not (assistant_id := request.query_params.get("assistant_id")):
                raise EarmarkError("bad_request", "Add ?assistant_id=ID to the phone number's server URL.", 422)
            variables = {VARIABLE: await self._memory.opening(call.call_id, call.phone)}
            return {"assistantId": assistant_id, "assistantOverrides": {"variableValues": variables}}
        turns = turns_in((message.artifact if kind == "end-of-call-report" else None) or message.messages or [])
        if kind == "knowledge-base-request":
            found = await self._memory.primer(call, last_heard(turns))
            return {"documents": [{"content": found.primer, "similarity": 1}] if found and found.primer else []}
        started_at = message.started_at or message.call.created_at
        return await self._memory.keep_finished(Transcript(call, turns, started_at, message.call.assistant_id))
