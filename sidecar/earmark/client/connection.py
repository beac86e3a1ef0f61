"""Where the sidecar is, and how its refusals become exceptions."""

import json
import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from earmark.client.trace_context import trace_headers
from earmark.discovery import find_api_key, find_url
from earmark.errors import EarmarkError
from earmark.tls import trusting

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")


@dataclass(frozen=True, slots=True)
class Address:
    """What is not given is looked up each time, since the sidecar may start, or move, after its client."""

    url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    data_dir: str | Path | None = None
    ca_file: str | Path | None = None

    def route(self, name: str) -> str:
        return f"{(self.url or find_url(self.data_dir)).rstrip('/')}/v1/{name}"

    def headers(self) -> dict[str, str]:
        key = (self.api_key or find_api_key(self.data_dir) or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise EarmarkError("unauthorized", "The API key has characters that no key has. Copy it again.", 401)
        return trace_headers() | ({"Authorization": f"Bearer {key}"} if key else {})

    def tls(self) -> ssl.SSLContext:
        return trusting(self.ca_file or os.environ.get("EARMARK_CA_FILE"))


def checked(shape: type[Model], **fields: Any) -> Model:
    from pydantic import ValidationError

    from earmark.wire.base import explain

    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        raise EarmarkError("bad_request", explain(error.errors()), 422) from None


def refusal(status: int, body: bytes | bytearray) -> EarmarkError:
    try:
        problem = json.loads(body)["error"]
        return EarmarkError(problem["code"], problem["message"], status)
    except (ValueError, LookupError, TypeError):
        return EarmarkError(
            "bad_reply", f"The server answered {status}, and not as Earmark does. Check its URL.", status
        )


def unreachable(url: str, error: Exception) -> EarmarkError:
    reason = str(error) or type(error).__name__
    untrusted = "CERTIFICATE_VERIFY_FAILED" in reason
    advice = "If its CA is private, give ca_file or EARMARK_CA_FILE." if untrusted else "Is `earmark serve` running?"
    return EarmarkError("unreachable", f"No answer from {url} ({reason}). {advice}", 503)
