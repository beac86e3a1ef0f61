from contextlib import closing

import pytest

from earmark.store.disk.folder import DataFolder
from support.postgres import ledger_url, open_store, postgres_url  # noqa: F401
from tests.sidecar.store.ledgers import MODEL


@pytest.fixture
def folder(tmp_path):
    with closing(DataFolder(tmp_path / "data")) as folder:
        yield folder


@pytest.fixture
def store(folder, ledger_url):  # noqa: F811
    with closing(open_store(folder, ledger_url, MODEL, 3)) as store:
        store.api_keys.set_default("key")
        yield store
