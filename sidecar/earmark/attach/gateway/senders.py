"""Proof of who sent a request: a shared secret, or a signature that is fresh and has not been used before."""

import hmac
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cachetools import TTLCache
from pydantic import SecretStr
from starlette.datastructures import Headers

from earmark.errors import EarmarkError

MOST_SIGNATURES = 500_000


def unauthorized(message: str) -> EarmarkError:
    return EarmarkError("unauthorized", message, 401)


def check_bearer(headers: Headers, secret: SecretStr | None, setting: str, other_header: str = "") -> None:
    offered = headers.get(other_header) or headers.get("authorization", "").rpartition(" ")[2]
    if not (secret and hmac.compare_digest(offered.encode(), secret.get_secret_value().encode())):
        raise unauthorized(f"Send `Authorization: Bearer KEY`, where KEY is gateway.{setting}.")


class Signatures:
    """One platform's HMAC-SHA256 signatures. `signed` joins a timestamp and a body as that platform does."""

    def __init__(
        self, secret: SecretStr, setting: str, good_for_s: float, signed: Callable[[bytes, bytes], bytes]
    ) -> None:
        self._key = secret.get_secret_value().encode()
        self._setting = setting
        self._good_for_s = good_for_s
        self._signed = signed
        # Twice as long, since a sender's clock may be that far ahead.
        self._used: TTLCache[str, bool] = TTLCache(MOST_SIGNATURES, 2 * good_for_s)

    def check_time(self, timestamp: str) -> None:
        """It may be in seconds or in milliseconds."""
        if not (timestamp.isascii() and timestamp.isdigit() and len(timestamp) <= 13):
            raise unauthorized("The request has no signature with a timestamp, or a malformed one.")
        sent_at = int(timestamp) / (1000 if len(timestamp) == 13 else 1)
        if abs(time.time() - sent_at) > self._good_for_s:
            raise unauthorized(f"The signature is over {self._good_for_s / 60:g} minutes from now. Check the clock.")

    @contextmanager
    def spend(self, timestamp: str, digest: str, body: bytes) -> Iterator[None]:
        """If the block fails the signature stays good, since a platform may retry with the same one."""
        expected = hmac.digest(self._key, self._signed(timestamp.encode(), body), "sha256").hex()
        if not hmac.compare_digest(digest.encode(), expected.encode()):
            raise unauthorized(f"The signature does not match the body. Check gateway.{self._setting}.")
        if expected in self._used:
            raise EarmarkError("replayed", "This request has been received before.", 409)
        self._used[expected] = True
        try:
            yield
        except BaseException:
            self._used.pop(expected, None)
            raise


def dotted(timestamp: bytes, body: bytes) -> bytes:
    return timestamp + b"." + body


def fields_of(header: str) -> dict[str, str]:
    """Of a header such as `t=1,v0=ab`."""
    return {name.strip(): value for name, _, value in (field.partition("=") for field in header.split(","))}
