"""One contract for every index: Edge, qdrant-client's local mode, and a server if QDRANT_URL names one."""

import os
import socket
from contextlib import closing

import numpy as np
import pytest

from earmark.settings import Fleet
from earmark.store.index.embedded import EdgeIndex, IndexUnavailableError
from earmark.store.index.points import Point, size_of
from earmark.store.ledger.callers import new_id

qdrant_client = pytest.importorskip("qdrant_client")
from qdrant_client.http.exceptions import UnexpectedResponse  # noqa: E402

from earmark.store.index.server_index import ServerIndex, connect  # noqa: E402

X, Y, Z = np.eye(3, dtype=np.float32)


def client_of(url):
    return connect(Fleet(postgres_url="unused", qdrant_url=url, qdrant_api_key=os.environ.get("QDRANT_API_KEY")))


def prepared(client, ledger, era="era", before_rebuild=lambda: None):
    index = ServerIndex(client, ledger, era, 3)
    index.prepare(before_rebuild)
    index.in_step = True
    return index


@pytest.fixture(params=["edge", "local mode", "server"])
def index(request, tmp_path):
    if request.param == "edge":
        with closing(EdgeIndex(tmp_path / "index", "m", 3, lambda: None)) as edge:
            yield edge
        return
    if request.param == "server" and not os.environ.get("QDRANT_URL"):
        pytest.skip("needs a Qdrant server: set QDRANT_URL")
    client = (
        client_of(os.environ["QDRANT_URL"]) if request.param == "server" else qdrant_client.QdrantClient(":memory:")
    )
    ledger = new_id()
    with closing(prepared(client, ledger)) as remote:
        yield remote
        for collection in client.get_collections().collections:
            if ledger in collection.name:
                client.delete_collection(collection.name)


def put(index, *points):
    index.replace([point.id for point in points], points)


def test_tenants_callers_and_collections_are_kept_apart_and_the_nearest_part_counts(index):
    near, far, taste = (new_id() for _ in range(3))
    put(
        index,
        Point(far, "t", "ada", "factual", (0.5 * X + Y)[None]),
        Point(near, "t", "ada", "factual", np.stack([Z, X])),
        Point(taste, "t", "ada", "persona", X[None]),
        Point(new_id(), "t", "bo", "factual", X[None]),
        Point(new_id(), "u", "ada", "factual", X[None]),
    )
    assert index.search("factual", "t", "ada", X, 5) == [near, far]
    assert index.search("factual", "t", "ada", X, 1) == [near]
    assert index.search("persona", "t", "ada", X, 5) == [taste]
    assert index.search("factual", "t", "nobody", X, 5) == []


def test_a_view_is_searched_by_itself_and_goes_when_its_point_is_replaced_without_it(index):
    one, engram = new_id(), np.eye(size_of("engram", 3), dtype=np.float32)[0]
    said = Point(one, "t", "ada", "factual", X[None], {"context": Y})
    put(index, said, Point(one, "t", "ada", "persona", None, {"engram": engram}))
    assert index.search("factual", "t", "ada", Y, 5, "context") == [one]
    assert index.search("persona", "t", "ada", engram, 5, "engram") == [one]
    assert index.search("persona", "t", "ada", X, 5) == []
    put(index, Point(one, "t", "ada", "factual", X[None]))
    assert index.search("factual", "t", "ada", Y, 5, "context") == []
    assert index.search("persona", "t", "ada", engram, 5, "engram") == []


def test_replacing_can_be_repeated_and_deletes_what_it_does_not_put(index):
    kept, gone = (Point(new_id(), "t", "ada", "factual", X[None]) for _ in range(2))
    put(index, kept, gone)
    for _ in range(2):
        index.replace([kept.id, kept.id, gone.id, new_id()], [kept])
        assert index.search("factual", "t", "ada", X, 5) == [kept.id]


def test_its_ids_come_in_pages(index):
    points = [Point(new_id(), "t", "ada", "factual", X[None]) for _ in range(1100)]
    put(index, *points)
    found, start = index.ids("factual", None)
    while start:
        page, start = index.ids("factual", start)
        found += page
    assert sorted(found) == sorted(point.id for point in points)


def test_a_servers_collections_are_rebuilt_only_when_missing_and_other_ledgers_are_left_alone():
    client, rebuilds = qdrant_client.QdrantClient(":memory:"), []
    prepared(client, "theirs")
    for era in ("first", "first", "second"):
        prepared(client, "ours", era, lambda era=era: rebuilds.append(era))
    assert rebuilds == ["first", "second"]
    kept = {collection.name.rpartition("_")[0] for collection in client.get_collections().collections}
    assert kept == {"earmark_theirs_era", "earmark_ours_second"}


def test_a_server_that_refuses_to_make_collections_has_the_ledger_queued_for_it_once(monkeypatch):
    def refuse(*_, **__):
        raise UnexpectedResponse(403, "Forbidden", b"", {})

    client, rebuilds = qdrant_client.QdrantClient(":memory:"), []
    index = ServerIndex(client, "ledger", "era", 3)
    monkeypatch.setattr(client, "create_collection", refuse)
    for _ in range(3):
        with pytest.raises(IndexUnavailableError, match="403"):
            index.prepare(lambda: rebuilds.append("queued"))
    monkeypatch.undo()
    index.prepare(lambda: rebuilds.append("queued"))
    assert rebuilds == ["queued"]
    assert index.ids("factual", None) == ([], None)


def test_a_server_that_does_not_answer_is_named_and_then_not_searched():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with closing(ServerIndex(client_of(f"http://127.0.0.1:{deaf.getsockname()[1]}"), "l", "era", 3)) as index:
            index.in_step = True
            with pytest.raises(IndexUnavailableError, match=r"fleet\.qdrant_url failed .*refused"):
                index.search("factual", "t", "ada", X, 5)
            with pytest.raises(IndexUnavailableError, match="out of reach"):
                index.search("factual", "t", "ada", X, 5)
