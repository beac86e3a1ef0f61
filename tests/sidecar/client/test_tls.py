"""The clients, through TLS under a private CA, to the real sidecar."""

import asyncio

import pytest

from earmark import AsyncClient, Client, EarmarkError
from support.certificates import private_ca as private_ca
from support.relay import relay_to
from support.socket_call import PATIENCE_S


@pytest.mark.parametrize("given_as", ["ca_file", "EARMARK_CA_FILE", "SSL_CERT_FILE"])
async def test_verbs_and_live_calls_trust_a_private_ca(sidecar, private_ca, caller, monkeypatch, given_as):
    options = {"ca_file": private_ca.file} if given_as == "ca_file" else {}
    if not options:
        monkeypatch.setenv(given_as, str(private_ca.file))
    async with relay_to(sidecar, private_ca.server) as relay, AsyncClient(relay.url, sidecar.key, **options) as client:
        assert (await client.inspect(caller)).calls == []
        with Client(relay.url, sidecar.key, **options) as blocking:
            assert (await asyncio.to_thread(blocking.inspect, caller)).calls == []
        call = await client.live(caller=caller).open(PATIENCE_S)
        assert call.connected
        assert await call.end(timeout_s=PATIENCE_S)


async def test_an_unknown_ca_is_refused_with_the_remedy(sidecar, private_ca, caller):
    async with relay_to(sidecar, private_ca.server) as relay, AsyncClient(relay.url, sidecar.key) as client:
        with pytest.raises(EarmarkError, match=r"CERTIFICATE_VERIFY_FAILED.*EARMARK_CA_FILE"):
            await client.inspect(caller)


@pytest.mark.parametrize("name", ["missing.pem", "ca.key"])
def test_a_file_with_no_certificates_is_named(sidecar, private_ca, caller, name):
    with pytest.raises(EarmarkError, match=f"CA file .*{name}"):
        Client(sidecar.url, sidecar.key, ca_file=private_ca.file.with_name(name)).inspect(caller)


def test_a_stale_ssl_cert_file_does_not_stop_plain_http(client, caller, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    assert client.inspect(caller).calls == []
