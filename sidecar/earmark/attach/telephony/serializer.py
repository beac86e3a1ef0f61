"""What every carrier's messages become. A serializer does no I/O, and raises `EarmarkError` for what it can't take.

Key presses become nothing, and no error quotes a message: the digits may be a PIN or a card number.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

import orjson
from pydantic import AfterValidator, BaseModel, ValidationError

from earmark.attach.telephony.ticket import Ticket
from earmark.errors import EarmarkError
from earmark.wire.base import Speaker, explain

RATES = (8000, 12_000, 16_000, 24_000, 32_000, 44_100, 48_000)
Shape = TypeVar("Shape", bound=BaseModel)
CarrierTrack = Literal["inbound", "outbound"]
# The names are from the carrier's side, so the person on the phone is inbound whoever dialled.
SPEAKER_OF: dict[CarrierTrack, Speaker] = {"inbound": "caller", "outbound": "agent"}


@dataclass(frozen=True, slots=True)
class Started:
    ticket: Ticket
    sample_rate: int


@dataclass(frozen=True, slots=True)
class Audio:
    speaker: Speaker
    pcm: bytes = field(repr=False)  # 16-bit little-endian, cut anywhere


@dataclass(frozen=True, slots=True)
class Stopped:
    pass


Event = Started | Audio | Stopped


class Serializer(ABC):
    """One for each connection. `Started` comes once, before any `Audio`."""

    @property
    def is_ringing(self) -> bool:
        """The stream has proved whose it is, and can't start until someone answers."""
        return False

    @abstractmethod
    def read(self, message: str | bytes) -> Iterable[Event]: ...

    def rest(self) -> list[Audio]:
        """What it still holds when the line ends."""
        return []


def _usual_rate(rate: int) -> int:
    if rate not in RATES:
        raise ValueError("the sample rate must be a usual one from 8000 to 48000")
    return rate


Rate = Annotated[int, AfterValidator(_usual_rate)]


def bad_stream(message: str) -> EarmarkError:
    return EarmarkError("bad_stream", message)


def json_object(message: str | bytes) -> dict[str, Any]:
    try:
        parsed = orjson.loads(message)
    except orjson.JSONDecodeError:
        parsed = None
    if not isinstance(parsed, dict):
        raise bad_stream("A message is not a JSON object. Is this the right route for the carrier?")
    return parsed


def shaped(shape: type[Shape], value: object, name: str) -> Shape:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        raise bad_stream(f"Bad `{name}` message: {explain(error.errors())}") from None
