"""What the tests of both agent frameworks share. Every caller is invented."""

import asyncio
import inspect
import socket

import pytest

PATIENCE_S = 40
PHARMACY = "My pharmacy is the one on Juniper Street."
QUESTION = "Which pharmacy do I use?"


async def until(condition, timeout_s=PATIENCE_S):
    async with asyncio.timeout(timeout_s):
        while True:
            result = condition()
            if result := await result if inspect.isawaitable(result) else result:
                return result
            await asyncio.sleep(0.02)


def remember(client, caller, text=PHARMACY):
    client.remember(caller, [{"speaker": "caller", "text": text}], wait=True)


def stored(client, caller, call_id):
    calls = [call for call in client.inspect(caller).calls if call.call_id == call_id]
    return [(turn.speaker, turn.text) for call in calls for turn in call.turns]


def primers(messages):
    """Among messages in OpenAI's form."""
    return [m["content"] for m in messages if m["role"] != "tool" and "<memory>" in str(m.get("content"))]


def roles(messages):
    return [message["role"] for message in messages if message["role"] != "system"]


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Import it into a test module. Both frameworks have defaults that would call their makers' services."""
    refused = []

    def guard(owner, name, host_in):
        real = getattr(owner, name)

        def guarded(*arguments, **keywords):
            if (host := host_in(*arguments, **keywords)) not in (None, "127.0.0.1", "::1", "localhost", b"127.0.0.1"):
                refused.append(host)
                raise OSError(f"a test tried to reach {host}")
            return real(*arguments, **keywords)

        monkeypatch.setattr(owner, name, guarded)

    guard(socket, "getaddrinfo", lambda host, *_, **__: host)
    guard(socket.socket, "connect", lambda _, address: address[0] if isinstance(address, tuple) else None)
    yield
    assert not refused
