"""Which index proposes candidates for a long history."""

from contextlib import closing

import pytest

from earmark.engine.resources import memory_cache
from earmark.engine.resources.policies import Policies
from earmark.settings import Settings
from earmark.store.disk.folder import DataFolder
from support.postgres import open_store
from tests.sidecar.store.ledgers import add_call, fuse


@pytest.mark.parametrize("ledger", ["sqlite", "postgres"])
def test_only_a_server_is_spared_a_long_history(ledger, request, embedder, tmp_path, monkeypatch):
    url = request.getfixturevalue("postgres_url") if ledger == "postgres" else None
    with (
        closing(DataFolder(tmp_path / "data")) as folder,
        closing(open_store(folder, url, embedder.model_id, embedder.dimensions)) as store,
    ):
        store.api_keys.set_default("key")
        [vector] = embedder.embed(["The boiler leaks."])
        call = add_call(store, "ada", "The boiler leaks.", "The tap drips.", vector=vector, intent="fact")
        fuse(store, store.fusion.take(call), vector)
        memories = memory_cache.Memories(store, embedder, Policies(Settings(), embedder), 2**20)
        ada = store.caller_named("default", "ada")
        assert len(memories.fetch(ada, "What leaks?").proposed) == 2
        monkeypatch.setattr(memory_cache, "MOST_FOR_A_SERVER", 1)
        assert bool(memories.fetch(ada, "What leaks?").proposed) == (ledger == "sqlite")
