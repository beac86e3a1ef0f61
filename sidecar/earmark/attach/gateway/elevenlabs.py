"""ElevenLabs' two webhooks. The one after a call is signed, and the one before it has only the headers you give it."""

from datetime import UTC, datetime
from typing import Any

from pydantic import AliasPath, Field
from starlette.requests import Request

from earmark.attach.gateway.memory import SidecarLink, Transcript
from earmark.attach.gateway.payloads import VARIABLE, Messages, Payload, parsed, read_body, turns_in
from earmark.attach.gateway.senders import Signatures, check_bearer, dotted, fields_of
from earmark.settings import Gateway, Limits
from earmark.wire.base import Id, Language
from earmark.wire.calls import HostedCall, Phone


class _Initiation(Payload):
    caller_id: Phone | None
    conversation_id: Id | None = None


class _Kind(Payload):
    type: str


class _Metadata(Payload):
    start_time_unix_secs: int = Field(ge=0, lt=10**10)
    main_language: Language | None = None
    direction: str | None = Field(default=None, validation_alias=AliasPath("phone_call", "direction"))
    number: Phone | None = Field(default=None, validation_alias=AliasPath("phone_call", "external_number"))


class _Conversation(Payload):
    conversation_id: Id
    agent_id: Id | None = None
    metadata: _Metadata
    transcript: Messages

    def read(self) -> Transcript:
        about = self.metadata
        # Its user_id is passed over: a web page can set that to anything.
        call = HostedCall(call_id=self.conversation_id, phone=about.number if about.direction == "inbound" else None)
        started_at = datetime.fromtimestamp(about.start_time_unix_secs, UTC)
        return Transcript(call, turns_in(self.transcript), started_at, self.agent_id, about.main_language)


class _Report(Payload):
    data: _Conversation


class ElevenLabs:
    def __init__(self, settings: Gateway, limits: Limits, memory: SidecarLink) -> None:
        assert settings.elevenlabs_secret
        self._signatures = Signatures(settings.elevenlabs_secret, "elevenlabs_secret", 1800, dotted)
        self._key = settings.key
        self._limits = limits
        self._memory = memory

    async def __call__(self, request: Request) -> dict[str, Any]:
        if "elevenlabs-signature" not in request.headers:
            check_bearer(request.headers, self._key, "key")
            call = parsed(_Initiation, await read_body(request, self._limits))
            primer = await self._memory.opening(call.conversation_id, call.caller_id)
            return {"type": "conversation_initiation_client_data", "dynamic_variables": {VARIABLE: primer}}
        signature = fields_of(request.headers["elevenlabs-signature"])
        self._signatures.check_time(signature.get("t", ""))
        body = await read_body(request, self._limits)
        with self._signatures.spend(signature["t"], signature.get("v0", ""), body):
            if parsed(_Kind, body).type != "post_call_transcription":
                return {}
            return await self._memory.keep_finished(parsed(_Report, body).data.read())
