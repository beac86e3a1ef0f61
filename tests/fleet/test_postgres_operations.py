"""Moving a store to the fleet, and losing PostgreSQL or Qdrant for a while."""

import asyncio
import socket
import subprocess
from contextlib import closing

import httpx
import pytest

from earmark import Client, EarmarkError
from earmark.store.disk.folder import DataFolder
from earmark.store.fleet.to_fleet import copy_to_fleet
from earmark.store.ledger.database import Database
from support.postgres import MASTER_KEY, SERVER, eventually, fleet_sidecar, query
from support.sidecar import EARMARK, SidecarProcess
from support.socket_call import said, stored_texts

BOILER = "My boiler is a Thornycroft."
BY_MEANING = "Something is wrong with the water heater."
PATIENT = {"EARMARK_FLEET__LEASE_S": "3600"}  # so that no stall of a busy machine is taken for an outage


@pytest.fixture
def deaf_port():
    with closing(socket.socket()) as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def test_an_embedded_store_moves_to_postgres_whole_and_only_once(tmp_path, postgres_url):
    with SidecarProcess(tmp_path, EARMARK_MASTER_KEY=MASTER_KEY) as embedded:
        key = embedded.client().create_key("clinic", "admin").key
        clinic = Client(embedded.url, key)
        clinic.remember("ada", said(BOILER, "A: Noted.", "I live in Leeds."), wait=True)
        before = clinic.inspect("ada")
    member = fleet_sidecar(tmp_path / "fleet", postgres_url, **PATIENT)
    move = [*EARMARK, "move-to-fleet", "--data-dir", embedded.data_dir]
    assert "callers: 1, calls: 1" in subprocess.check_output(move, text=True, env=member.environment)
    for master_key, refusal in ((MASTER_KEY, "already holds a ledger"), ("cd" * 32, "does not open this ledger")):
        with closing(DataFolder(embedded.data_dir)) as folder, pytest.raises(EarmarkError, match=refusal):
            copy_to_fleet(folder, master_key, postgres_url)
    with member:
        clinic = Client(member.url, key)
        after = clinic.inspect("ada")
        assert (after.calls, [fact.text for fact in after.facts]) == (before.calls, [f.text for f in before.facts])
        assert "Thornycroft" in clinic.recall("ada", BY_MEANING).memories[0].text
        assert clinic.forget("ada").calls == 1


def test_a_postgres_that_is_away_at_the_start_is_named_in_one_line(deaf_port):
    pytest.importorskip("psycopg")
    with pytest.raises(EarmarkError, match=r"^.*refused.*fleet\.postgres_url.*$") as refused:
        Database(f"postgresql://ada:hunter2@127.0.0.1:{deaf_port}/earmark")
    assert "hunter2" not in str(refused.value)


async def test_a_call_keeps_every_turn_through_an_outage_of_postgres_and_needs_no_qdrant(
    tmp_path, postgres_url, deaf_port
):
    name = postgres_url.rpartition("/")[2]
    qdrant = {"EARMARK_FLEET__QDRANT_URL": f"http://127.0.0.1:{deaf_port}", "EARMARK_FLEET__QDRANT_API_KEY": "key"}
    with fleet_sidecar(tmp_path, postgres_url, EARMARK_LOG_FORMAT="json", **qdrant, **PATIENT) as sidecar:

        def probe(path):
            return httpx.get(f"{sidecar.url}/{path}", trust_env=False, timeout=60)

        async with sidecar.async_client() as client, client.live(caller="ada") as call:
            call.transcript("caller", "I keep bees.")
            await asyncio.to_thread(eventually, lambda: stored_texts(sidecar.client(), "ada"))
            log = sidecar.log.read_text()
            assert '"level":"error"' not in log
            assert '"logger":"py.warnings"' in log  # qdrant-client's, about a key sent without TLS
            query(SERVER, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            query(SERVER, f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
            call.transcript("caller", BOILER)
            await asyncio.to_thread(eventually, lambda: not call.connected and probe("healthz").status_code == 503)
            with pytest.raises(EarmarkError, match="PostgreSQL") as refused:
                await client.recall("ada", "bees")
            assert (refused.value.code, refused.value.status) == ("storage_unavailable", 503)
            assert 'earmark_dependency_up{dependency="postgres"} 0' in probe("metrics").text
            query(SERVER, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
            assert await call.end(wait=True)
        assert stored_texts(sidecar.client(), "ada") == ["I keep bees.", BOILER]
        assert "Thornycroft" in sidecar.client().recall("ada", BY_MEANING).memories[0].text
        assert query(postgres_url, "SELECT count(*) FROM outbox") == [(2,)]  # kept for when Qdrant is back
        assert 'earmark_dependency_up{dependency="index"} 0' in probe("metrics").text
        assert sidecar.log.read_text().count("fleet.qdrant_url failed") == 1
