"""The one way out to an OpenAI-compatible endpoint: throttled, retried, and bounded in time and size."""

import asyncio
import logging
import random
import re
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel

from earmark.llm_endpoint import completions_url, headers_for
from earmark.settings import Llm

log = logging.getLogger(__name__)
T = TypeVar("T")
ATTEMPTS = 3
FIRST_BACKOFF_S = 0.5
LONGEST_PAUSE_S = 120.0
MOST_REPLY_BYTES = 256 * 1024
PASSING_REFUSALS = (408, 409, 429)
# Outside JSON mode, models think aloud first and fence their JSON.
WRAPPING = re.compile(r"\A(?:<think>.*?</think>\s*)?(?:```(?:json)?)?|```\Z", re.DOTALL | re.IGNORECASE)


class LlmError(Exception):
    """Its message is always Earmark's own, since an endpoint's can repeat the caller's words or the key."""

    def __init__(self, cause: str, *, passing: bool = True) -> None:
        super().__init__(cause)
        self.passing = passing


class _JsonModeRefusedError(Exception):
    """As LM Studio refuses it."""


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Completion(BaseModel):
    choices: list[_Choice]


def retry_after_s(header: str, now: datetime, longest_s: float = LONGEST_PAUSE_S) -> float:
    """The header is seconds or a date. One that is neither asks for no pause."""
    try:
        seconds = float(header)
    except ValueError:
        try:
            until = parsedate_to_datetime(header)
        except (ValueError, OverflowError):
            return 0.0
        seconds = (until.replace(tzinfo=until.tzinfo or UTC) - now).total_seconds()
    return min(seconds, longest_s) if seconds > 0 else 0.0


class Throttle:
    """Spaces requests evenly, first come first served. A pause holds back those already waiting too."""

    def __init__(self, requests_per_minute: float) -> None:
        self._gap_s = 60 / requests_per_minute
        self._open_at = 0.0
        self._queue = asyncio.Lock()

    async def wait(self) -> None:
        async with self._queue:
            while (left_s := self._open_at - time.monotonic()) > 0:  # noqa: ASYNC110 (a pause can move the time)
                await asyncio.sleep(left_s)
            self.pause(self._gap_s)

    def pause(self, seconds: float) -> None:
        self._open_at = max(self._open_at, time.monotonic() + seconds)


class LlmGateway:
    def __init__(self, settings: Llm) -> None:
        self._settings = settings
        self._throttle = Throttle(settings.requests_per_minute)
        self._url = completions_url(str(settings.url))
        self._has_json_mode = True
        self._http = httpx.AsyncClient(headers=headers_for(self._url, settings.api_key), timeout=None)

    async def close(self) -> None:
        await self._http.aclose()

    async def ask(
        self, messages: list[dict[str, str]], parse: Callable[[str], T], before_sending: Callable[[], Awaitable[None]]
    ) -> T:
        """`parse` raises ValueError at a bad answer. `before_sending` may raise, to withdraw words that had to wait."""
        attempt = 1
        while True:
            await self._throttle.wait()
            await before_sending()
            try:
                return _parsed(await self._post(messages), parse)
            except _JsonModeRefusedError:
                log.info("The LLM refuses JSON mode, so it is asked without.")
                self._has_json_mode = False
                continue
            except LlmError as error:
                if attempt == ATTEMPTS or not error.passing:
                    raise
                log.info("Attempt %d of %d failed. %s", attempt, ATTEMPTS, error)
            await asyncio.sleep(FIRST_BACKOFF_S * 2 ** (attempt - 1) * random.uniform(1, 1.25))
            attempt += 1

    async def _post(self, messages: list[dict[str, str]]) -> bytes:
        request: dict[str, Any] = {"model": self._settings.model, "messages": messages}
        if self._has_json_mode:
            request["response_format"] = {"type": "json_object"}
        try:
            # httpx's own timeout is for each read, so a reply that trickles would never meet it.
            async with (
                asyncio.timeout(self._settings.timeout_s),
                self._http.stream("POST", self._url, json=request) as response,
            ):
                if "response_format" in request and await _refuses_json_mode(response):
                    raise _JsonModeRefusedError
                if not response.is_success:
                    self._throttle.pause(retry_after_s(response.headers.get("Retry-After", ""), datetime.now(UTC)))
                    passing = response.is_server_error or response.status_code in PASSING_REFUSALS
                    raise LlmError(f"The LLM answered with HTTP {response.status_code}.", passing=passing)
                return await _body(response)
        except TimeoutError:
            raise LlmError(f"The LLM did not answer within {self._settings.timeout_s:g} s.") from None
        except httpx.HTTPError as error:
            raise LlmError(f"The connection to the LLM failed ({type(error).__name__}).") from None


async def _body(response: httpx.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > MOST_REPLY_BYTES:
            raise LlmError(f"The LLM's answer was over {MOST_REPLY_BYTES // 1024} KiB.")
    return bytes(body)


async def _refuses_json_mode(response: httpx.Response) -> bool:
    return response.status_code in (400, 422) and bool(re.search(b"response_format|json_object", await _body(response)))


def _parsed(body: bytes, parse: Callable[[str], T]) -> T:
    try:
        choices = _Completion.model_validate_json(body).choices if body.strip() else []
        if not choices or not (content := (choices[0].message.content or "").strip()):
            raise LlmError("The LLM's answer was empty.")
        return parse(WRAPPING.sub("", content))
    except ValueError:
        raise LlmError("The LLM's answer was not the JSON that was asked for.") from None
