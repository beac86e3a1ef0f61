"""The routes that only the command uses."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from earmark.cli.common import settings_from, sidecar
from earmark.client.clients import Client
from earmark.client.connection import Model, checked
from earmark.wire.base import Sent
from earmark.wire.crm import ImportRows, ImportRules, Row, RowsImported

PATIENCE_S = 24 * 3600  # a large index takes long to rebuild


class AdminClient(Client):
    def ask(self, route: str, reply: type[Model], body: type[Sent] = Sent, **fields: Any) -> Model:
        return self._post(f"admin/{route}", checked(body, **fields), reply)

    def import_rules(self) -> ImportRules:
        return self._post("import/rules", Sent(), ImportRules)

    def import_rows(self, rows: Sequence[Row], **options: bool) -> RowsImported:
        return self._post("import/rows", checked(ImportRows, rows=rows, **options), RowsImported)


@contextmanager
def admin_client(config: Path | None, data_dir: Path | None, url: str | None) -> Iterator[AdminClient]:
    with (
        sidecar(settings_from(config, data_dir=data_dir), url, speech=False) as found,
        AdminClient(**found, timeout_s=PATIENCE_S) as client,
    ):
        yield client
