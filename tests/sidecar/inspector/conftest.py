import httpx
import pytest

from support.socket_call import PATIENCE_S


@pytest.fixture
def private(sidecar):
    """Posts to one of the page's own routes."""

    def post(route, key=sidecar.key, **body):
        headers = {"Authorization": f"Bearer {key}"}
        url = f"{sidecar.url}/v1/inspector/{route}"
        return httpx.post(url, json=body, headers=headers, trust_env=False, timeout=PATIENCE_S)

    return post


@pytest.fixture
def say(client, caller):
    """Stores one call of the caller's words."""

    def remember(*texts, on=None, speaker="caller"):
        turns = [{"speaker": speaker, "text": text} for text in texts]
        return client.remember(caller, turns, started_at=on, wait=True)

    return remember
