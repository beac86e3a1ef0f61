from contextlib import ExitStack

import pytest

from support.certificates import private_ca  # noqa: F401
from support.feeds import Admin
from support.postgres import fleet_sidecar, new_database
from support.receiver import Receiver
from support.sidecar import SidecarProcess


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def small(request, tmp_path_factory, private_ca):  # noqa: F811
    """A sidecar whose feeds hold 30 events, and whose tenants may send them to loopback."""
    folder = tmp_path_factory.mktemp("feed")
    settings = {
        "EARMARK_FEED__MOST_EVENTS": "30",
        "EARMARK_FEED__PRIVATE_HOSTS": '["127.0.0.1"]',
        "EARMARK_FEED__CA_FILE": str(private_ca.file),
    }
    with ExitStack() as stack:
        if request.param == "sqlite":
            yield stack.enter_context(SidecarProcess(folder, **settings))
        else:
            url = stack.enter_context(new_database())
            running = stack.enter_context(fleet_sidecar(folder, url, EARMARK_FLEET__LEASE_S="3600", **settings))
            yield running


@pytest.fixture
def admin(small):
    with Admin(small) as client:
        yield client
        client.feed("stop")


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running
