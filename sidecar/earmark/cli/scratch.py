"""A sidecar for the demos and the comparison, whose data goes with it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from earmark.cli.common import settings_from


@contextmanager
def scratch_sidecar(config: Path | None, *, speech: bool, **flags: Any) -> Iterator[dict[str, Any]]:
    """Gives its client options."""
    from earmark.server.run import running_here
    from earmark.store.keys.key_files import new_master_key

    key = secrets.token_urlsafe()
    with TemporaryDirectory(prefix="earmark-scratch-") as folder:
        own = {"data_dir": folder, "language": "en", "speech": {"enabled": speech}}
        keys = {"api_key": key, "master_key": new_master_key()}  # in no file, so nothing is left of them
        alone = {"postgres_url": None, "qdrant_url": None}  # whatever the settings say, it never joins a fleet
        with running_here(settings_from(config, **own, **keys, fleet=alone, **flags)) as url:
            yield {"url": url, "api_key": key}
