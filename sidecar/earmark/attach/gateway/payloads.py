"""Reading what a platform sends: within limits, and only the fields that memory needs."""

import asyncio
from collections.abc import Iterable
from typing import Annotated, Any, Self, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator
from starlette.requests import ClientDisconnect, Request

from earmark.errors import EarmarkError
from earmark.settings import Limits
from earmark.transcripts.rows import cleaned
from earmark.transcripts.speakers import side_named
from earmark.wire.base import LONGEST_TEXT, MOST_TURNS, Speaker, explain
from earmark.wire.verbs import Turn

Model = TypeVar("Model", bound=BaseModel)
VARIABLE = "earmark_memory"  # what the agent's prompt calls the primer
_KEY_PRESSES = "User's Keypad Entry:"  # Vapi writes them down as the caller's words


class Payload(BaseModel):
    """Platforms add fields all the time, so unknown ones are passed over."""

    model_config = ConfigDict(hide_input_in_errors=True)


class Said(Payload):
    """One entry of a transcript. Prompts and tools' results are among them, and may hold anything."""

    role: str
    text: Any = Field(default=None, validation_alias=AliasChoices("message", "content"), repr=False)
    interrupted: bool | None = None

    @model_validator(mode="after")
    def _is_words(self) -> Self:
        is_words = self.text is None or (isinstance(self.text, str) and len(self.text) <= LONGEST_TEXT)
        if not is_words and _speaker(self.role):
            raise ValueError(f"what was said must be a string of at most {LONGEST_TEXT:,} characters")
        return self


Messages = Annotated[list[Said], Field(max_length=MOST_TURNS, fail_fast=True)]


async def read_body(request: Request, limits: Limits) -> bytes:
    most, body = limits.body_mb * 2**20, bytearray()
    too_large = EarmarkError("body_too_large", f"The body is over limits.body_mb ({limits.body_mb} MB).", 413)
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    try:
        async with asyncio.timeout(limits.body_s):
            async for chunk in request.stream():
                body += chunk
                if len(body) > most:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        message = f"The body did not arrive whole within limits.body_s ({limits.body_s:g} s)."
        raise EarmarkError("body_too_slow", message, 408) from None
    return bytes(body)


def parsed(shape: type[Model], body: bytes) -> Model:
    try:
        return shape.model_validate_json(body)
    except ValidationError as error:
        findings = error.errors(include_input=False)
        code, status = ("bad_json", 400) if findings[0]["type"] == "json_invalid" else ("bad_request", 422)
        raise EarmarkError(code, explain(findings), status) from None


def turns_in(messages: Iterable[Said]) -> list[Turn]:
    """By the importer's rules, so that importing the same call later adds nothing."""
    turns = (turn_of(said.role, said.text, interrupted=bool(said.interrupted)) for said in messages)
    return [turn for turn in turns if turn]


def turn_of(role: str, text: str | None, *, interrupted: bool = False) -> Turn | None:
    """None for what nobody spoke: a prompt, a tool, an event, a silence or key presses."""
    speaker = _speaker(role)
    words = cleaned(text or "").strip() if speaker else ""
    if not (speaker and words.strip(".…")) or words.startswith(_KEY_PRESSES):
        return None
    return Turn.model_construct(speaker=speaker, text=words, interrupted=interrupted)


def last_heard(turns: list[Turn]) -> str:
    """The caller's latest words, which a recogniser may have cut into several messages."""
    heard: list[str] = []
    for turn in reversed(turns):
        if turn.speaker == "caller":
            heard.append(turn.text)
        elif heard:
            break
    return " ".join(reversed(heard))


def _speaker(role: str) -> Speaker | None:
    side = "agent" if role == "transfer_target" else side_named(role[:40])  # Retell's name for who takes a call over
    return None if side == "nobody" else side
