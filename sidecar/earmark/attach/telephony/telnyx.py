"""Telnyx media streaming: JSON messages on two tracks, in the codec that `start` names and not always in order."""

import logging
from collections.abc import Callable, Mapping
from functools import partial

from pydantic import BaseModel, Field

from earmark.attach.telephony.codecs import L16, from_base64, from_g711
from earmark.attach.telephony.serializer import (
    SPEAKER_OF,
    Audio,
    CarrierTrack,
    Event,
    Rate,
    Serializer,
    Started,
    Stopped,
    bad_stream,
    json_object,
    shaped,
)
from earmark.attach.telephony.ticket import read_token

log = logging.getLogger("earmark.phone")
MOST_WAITING = 5  # chunks, so 100 ms, after which one that is missing counts as lost


class _Format(BaseModel):
    encoding: str
    sample_rate: Rate


class _Start(BaseModel):
    media_format: _Format


class _Media(BaseModel):
    track: CarrierTrack
    chunk: int = Field(ge=0)
    payload: str


class _InOrder:
    """One track's chunks. Those that come in order never wait."""

    def __init__(self) -> None:
        self._waiting: dict[int, bytes] = {}
        self._last: int | None = None

    def add(self, number: int, payload: bytes) -> list[bytes]:
        if self._last is None or number > self._last:
            self._waiting[number] = payload
        ready = []
        while self._waiting and (min(self._waiting) <= (self._last or 0) + 1 or len(self._waiting) > MOST_WAITING):
            self._last = min(self._waiting)
            ready.append(self._waiting.pop(self._last))
        return ready

    def rest(self) -> list[bytes]:
        return [self._waiting.pop(number) for number in sorted(self._waiting)]


class Telnyx(Serializer):
    def __init__(self, headers: Mapping[str, str], secret: str) -> None:
        self._ticket = read_token(headers.get("x-telnyx-streaming-auth-token"), secret)
        self._decode: Callable[[bytes], bytes] | None = None
        self._tracks = {speaker: _InOrder() for speaker in SPEAKER_OF.values()}

    def read(self, message: str | bytes) -> list[Event]:
        fields = json_object(message)
        match fields.get("event"):
            case "start" if not self._decode:
                media_format = shaped(_Start, fields.get("start"), "start").media_format
                self._decode = _decoder(media_format.encoding)
                return [Started(self._ticket, media_format.sample_rate)]
            case "media" if self._decode:
                media = shaped(_Media, fields.get("media"), "media")
                speaker, pcm = SPEAKER_OF[media.track], self._decode(from_base64(media.payload))
                return [Audio(speaker, ready) for ready in self._tracks[speaker].add(media.chunk, pcm)]
            case "start" | "media":
                raise bad_stream("`start` must come once, before any `media`.")
            case "stop":
                return [Stopped()]
            case "error":  # the stream goes on. Its `detail` is left out, since it may quote a frame
                error = payload if isinstance(payload := fields.get("payload"), dict) else {}
                code, title = error.get("code"), error.get("title")
                log.warning("Telnyx reports error %.20r (%.80r) on call %r.", code, title, self._ticket.call_id)
        return []

    def rest(self) -> list[Audio]:
        return [Audio(speaker, pcm) for speaker, track in self._tracks.items() for pcm in track.rest()]


def _decoder(encoding: str) -> Callable[[bytes], bytes]:
    match encoding.upper():
        case "PCMU":
            return partial(from_g711, "pcm_mulaw")
        case "PCMA":
            return partial(from_g711, "pcm_alaw")
        case "L16":
            return L16()
    raise bad_stream("The stream's codec is not supported. Set stream_codec to PCMU, PCMA or L16.")
