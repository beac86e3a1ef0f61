"""Filling a store directly, with three-dimensional vectors in place of a model's."""

import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import func, select

from earmark.store.disk.folder import DataFolder
from earmark.store.ledger.callers import new_id
from earmark.store.privacy import audit
from earmark_pipelines.consent import Refused
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.records import Call, Entry, Turn
from support.postgres import open_store

NOW = datetime(2026, 3, 10, tzinfo=UTC)
X, Y, Z = np.eye(3, dtype=np.float32)
MODEL = "three-dimensions"
sqlite_only = pytest.mark.parametrize("ledger_url", [None], ids=["sqlite"])


@contextmanager
def opened(path):
    with closing(DataFolder(path)) as folder, closing(open_store(folder, None, MODEL, 3)) as store:
        store.api_keys.set_default("key")
        yield store


def master_key_file(data_dir):
    return Path((data_dir / "keys.path").read_text().strip(), "master.key")


def add_call(store, name, *texts, tenant="default", call_id=None, first=1, vector=X, **fields):
    call = Call(call_id=call_id or new_id(), started_at=NOW)
    turn = {"call_id": call.call_id, "speaker": "caller", "said_at": NOW, **fields}
    turns = [Turn(id=new_id(), turn_id=str(at), position=at, text=text, **turn) for at, text in enumerate(texts, first)]
    return store.journal.add_finished(tenant, name, call, Admission(added=[Entry(t, vector[None]) for t in turns]))


def fuse(store, job, vector=Y, **views):
    done = store.fusion.finish(job, [Entry(e.record, vector[None], fused=True, views=views) for e in job.entries])
    feed(store)
    return done


def feed(store):
    while store.feed_index():
        pass


def switch(store, name, *, on=Refused.NOTHING, off=Refused.NOTHING):
    store.consent.switch("default", name, on, off)
    sweep(store)


def sweep(store):
    while store.consent.sweep([]):
        pass


def turns(store, name, tenant="default"):
    caller = store.caller_named(tenant, name)
    return {entry.record.text: entry.record for entry in store.changes(caller.id, 0).entries} if caller else {}


def count(store, table):
    with store.database.read() as sql:
        return sql.scalar(select(func.count()).select_from(table))


def log_of(store):
    with store.database.read() as sql:
        return list(audit.verified(sql, store.vault))


def actions(store):
    return [line.event["action"] for line in log_of(store)]


def wrapped_keys(ledger):
    with closing(sqlite3.connect(ledger)) as file:
        return [key for (key,) in file.execute("SELECT wrapped_key FROM callers")]


def on_disk(folder, value, pattern="**/*"):
    return any(value in path.read_bytes() for path in folder.glob(pattern) if path.is_file())
