"""A Qdrant server that refuses: in its documented form over TLS, and behind a real PostgreSQL ledger."""

import json
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from sqlalchemy import select

pytest.importorskip("qdrant_client")

from qdrant_client.http.exceptions import UnexpectedResponse

from earmark.settings import Fleet
from earmark.store.disk.folder import DataFolder
from earmark.store.index import stale_points
from earmark.store.index.embedded import IndexUnavailableError
from earmark.store.index.server_index import ServerIndex, connect
from earmark.store.ledger import schema
from earmark_pipelines.consent import Refused
from support.certificates import private_ca as private_ca
from support.postgres import open_store
from tests.sidecar.store.ledgers import MODEL, Z, add_call, feed, fuse, switch, turns

REASON = "Service internal error: " + "the write-ahead log can't grow, " * 8 + "no space left on device"
REFUSAL = json.dumps({"status": {"error": REASON}, "time": 0.001}).encode()


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(500)
        self.send_header("Content-Length", str(len(REFUSAL)))
        self.end_headers()
        self.wfile.write(REFUSAL)


@pytest.mark.parametrize("given_as", ["qdrant_ca_file", "SSL_CERT_FILE", None])
def test_its_whole_reason_is_given_once_its_ca_is_trusted(private_ca, monkeypatch, given_as):
    if given_as == "SSL_CERT_FILE":
        monkeypatch.setenv(given_as, str(private_ca.file))
    ca_file = private_ca.file if given_as == "qdrant_ca_file" else None
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.socket = private_ca.server.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        fleet = Fleet(
            postgres_url="unused", qdrant_url=f"https://127.0.0.1:{server.server_port}", qdrant_ca_file=ca_file
        )
        with (
            closing(ServerIndex(connect(fleet), "l", "era", 3)) as index,
            pytest.raises(IndexUnavailableError) as failed,
        ):
            index.prepare(lambda: None)
    assert (f"HTTP 500: {REASON}" if given_as else "CERTIFICATE_VERIFY_FAILED") in str(failed.value)


def test_erasures_go_ahead_of_points_that_it_refuses(tmp_path, postgres_url, monkeypatch):
    def refuse(*_, **__):
        raise UnexpectedResponse(500, "Internal Server Error", REFUSAL, {})

    def indexed(collection):
        return set(store.index.ids(collection, None)[0])

    monkeypatch.setattr(stale_points, "PAGE", 2)
    with closing(DataFolder(tmp_path)) as folder, closing(open_store(folder, postgres_url, MODEL, 3)) as store:
        store.api_keys.set_default("key")
        for name in ("forgotten", "withdrawn", "untouched"):
            call = add_call(store, name, "words", prosody={"pitch_median_hz": 180.0})
            fuse(store, store.fusion.take(call), emotion=Z)
        untouched, forgotten = (turns(store, name)["words"].id for name in ("untouched", "forgotten"))
        with monkeypatch.context() as full:
            for write in ("upsert", "create_payload_index"):
                full.setattr(store.index._client, write, refuse)
            with suppress(IndexUnavailableError):
                fuse(store, store.fusion.take(add_call(store, "late", "one", "two", "three")))
            store.erasure.forget("default", "forgotten")
            switch(store, "withdrawn", off=Refused.PROSODY)
            with pytest.raises(IndexUnavailableError, match="no space left"):
                store.feed_index()
            assert indexed("factual") == indexed("persona") == {untouched}
            with store.database.read() as sql:
                assert forgotten not in sql.scalars(select(schema.outbox.c.record)).all()
        feed(store)
        assert indexed("factual") == {untouched, *(turn.id for turn in turns(store, "late").values())}


def test_compose_names_a_version_of_every_image():
    services = yaml.safe_load((Path(__file__).parents[2] / "configs/compose.yaml").read_text())["services"]
    tags = [service["image"].partition(":")[2] for service in services.values() if "image" in service]
    assert tags and all(tag.lstrip("v")[:1].isdigit() for tag in tags)
