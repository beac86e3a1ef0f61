"""OpenAI's chat format, as far as the proxy reads it: whose call a request is, what was said, and the reply's words."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import orjson
from pydantic import ValidationError
from starlette.datastructures import Headers

from earmark.attach.chat_messages import role_of, with_primer
from earmark.attach.gateway.payloads import turn_of
from earmark.attach.gateway.vapi import VapiCall
from earmark.errors import EarmarkError
from earmark.wire.base import LONGEST_TEXT, MOST_TURNS, Language, explain
from earmark.wire.calls import HostedCall
from earmark.wire.verbs import Turn

_PREFIX = "x-earmark-"
# Fields that are not OpenAI's, and that a strict endpoint refuses. Vapi's `metadata` is not OpenAI's `metadata`.
_NOT_FOR_THE_LLM = ("earmark", "elevenlabs_extra_body", "user_id")
_VAPIS_OWN = ("call", "customer", "phoneNumber", "assistant", "metadata", "timestamp")


class _Named(HostedCall):
    language: Language | None = None


@dataclass(frozen=True, slots=True)
class Chat:
    body: bytes = field(repr=False)
    fields: dict[str, Any] = field(repr=False)
    call: HostedCall | None
    language: str | None = None
    from_vapi: bool = False

    def turns(self) -> list[Turn]:
        spoken = (message for message in self.fields["messages"] if role_of(message) in ("user", "assistant"))
        return [turn for message in spoken if (turn := turn_of(message["role"], _text_of(message)[:LONGEST_TEXT]))]

    def for_the_llm(self, primer: str) -> bytes:
        """With nothing to add or to leave out, it is the very bytes that came."""
        unwanted = _NOT_FOR_THE_LLM + (_VAPIS_OWN if self.from_vapi else ())
        fields = {name: value for name, value in self.fields.items() if name not in unwanted}
        if primer:
            with suppress(TypeError):  # content of no known shape is the LLM's to refuse
                return orjson.dumps(fields | {"messages": with_primer(fields["messages"], primer)})
        return self.body if len(fields) == len(self.fields) else orjson.dumps(fields)


def read_chat(body: bytes, headers: Headers) -> Chat:
    try:
        fields = orjson.loads(body)
        orjson.dumps(fields)  # it writes less deeply than it reads
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        raise EarmarkError("bad_json", "The body is not valid JSON, or is nested too deeply.") from None
    if not (isinstance(fields, dict) and isinstance(fields.get("messages"), list)):
        raise EarmarkError("bad_request", "The body must be an object with a list of `messages`.", 422)
    if len(fields["messages"]) > MOST_TURNS:
        raise EarmarkError("bad_request", f"A request may have at most {MOST_TURNS:,} messages.", 422)
    with suppress(ValidationError):
        # Nothing else in such a request names the caller, since a web page can override its fields and headers.
        return Chat(body, fields, VapiCall.model_validate(fields.get("call")).hosted(), from_vapi=True)
    if not isinstance(given := fields.get("earmark") or {}, dict):
        raise EarmarkError("bad_request", "`earmark` must be an object, with a call_id.", 422)
    if not (given := dict(_named_in(headers)) | given):
        return Chat(body, fields, None)
    try:
        named = _Named.model_validate(given)
    except ValidationError as error:
        message = f"In `earmark` or the X-Earmark- headers, {explain(error.errors())}"
        raise EarmarkError("bad_request", message, 422) from None
    return Chat(body, fields, HostedCall(**named.model_dump(exclude={"language"})), named.language)


def reply_in(body: bytes) -> str | None:
    """The words of a completion, whole or streamed. None unless the model came to its end."""
    events = [line[5:] for line in body.splitlines() if line.startswith(b"data:")]
    words, finished = [], False
    for event in events or [body]:
        with suppress(orjson.JSONDecodeError, LookupError, TypeError, AttributeError):  # as at [DONE], or the usage
            choices = orjson.loads(event)["choices"]
            choice: dict[str, Any] = next((each for each in choices if not each.get("index")), {})
            words.append(_text_of(choice.get("delta") or choice.get("message") or {}))
            finished |= bool(choice.get("finish_reason"))
    return "".join(words) if finished else None


def _named_in(headers: Headers) -> Iterator[tuple[str, str]]:
    for name, value in headers.items():
        if name.startswith(_PREFIX) and value:
            try:
                yield name.removeprefix(_PREFIX).replace("-", "_"), value.encode("latin-1").decode()
            except UnicodeDecodeError:
                raise EarmarkError("bad_request", "An X-Earmark- header is not UTF-8.", 422) from None


def _text_of(message: dict[str, Any]) -> str:
    content = message.get("content")
    parts = content if isinstance(content, list) else [{"text": content}]
    texts = (part.get("text") for part in parts if isinstance(part, dict))
    return " ".join(text for text in texts if isinstance(text, str))
