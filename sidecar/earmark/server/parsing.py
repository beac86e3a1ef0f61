"""A body or a frame to its model. Whatever it holds, it costs no more than the largest real request."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import orjson
from pydantic import ValidationError

from earmark.engine.resources.threads import Threads
from earmark.errors import EarmarkError
from earmark.wire.base import MOST_TURNS, explain

T = TypeVar("T")
DEEPEST = 32
MOST_VALUES = 50 * MOST_TURNS  # a turn and a fact with every field have 36 between them
LARGEST_ON_THE_LOOP = 2**16  # bytes
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{},"'))


class Source(NamedTuple):
    """What is being read, and the errors that it gets."""

    name: str
    too_deep: str
    invalid: str
    invalid_status: int


BODY = Source("body", "body_too_deep", "bad_request", 422)
FRAME = Source("frame", "bad_json", "bad_event", 400)


async def parsed(threads: Threads, json: bytes, validate: Callable[[Any], T], source: Source) -> T:
    if len(json) > LARGEST_ON_THE_LOOP:
        return await threads.parse(_parse, json, validate, source)
    return _parse(json, validate, source)


def _parse(json: bytes, validate: Callable[[Any], T], source: Source) -> T:
    _check_structure(json, source)
    try:
        return validate(orjson.loads(json))
    except orjson.JSONDecodeError as error:
        message = f"The {source.name} is not valid JSON at character {error.pos}: {error.msg}."
        raise EarmarkError("bad_json", message) from None
    except ValidationError as error:
        whole = (f"the {source.name}",)
        findings = (found | {"loc": found["loc"] or whole} for found in error.errors())
        raise EarmarkError(source.invalid, explain(findings), source.invalid_status) from None


def _check_structure(json: bytes, source: Source) -> None:
    """Before parsing, which holds the GIL throughout and so would stall the loop from any thread."""
    if len(json) <= MOST_VALUES and json.count(b"[") + json.count(b"{") <= DEEPEST:
        return
    depth, values = depth_and_values(json)
    if depth > DEEPEST:
        raise EarmarkError(source.too_deep, f"The {source.name}'s JSON nests over {DEEPEST} levels deep. See /docs.")
    if values > MOST_VALUES:
        message = f"The {source.name} has over {MOST_VALUES:,} fields and items, which no request needs. See /docs."
        raise EarmarkError(source.invalid, message, source.invalid_status)


def depth_and_values(json: bytes) -> tuple[int, int]:
    """From the brackets and commas outside strings. An empty list or object counts as holding one value."""
    marks = np.frombuffer(json.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    marks = marks[~(quotes | np.logical_xor.accumulate(quotes))]
    brackets = marks[marks != ord(",")]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    depth = (opens.astype(np.int8) * 2 - 1).cumsum(dtype=np.int32).max(initial=0)
    return int(depth), len(marks) - len(brackets) + int(np.count_nonzero(opens))
