"""Asterisk AudioSocket: a type byte, a big-endian length and a payload, on a TCP stream from one side of the call."""

import hmac
import struct
import time
from collections.abc import Callable, Iterator, Mapping
from urllib.parse import parse_qsl
from uuid import UUID, uuid4

from cachetools import TTLCache

from earmark.attach.telephony.serializer import RATES, Audio, Event, Serializer, Started, Stopped, bad_stream
from earmark.attach.telephony.ticket import Ticket, ticket_from, unauthorized

HEADER = struct.Struct(">BH")
HANG_UP, IDENTIFY, ERROR = 0x00, 0x01, 0xFF
RATE_OF = dict(enumerate(RATES, start=0x10))
UNSUPPORTED_AUDIO = (0x17, 0x18)  # 96 and 192 kHz
REGISTERED_S = 60


class Registry:
    """AudioSocket has no authentication, so each UUID is handed out beforehand, and works once."""

    def __init__(self, secret: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._secret = secret.encode()
        self._tickets: TTLCache[bytes, Ticket] = TTLCache(10_000, REGISTERED_S, clock)

    def authenticate(self, headers: Mapping[str, str], form: bytes) -> None:
        """A dialplan should use the form, since it can't take a header back from later requests to other hosts."""
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        given = _fields(form).get("secret") or (bearer if scheme == "Bearer" else "")
        if not hmac.compare_digest(given.encode(), self._secret):
            raise unauthorized("Send telephony.asterisk_secret as the form's `secret`, or as a bearer token.")

    def register(self, form: bytes) -> UUID:
        uuid = uuid4()
        self._tickets[uuid.bytes] = ticket_from({name: v for name, v in _fields(form).items() if name != "secret"})
        return uuid

    def claim(self, uuid: bytes) -> Ticket:
        if ticket := self._tickets.pop(uuid, None):
            return ticket
        raise unauthorized(f"That UUID is used, over {REGISTERED_S} s old or unknown. Get one from POST /asterisk.")


def _fields(form: bytes) -> dict[str, str]:
    """An empty one counts as not given, since that is what a dialplan makes of a variable that is not set."""
    return dict(parse_qsl(form.decode(errors="replace")))


class Asterisk(Serializer):
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._unread = bytearray()
        self._ticket: Ticket | None = None
        self._rate: int | None = None

    @property
    def is_ringing(self) -> bool:
        return self._ticket is not None and self._rate is None

    def read(self, message: str | bytes) -> Iterator[Event]:
        """Takes whatever one read gave. It yields as it goes, so the frames before a bad one still count."""
        assert isinstance(message, bytes)
        self._unread += message
        while len(self._unread) >= HEADER.size:
            kind, length = HEADER.unpack_from(self._unread)
            if not self._ticket and kind != HANG_UP and (kind, length) != (IDENTIFY, 16):
                raise unauthorized("An AudioSocket stream must start with its UUID.")
            if len(self._unread) < HEADER.size + length:
                break
            payload = bytes(self._unread[HEADER.size : HEADER.size + length])
            del self._unread[: HEADER.size + length]
            yield from self._frame(kind, payload)

    def _frame(self, kind: int, payload: bytes) -> list[Event]:
        if kind == HANG_UP:
            return [Stopped()]
        if not self._ticket:
            self._ticket = self._registry.claim(payload)
            return []
        if kind == ERROR:
            raise bad_stream("Asterisk reports an error on this stream. Its log says which.")
        if kind in UNSUPPORTED_AUDIO or (kind in RATE_OF and self._rate not in (None, RATE_OF[kind])):
            raise bad_stream("The sample rate changed or is over 48 kHz. Fix it with c(slin) or c(slin16).")
        if kind not in RATE_OF:
            return []
        started: list[Event] = [] if self._rate else [Started(self._ticket, RATE_OF[kind])]  # only audio tells the rate
        self._rate = RATE_OF[kind]
        return [*started, Audio(self._ticket.track, payload)]
