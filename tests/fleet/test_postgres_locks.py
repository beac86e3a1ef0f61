"""Writers on one PostgreSQL: who waits for whom, and what holds when they race."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime

import pytest

from earmark import EarmarkError
from earmark.cli.admin_client import AdminClient
from earmark.engine.feed import news
from earmark.settings import Feed
from earmark.store.calls.journal import CallErasedError
from earmark.store.calls.moves import Moves
from earmark.store.disk.folder import DataFolder
from earmark.store.feed.log import EventLog
from earmark.store.feed.telling import Telling
from earmark.store.ledger.callers import new_id
from earmark.store.ledger.locks import owner_of_row
from earmark.store.privacy import leftovers
from earmark.wire.crm import Row, RowField
from earmark_models.embedding import DEFAULT_MODEL
from earmark_pipelines.consent import Refused
from earmark_pipelines.factual import load_relations
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.notes import Feedback
from earmark_pipelines.records import Call, Entry, Turn
from earmark_pipelines.sent_primers import SentPrimer
from support.postgres import eventually, fleet_sidecar, open_store, pooled, query
from support.socket_call import live_call, said, stored_texts
from tests.sidecar.store.ledgers import NOW, X, add_call, feed, fuse, log_of, switch, turns

WAITING = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
PATIENT = "SET LOCAL idle_in_transaction_session_timeout = 0"  # however slow the machine
also_pooled = pytest.mark.parametrize("url", ["direct", "pgbouncer"], indirect=True)


@pytest.fixture
def url(request, postgres_url, tmp_path):
    with ExitStack() as stack:
        direct = getattr(request, "param", "direct") == "direct"
        yield postgres_url if direct else stack.enter_context(pooled(postgres_url, tmp_path))


@pytest.fixture
def pair(url, tmp_path):
    with ExitStack() as stack:
        folder = stack.enter_context(closing(DataFolder(tmp_path / "data")))
        a, b = (stack.enter_context(closing(open_store(folder, url, "m", 3))) for _ in "ab")
        a.api_keys.set_default("key")
        log_in(a).start("default")
        yield a, b


@pytest.fixture
def behind(postgres_url):
    """Queues writes, in order, behind a transaction that is open. Their futures are done when the block ends."""

    @contextmanager
    def queue(transaction, *writes):
        with ThreadPoolExecutor() as threads, transaction as sql:
            sql.exec_driver_sql(PATIENT)
            futures = []
            for write in writes:
                futures.append(threads.submit(write))
                eventually(lambda: query(postgres_url, WAITING) == [(len(futures),)])
            yield sql, futures

    return queue


def log_in(store, most_events=1000):
    return EventLog(store.database, store.vault, store.callers, Feed(most_events=most_events))


@contextmanager
def lock_of(store, name):
    with store.database.write_for(store.vault.digest("caller", "default", name)) as sql:
        sql.exec_driver_sql(PATIENT)
        yield sql


def moves(store):
    return Moves(store.database, store.vault, store.callers)


def words(text):
    turn = Turn(id=new_id(), call_id="c", turn_id=new_id(), position=1, speaker="caller", text=text, said_at=NOW)
    return Admission(added=[Entry(turn, X[None])])


def tell(store):
    telling = Telling(store, 1000)
    seen, jobs = telling.take("default", [])
    found = news.of_each([job.look for job in jobs], load_relations(), datetime.now(UTC))
    telling.finish(seen, list(zip(jobs, found, strict=True)), [])


def told_of(store):
    return [change.data["caller"] for change in log_in(store).after_cursor("default", None, 1000)[2].changes]


@also_pooled
def test_a_held_write_on_postgres_delays_nothing_in_another_callers_life(pair, url):
    a, b = pair
    add_call(a, "ada", "first")
    with lock_of(a, "ada"):
        with closing(open_store(a.folder, url, "m", 3)) as newcomer:
            newcomer.membership.beat("http://newcomer")
        call, digest = b.journal.open("default", None, Call(call_id="c", started_at=NOW), 60).id, new_id()
        b.open_calls.opened(digest, call, 60)
        b.journal.append(call, words("kept"), 60)
        b.journal.move(call, "bo")
        b.journal.append(call, regretted := words("regretted"), 60)
        b.journal.append(call, Admission(erased=[regretted.added[0].record.id]), 60)
        bo = b.primers.write(call, [(SentPrimer(id=new_id(), at=NOW, occasion="asked"), None)])
        b.open_calls.closed(digest, call, may_reopen=False)
        assert fuse(b, b.fusion.take(call))
        (kept,) = turns(b, "bo").values()
        helped = Feedback(id=new_id(), at=NOW, about=(kept.id,), memory_id=kept.id, helped=True)
        assert b.notes.write(bo, [helped])
        b.learning.learn("default", lambda learned: learned)
        b.learning.shed_vectors(bo, [kept.id])
        b.learning.restore_vectors(bo, [kept.id])
        assert b.learning.claim_sleeper(0)
        b.open_calls.expire()
        b.journal.open("default", None, Call(call_id="unclaimed", started_at=NOW), -1)
        assert b.erasure.expire_held([]) == 1
        add_call(b, "cy", "remembered")
        moves(b).merge("default", "cy", "bo")
        switch(b, "bo", off=Refused.PROSODY)
        tell(b)
        assert set(told_of(b)) == {"bo"}
        b.api_keys.issue("default", "agent")
        assert b.erasure.forget("default", "bo").records == 2
        feed(b)
    tell(b)
    assert set(told_of(b)) == {"ada", "bo"}


def test_a_turn_on_postgres_that_waits_while_its_call_is_moved_waits_for_the_new_caller(pair, postgres_url):
    a, b = pair
    call = add_call(a, "ada", "first")
    add_call(a, "bo", "own")
    waited_for = "SELECT pg_blocking_pids(pid) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = "
    with ThreadPoolExecutor() as threads, lock_of(a, "bo") as bos:
        holder = bos.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        with lock_of(a, "ada") as sql:
            appended = threads.submit(b.journal.append, call, words("second"), 0)
            eventually(lambda: query(postgres_url, WAITING) == [(1,)])
            a.journal._move(sql, call, "bo")
        eventually(lambda: query(postgres_url, waited_for + "current_database()") == [([holder],)])
    appended.result()
    assert set(turns(a, "bo")) == {"first", "second", "own"}


def test_two_callers_on_postgres_cannot_both_start_one_call(pair, behind):
    a, b = pair
    starts = [
        lambda: add_call(a, "ada", "first", call_id="one"),
        lambda: add_call(b, "bo", "second", call_id="one"),
    ]
    with behind(a.database.write_for(a.vault.digest("call", "default", "one")), *starts) as (_, (first, second)):
        pass
    assert first.result()
    assert second.exception().code == "call_conflict"
    assert a.caller_named("default", "bo") is None


def test_on_postgres_a_strangers_refusal_holds_against_a_call_under_another_spelling(pair, behind):
    a, b = pair
    writes = [
        lambda: a.consent.switch("default", "ada", Refused.NOTHING, Refused.MEMORY),
        lambda: add_call(b, "ada\u200b", "first"),
    ]
    with behind(lock_of(a, "ada"), *writes) as (_, (_, remembered)):
        pass
    assert (remembered.result(), a.caller_named("default", "ada")) == (None, None)


def test_whoever_takes_a_call_over_on_postgres_sees_its_last_turn_and_no_later_one_is_stored(pair, behind):
    a, b = pair
    details, digest = Call(call_id="c", started_at=NOW), a.vault.digest("call", "default", "c")
    for store in pair:
        store.membership.beat("http://somewhere")
    a.membership.claim(digest)
    call = a.journal.open("default", "ada", details, 0).id

    def take_over():
        b.membership.claim(digest, by_force=True)
        return b.journal.open("default", "ada", details, 0)

    writes = [take_over, lambda: a.journal.append(call, words("too late"), 0)]
    with behind(a.database.write_within(call), *writes) as (sql, (reopened, late)):
        a.journal._append(sql, call, words("just in time"), 0)
    assert [turn.text for turn in reopened.result().turns] == ["just in time"]
    assert late.exception().code == "call_moved"


def test_upkeep_on_postgres_passes_over_a_busy_caller_and_comes_back(pair):
    a, b = pair
    for name in ("bo", "ada", "cy"):
        add_call(a, name, "first")
        tell(a)
    held = a.journal.open("default", None, Call(call_id="unclaimed", started_at=NOW), -1).id
    with a.database.write_for(owner_of_row(held)) as holding, lock_of(a, "ada") as sql:
        holding.exec_driver_sql(PATIENT)
        sql.exec_driver_sql(f"UPDATE events SET emptied = false WHERE caller = '{a.caller_named('default', 'ada').id}'")
        log_in(b, most_events=1).note_reader("default", 1000)
        log_in(b, most_events=1).drop_oldest("default")
        assert (set(told_of(b)), b.erasure.expire_held([])) == ({"ada", "cy"}, 0)
    log_in(b, most_events=1).drop_oldest("default")
    assert (told_of(b), b.erasure.expire_held([])) == ([], 1)


@also_pooled
def test_racing_writers_on_postgres_never_deadlock_and_leave_a_whole_ledger(pair, postgres_url):
    names = ["ada", "bo", "cy"]

    def work(seed):
        dice, store = random.Random(seed), pair[seed % 2]
        for _ in range(8):
            name, other = dice.sample(names, 2)
            call = add_call(store, name, "first", call_id=(call_id := new_id()))
            try:
                with suppress(CallErasedError):
                    store.journal.append(call, words("second"), 0)
                    match dice.randrange(5):
                        case 0:
                            store.journal.move(call, other)
                        case 1:
                            moves(store).move("default", call_id, other)
                        case 2:
                            moves(store).merge("default", name, other)
                        case 3:
                            store.erasure.forget("default", name)
                        case 4:
                            store.erasure.discard(call)
            except EarmarkError as error:
                if error.code != "not_found":  # a deadlock is storage_unavailable
                    raise
            tell(store)
            log_in(store, most_events=4).note_reader("default", 10_000)
            log_in(store, most_events=4).drop_oldest("default")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
    store = pair[0]
    feed(store)
    assert list(leftovers.in_ledger(store.database, store.vault)) == []
    assert {"move", "merge", "forget"} <= {line.event["action"] for line in log_of(store)}
    astray = "SELECT count(*) FROM records JOIN calls ON calls.id = records.call WHERE calls.caller != records.caller"
    assert query(postgres_url, astray) == [(0,)]
    assert query(postgres_url, "SELECT count(*) FROM records") == [
        (sum(len(store.changes(caller, 0).entries) for caller in store.learning.callers_of("default")),)
    ]


def test_a_crm_import_on_postgres_does_not_wait_for_another_caller(postgres_url, tmp_path):
    with (
        fleet_sidecar(tmp_path / "a", postgres_url) as sidecar,
        closing(DataFolder(tmp_path / "b")) as folder,
        closing(open_store(folder, postgres_url, DEFAULT_MODEL, 384)) as other,
        AdminClient(sidecar.url, sidecar.key) as client,
        lock_of(other, "ada"),
    ):
        imported = client.import_rows([Row(caller="bo", fields=[RowField(relation="home", values=["Leeds"])])])
        assert imported.rows[0].changed


def test_a_sidecar_makes_its_postgres_ledger_and_takes_a_call_through_pgbouncer(postgres_url, tmp_path):
    with pooled(postgres_url, tmp_path) as url, fleet_sidecar(tmp_path / "a", url, EARMARK_FLEET__LEASE_S="3600") as a:
        a.client().remember("ada", said("My boiler is a Thornycroft."), wait=True)
        with live_call(a, caller="ada") as call:
            assert "Thornycroft" in call.say("What make is my boiler?")["text"]
            call.end(wait=True)
        assert len(stored_texts(a.client(), "ada")) == 2
        a.client().forget("ada")
        assert stored_texts(a.client(), "ada") == []


@pytest.mark.parametrize(("url", "prepares"), [("direct", True), ("pgbouncer", False)], indirect=["url"])
def test_statements_are_prepared_on_postgres_unless_a_pooler_is_between(pair, prepares):
    with pair[0].database.statements() as sql:
        assert (sql.connection.driver_connection.prepare_threshold is not None) == prepares
