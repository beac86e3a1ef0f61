"""Each released format's folder opens whole. They come from scripts/write_format_fixture.py, and never change."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from earmark import Client
from earmark.engine.answers.inspecting import inspection
from earmark.store.calls.rereading import CURSOR, EVERY_CALL
from earmark.store.disk.folder import FORMAT, DataFolder
from earmark.store.store import Store
from earmark_models.embedding import DEFAULT_MODEL
from earmark_pipelines.recall.working_set import WorkingSet
from support.postgres import eventually
from support.sidecar import SidecarProcess

MASTER_KEY = "0f" * 32


def within(then, now):
    """Everything that was there still is. There may be more fields."""
    if isinstance(then, dict):
        if then.get("status") == "historical":  # it used to be dated by its end, and is now by when it was said
            then = then | {"said_at": then["valid_from"] or then["said_at"]}
        return all(within(value, now[key]) for key, value in then.items())
    if isinstance(then, list):
        return len(then) == len(now) and all(map(within, then, now))
    return now == (pytest.approx(then) if isinstance(then, float) else then)


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(tmp_path, request):
    return shutil.copytree(Path(__file__).with_name(f"format-{request.param}"), tmp_path / "data")


@pytest.fixture
def seen(folder):
    return json.loads((folder / "inspected.json").read_text())


def test_a_folder_of_each_format_opens_whole(folder, seen):
    """With no sidecar, whose analyser would read the calls again meanwhile."""
    with closing(DataFolder(folder)) as data, closing(Store(data, MASTER_KEY, DEFAULT_MODEL, 384)) as store:
        for tenant, then in zip(("default", "clinic"), seen["by_key"].values(), strict=True):
            ada, memory = store.caller_named(tenant, "ada"), WorkingSet()
            stored = store.changes(ada.id, 0)
            memory.update(stored.entries, stored.imported, stored.notes)
            now = inspection(memory, store.calls_of(ada), datetime.fromisoformat(seen["at"]))
            assert then["episodes"]
            assert within(then, now.model_dump(mode="json"))


def is_read_again(folder):
    with closing(sqlite3.connect(folder / "ledger.db")) as ledger:
        cursor = ledger.execute("SELECT value FROM meta WHERE name = ?", [CURSOR]).fetchone()
    return cursor and cursor[0].decode().endswith(EVERY_CALL)


def gist(inspected):
    """What no new reading may change."""
    texts = [turn["text"] for call in inspected["calls"] for turn in call["turns"]]
    facts = [(f["id"], f["value"], f["status"]) for f in inspected["facts"] if f["relation"] in ("home", "allergy")]
    return texts, facts


def test_a_sidecar_reads_its_calls_again_and_loses_nothing(tmp_path, folder, seen):
    with SidecarProcess(tmp_path, EARMARK_MASTER_KEY=MASTER_KEY) as sidecar:
        eventually(lambda: is_read_again(folder))
        for key, then in seen["by_key"].items():
            assert gist(Client(sidecar.url, key).inspect("ada", at=seen["at"]).model_dump(mode="json")) == gist(then)
        client = sidecar.client()
        assert "Thornycroft" in client.recall("ada", "Something is wrong with my boiler.", at=seen["at"]).primer
        assert not client.consent("bo").prosody
        assert not client.inspect("cy").calls
