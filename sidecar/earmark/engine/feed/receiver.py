"""One signed request to a webhook's address, as the Standard Webhooks specification has it."""

import asyncio
import base64
import hmac
import socket
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address

import httpx

from earmark.engine.resources.llm_gateway import retry_after_s
from earmark.errors import EarmarkError
from earmark.settings import Feed
from earmark.store.feed.webhooks import SECRET_PREFIX, Endpoint
from earmark.store.keys.api_keys import DEFAULT_TENANT
from earmark.wire.feed import Change

TIMEOUT_S = 15
LONGEST_ASKED_S = 3600  # by Retry-After
LONGEST_REPLY = 2**16  # bytes. It is read only so that the connection can be used again


class NotDelivered(Exception):
    """`trouble` is shown to admins and logged, so it holds nothing of the receiver's reply but its status."""

    def __init__(self, trouble: str, *, gone: bool = False, wait_s: float = 0) -> None:
        super().__init__(trouble)
        self.trouble = trouble
        self.gone = gone
        self.wait_s = wait_s


async def allowed_addresses(url: httpx.URL, tenant: str, settings: Feed) -> list[str]:
    """A tenant's admin need not be the operator, and must not reach into the operator's network."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise _refused("Its host's name was not found.") from None
    addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
    for written in addresses:
        address = ip_address(written)
        address = getattr(address, "ipv4_mapped", None) or address
        if address.is_link_local or address.is_multicast or address.is_unspecified:
            raise _refused("Its host is link-local, or is no single machine.")
        if address.is_global and url.scheme != "https":
            raise _refused("Events hold callers' words, so a public address must be https.")
        if not (address.is_global or tenant == DEFAULT_TENANT or url.host in map(str.lower, settings.private_hosts)):
            raise _refused("Its host is on a private network, and the operator has not put it in feed.private_hosts.")
    return addresses


async def deliver(http: httpx.AsyncClient, tenant: str, endpoint: Endpoint, change: Change, settings: Feed) -> None:
    url, body, now = httpx.URL(endpoint.url), change.model_dump_json().encode(), str(int(time.time()))
    headers = {
        "host": url.netloc.decode(),
        "content-type": "application/json",
        "user-agent": "Earmark",
        "webhook-id": change.id,
        "webhook-timestamp": now,
        "webhook-signature": _signatures(endpoint.secrets, f"{change.id}.{now}.".encode() + body),
    }
    try:
        async with asyncio.timeout(TIMEOUT_S):  # httpx's own is for each read, which a trickle would never meet
            *others, last = await allowed_addresses(url, tenant, settings)
            for address in others:
                with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                    return await _post(http, url, address, headers, body)
            return await _post(http, url, last, headers, body)
    except EarmarkError as error:
        raise NotDelivered(error.message) from None
    except (TimeoutError, httpx.TimeoutException):
        raise NotDelivered("It did not answer in time.") from None
    except httpx.HTTPError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise NotDelivered("Its certificate is not trusted. If its CA is private, set feed.ca_file.") from None
        raise NotDelivered(f"It could not be reached ({type(error).__name__}).") from None


async def _post(http: httpx.AsyncClient, url: httpx.URL, address: str, headers: dict[str, str], body: bytes) -> None:
    """To the very address that was checked: a second look-up of the name could give another."""
    named = {"sni_hostname": url.raw_host.decode()}
    async with http.stream(
        "POST", url.copy_with(host=address), headers=headers, content=body, extensions=named
    ) as reply:
        if not reply.is_success:
            wait_s = retry_after_s(reply.headers.get("retry-after", ""), datetime.now(UTC), LONGEST_ASKED_S)
            advice = " Redirects are not followed." if reply.is_redirect else ""
            raise NotDelivered(
                f"It answered {reply.status_code}.{advice}", gone=reply.status_code == 410, wait_s=wait_s
            )
        async for _ in reply.aiter_raw():
            if reply.num_bytes_downloaded > LONGEST_REPLY:
                break


def _signatures(secrets: Iterable[str], signed: bytes) -> str:
    keys = (base64.b64decode(secret.removeprefix(SECRET_PREFIX)) for secret in secrets)
    return " ".join(f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}" for key in keys)


def _refused(why: str) -> EarmarkError:
    return EarmarkError("bad_address", f"That address can't be used. {why}", 403)
