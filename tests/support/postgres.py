"""Empty databases on the PostgreSQL that `.ci/with-postgres` starts, and stores and sidecars that use them."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

from earmark.settings import Fleet
from earmark.store.index.points import veiled_size
from earmark.store.store import Store
from support.sidecar import SidecarProcess

SERVER = os.environ.get("EARMARK_TEST_POSTGRES")
MASTER_KEY = "ab" * 32


def query(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def new_database():
    if not SERVER:
        pytest.skip("needs PostgreSQL: run it under .ci/with-postgres, or set EARMARK_TEST_POSTGRES to a server's URL")
    name = f"earmark_test_{uuid4().hex}"
    query(SERVER, f"CREATE DATABASE {name}")
    try:
        yield urlsplit(SERVER)._replace(path=name).geturl()
    finally:
        query(SERVER, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres_url():
    with new_database() as url:
        yield url


@contextmanager
def pooled(url, folder):
    """Gives the URL of a PgBouncer in transaction mode, with fewer connections to that database than its clients."""
    import psycopg

    if not (program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")):
        pytest.skip("needs PgBouncer")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = urlsplit(url)
    login = f"user={server.username}" + (f" password={server.password}" if server.password else "")
    (settings := folder / "pgbouncer.ini").write_text(
        f"[databases]\n{server.path[1:]} = host={server.hostname} port={server.port or 5432} {login}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 6\nserver_round_robin = 1\n"
    )
    through = server._replace(netloc=f"{server.username}@127.0.0.1:{port}").geturl()

    def answers():
        assert pooler.poll() is None, "PgBouncer did not start"
        with suppress(psycopg.OperationalError):
            return query(through, "SELECT 1")

    as_owner = ["--user", "nobody"] if os.getuid() == 0 else []  # it refuses to run as root
    with subprocess.Popen([program, "--quiet", *as_owner, settings]) as pooler:
        try:
            eventually(answers)
            yield through
        finally:
            pooler.kill()


@pytest.fixture(params=["sqlite", "postgres"])
def ledger_url(request):
    """Runs a test on both ledgers. It is None for SQLite."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


def open_store(folder, ledger_url, model_id, dimensions):
    """On PostgreSQL, its index is the one for a Qdrant server, on the client's local mode."""
    if ledger_url is None:
        return Store(folder, None, model_id, dimensions)
    from qdrant_client import QdrantClient

    from earmark.store.index.server_index import ServerIndex

    store = Store(folder, MASTER_KEY, model_id, dimensions, Fleet(postgres_url=ledger_url))
    store.index = ServerIndex(QdrantClient(":memory:"), "ledger", "era", veiled_size(dimensions))
    while store.feed_index():
        pass
    return store


def fleet_sidecar(folder, url, **variables):
    folder.mkdir(exist_ok=True)
    return SidecarProcess(folder, EARMARK_FLEET__POSTGRES_URL=url, EARMARK_MASTER_KEY=MASTER_KEY, **variables)


def eventually(condition):
    """Gives its first true value."""
    for _ in range(2400):
        if value := condition():
            return value
        time.sleep(0.05)
    pytest.fail("it never happened")
