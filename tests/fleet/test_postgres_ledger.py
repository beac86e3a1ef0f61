"""What PostgreSQL changes about the ledger: many writers, leases, and one outbox for all."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from earmark import EarmarkError
from earmark.settings import Fleet
from earmark.store.disk.folder import DataFolder
from earmark.store.index.embedded import IndexUnavailableError
from earmark.store.ledger.callers import new_id
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import metadata
from earmark.store.privacy import audit
from earmark.store.store import Store
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.records import Call, Entry, Turn
from support.postgres import MASTER_KEY, eventually, open_store, query

NOW = datetime(2026, 3, 10, tzinfo=UTC)
X = np.eye(3, dtype=np.float32)[0]
BLOCKED = "datname = current_database() AND wait_event_type = 'Lock'"


@pytest.fixture
def folder(tmp_path):
    with closing(DataFolder(tmp_path)) as folder:
        yield folder


@pytest.fixture
def pair(folder, postgres_url):
    """Two members of one fleet, with one index."""
    with ExitStack() as stack:
        a, b = (stack.enter_context(closing(open_store(folder, postgres_url, "m", 3))) for _ in "ab")
        b.index = a.index
        a.api_keys.set_default("key")
        a.membership.beat("http://a")
        b.membership.beat("http://b")
        yield a, b


def words(call_id, text="I keep bees."):
    turn = Turn(id=new_id(), call_id=call_id, turn_id=new_id(), position=1, speaker="caller", text=text, said_at=NOW)
    return Admission(added=[Entry(turn, X[None])])


def add_call(store, name="ada"):
    call = Call(call_id=new_id(), started_at=NOW)
    return store.journal.add_finished("default", name, call, words(call.call_id))


def finish(store, job):
    return store.fusion.finish(job, [Entry(entry.record, X[None], fused=True) for entry in job.entries])


def let_die(url, member):
    query(url, f"UPDATE sidecars SET alive_until = 0 WHERE url = '{member}'")


def test_the_migrations_make_exactly_the_schema_on_postgres(postgres_url):
    with closing(Database(postgres_url)) as database, database.read() as sql:
        assert compare_metadata(MigrationContext.configure(sql), metadata) == []


def test_writers_on_postgres_that_read_first_never_cross(pair, postgres_url):
    def write(store):
        add_call(store)
        store.api_keys.issue("clinic", "agent")

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(write, pair * 12))
    store = pair[0]
    assert query(postgres_url, "SELECT count(*) FROM callers") == [(1,)]
    assert query(postgres_url, "SELECT count(DISTINCT generation) FROM records") == [(24,)]
    with store.database.read() as sql:
        assert len(list(audit.verified(sql, store.vault))) == 25


def test_turns_on_postgres_wait_only_for_their_own_caller_and_a_forget_waits_for_them(pair, postgres_url):
    def waiting():
        return query(postgres_url, f"SELECT count(*) FROM pg_stat_activity WHERE {BLOCKED}")[0][0]

    a, b = pair
    first, second, other = add_call(a), add_call(a), add_call(a, "bo")
    with ThreadPoolExecutor() as threads:
        with a.database.write_within(first):
            b.journal.append(other, words("other"), 0)
            same_caller = threads.submit(b.journal.append, second, words("second"), 0)
            eventually(lambda: waiting() == 1)
            forget = threads.submit(b.erasure.forget, "default", "ada")
            eventually(lambda: waiting() == 2)
            b.journal.append(other, words("other"), 0)
        same_caller.result()
        assert forget.result().records == 3
    assert query(postgres_url, "SELECT count(*) FROM records") == [(3,)]


def test_a_read_on_postgres_is_one_view(pair):
    a, b = pair
    add_call(a)
    with a.database.read() as sql:
        caller = a.callers.named(sql, "default", "ada")
        b.erasure.forget("default", "ada")
        assert len(a.records.read(sql, caller)) == 1
    assert a.caller_named("default", "ada") is None


def test_a_lease_on_postgres_is_one_sidecars_until_it_dies(pair, postgres_url):
    a, b = (store.membership for store in pair)
    assert (a.claim("work"), b.claim("work"), b.other_holder("work")) == (True, False, "http://a")
    b.release("work")
    assert not b.claim("work")
    unread = b.send("default", None)
    assert b.any_unread(unread)
    let_die(postgres_url, "http://a")
    assert b.beat("http://b").deaths == 1
    assert not b.any_unread(unread)
    assert (a.claim("other work"), b.claim("work")) == (False, True)
    assert a.beat("http://a").lost == {"work"}
    assert a.claim("other work")


def test_a_fusion_that_two_took_from_postgres_is_finished_once(pair):
    call = add_call(pair[0])
    jobs = [store.fusion.take(call) for store in pair]
    assert list(map(finish, pair, jobs)) == [True, False]


def test_a_call_live_elsewhere_on_postgres_is_not_fused_or_expired_and_a_lost_one_takes_no_turn(pair):
    a, b = pair
    rows = {}
    for call_id, name in (("known", "ada"), ("held", None)):
        assert a.membership.claim(a.vault.digest("call", "default", call_id))
        rows[call_id] = a.journal.open("default", name, Call(call_id=call_id, started_at=NOW), hold_s=0).id
        a.journal.append(rows[call_id], words(call_id), 0)
    assert (b.fusion.due([]), b.erasure.expire_held([])) == ([], 0)

    assert b.membership.claim(b.vault.digest("call", "default", "known"), by_force=True)
    with pytest.raises(EarmarkError, match="no longer has the call"):
        a.journal.append(rows["known"], words("known"), 0)
    for store in pair:
        store.membership.leave()
    assert (b.fusion.due([]), b.erasure.expire_held([])) == ([rows["known"]], 1)


def test_a_feeder_that_stalls_on_postgres_does_not_bring_a_forgotten_vector_back(pair, monkeypatch):
    a, b = pair
    finish(a, a.fusion.take(add_call(a)))
    caller, replace = a.caller_named("default", "ada"), a.index.replace

    def stalled(ids, points):
        monkeypatch.undo()
        b.erasure.forget("default", "ada")
        while b.feed_index():
            pass
        replace(ids, points)

    monkeypatch.setattr(a.index, "replace", stalled)
    a.feed_index()
    assert len(a.nearest(caller, "factual", X, 5)) == 1
    b.feed_index()
    assert a.nearest(caller, "factual", X, 5) == []


def test_a_qdrant_that_comes_back_empty_is_refilled_from_postgres_before_it_is_searched(pair, monkeypatch):
    from qdrant_client.http.exceptions import ResponseHandlingException

    def refuse(*_, **__):
        raise ResponseHandlingException(ConnectionRefusedError())

    def nearest():
        return store.nearest(store.caller_named("default", "ada"), "factual", X, 5)

    store, client = pair[0], pair[0].index._client
    finish(store, store.fusion.take(add_call(store)))
    store.feed_index()
    finish(store, store.fusion.take(add_call(store)))
    monkeypatch.setattr(client, "upsert", refuse)
    with pytest.raises(IndexUnavailableError):
        store.feed_index()
    monkeypatch.undo()
    for collection in client.get_collections().collections:
        client.delete_collection(collection.name)
    with pytest.raises(IndexUnavailableError):
        nearest()
    while store.index_is_behind():
        store.feed_index()
    assert len(nearest()) == 2


def test_another_embedding_model_joins_postgres_only_once_the_rest_have_stopped(pair, folder, postgres_url):
    a, b = pair
    call = add_call(a)
    finish(a, a.fusion.take(call))
    other = (folder, MASTER_KEY, "other", 4, Fleet(postgres_url=postgres_url))
    with pytest.raises(EarmarkError, match="stop every sidecar"):
        Store(*other)
    a.membership.leave()
    let_die(postgres_url, "http://b")
    with closing(Store(*other)) as changed:
        assert changed.fusion.due([]) == [call]
        assert changed.membership.era != a.membership.era
    with pytest.raises(EarmarkError, match="stop every sidecar"):
        b.membership.beat("http://b")


def test_postgres_is_upgraded_only_once_the_fleet_has_stopped_and_gets_a_new_index(pair, folder, postgres_url):
    a, b = pair
    query(postgres_url, "DROP TABLE webhooks, events, told, feeds")
    query(postgres_url, "ALTER TABLE callers DROP COLUMN look_at")
    query(postgres_url, "UPDATE alembic_version SET version_num = '1'")
    with pytest.raises(EarmarkError, match="stop every sidecar"):
        Database(postgres_url)
    assert query(postgres_url, "SELECT version_num FROM alembic_version") == [("1",)]
    a.membership.leave()
    let_die(postgres_url, "http://b")
    with closing(open_store(folder, postgres_url, "m", 3)) as upgraded:
        assert upgraded.membership.era != a.membership.era
        with upgraded.database.read() as sql:
            assert compare_metadata(MigrationContext.configure(sql), metadata) == []
    with pytest.raises(EarmarkError, match="stop every sidecar"):
        b.membership.beat("http://b")


@pytest.mark.parametrize("url", ["hunter2", "postgresql://ada:hunter2%zz@127.0.0.1/db"])
def test_a_bad_postgres_url_is_named_without_its_password(url):
    pytest.importorskip("psycopg")
    with pytest.raises(EarmarkError, match=r"fleet\.postgres_url") as refused:
        Database(url)
    assert "hunter2" not in str(refused.value)
