"""Twilio Media Streams: JSON messages with base64 mu-law, on two tracks."""

import base64
import hmac
import re
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, Field

from earmark.attach.telephony.codecs import from_base64, from_g711
from earmark.attach.telephony.serializer import (
    SPEAKER_OF,
    Audio,
    CarrierTrack,
    Event,
    Serializer,
    Started,
    Stopped,
    bad_stream,
    json_object,
    shaped,
)
from earmark.attach.telephony.ticket import read_token, unauthorized


class _Format(BaseModel):
    encoding: Literal["audio/x-mulaw"]
    sample_rate: Literal[8000] = Field(alias="sampleRate")


class _Start(BaseModel):
    tracks: list[CarrierTrack]
    format: _Format = Field(alias="mediaFormat")
    parameters: dict[str, object] = Field(default={}, alias="customParameters")


class _Media(BaseModel):
    track: CarrierTrack
    payload: str


class Twilio(Serializer):
    def __init__(self, headers: Mapping[str, str], auth_token: str, url: str) -> None:
        """The signature shows that this is Twilio. It is the same for every call, so `start` needs a token too."""
        given = headers.get("x-twilio-signature", "").encode()
        spellings = _spellings(url)
        expected = (base64.b64encode(hmac.digest(auth_token.encode(), each.encode(), "sha1")) for each in spellings)
        if not any(hmac.compare_digest(given, signature) for signature in expected):
            raise unauthorized("X-Twilio-Signature is wrong. Check telephony.twilio_url and twilio_auth_token.")
        self._auth_token = auth_token
        self._started = False

    def read(self, message: str | bytes) -> list[Event]:
        fields = json_object(message)
        match fields.get("event"):
            case "start" if not self._started:
                return [self._start(shaped(_Start, fields.get("start"), "start"))]
            case "media" if self._started:
                media = shaped(_Media, fields.get("media"), "media")
                return [Audio(SPEAKER_OF[media.track], from_g711("pcm_mulaw", from_base64(media.payload)))]
            case "start" | "media":
                raise bad_stream("`start` must come once, before any `media`.")
            case "stop":
                return [Stopped()]
        return []

    def _start(self, start: _Start) -> Started:
        ticket = read_token(start.parameters.get("token"), self._auth_token)
        if "inbound" not in start.tracks:
            raise bad_stream('The stream lacks the caller\'s track. Use track="both_tracks".')
        self._started = True
        return Started(ticket, start.format.sample_rate)


def _spellings(url: str) -> set[str]:
    """Twilio signs some addresses with their port and some without, and with or without a last slash."""
    scheme, _, rest = url.rstrip("/").partition("://")
    authority, slash, path = rest.partition("/")
    host = re.sub(r":\d+$", "", authority)
    with_port = authority if authority != host else f"{host}:{443 if scheme == 'wss' else 80}"
    return {f"{scheme}://{each}{slash}{path}{end}" for each in (host, with_port) for end in ("", "/")}
