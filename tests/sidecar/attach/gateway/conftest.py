from itertools import count
from uuid import uuid4

import pytest

from support.gateway import GatewayProcess, Outside
from support.sidecar import SidecarProcess

NUMBERS = (f"+1202555{line:04}" for line in count(1000))


@pytest.fixture(scope="session")
def _outside():
    with Outside() as server:
        yield server


@pytest.fixture
def outside(_outside):
    _outside.requests, _outside.answer = [], None
    return _outside


@pytest.fixture(scope="session")
def gateway(tmp_path_factory, sidecar, _outside):
    """Its calls never settle, so a reply is stored only when a later request shows it."""
    with GatewayProcess(tmp_path_factory.mktemp("gateway"), sidecar.url, _outside.url, settle_s=3600) as running:
        yield running


@pytest.fixture(scope="session")
def trusting(tmp_path_factory, _outside):
    """A gateway, and a client of its sidecar, which trusts caller ID."""
    folder = tmp_path_factory.mktemp("trusting")
    with (
        SidecarProcess(folder, EARMARK_IDENTITY__TRUST_CALLER_ID="true") as sidecar,
        GatewayProcess(folder, sidecar.url, _outside.url, timezone="America/Los_Angeles") as running,
        sidecar.client() as client,
    ):
        yield running, client


@pytest.fixture
def call_id():
    return uuid4().hex


@pytest.fixture
def number():
    return next(NUMBERS)
