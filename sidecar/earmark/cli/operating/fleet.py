"""`earmark move-to-fleet`."""

from contextlib import closing

from earmark.cli.common import Config, DataDir, settings_from
from earmark.errors import EarmarkError


def move_to_fleet(data_dir: DataDir = None, config: Config = None) -> None:
    """Copy a stopped sidecar's memories into the empty PostgreSQL database at fleet.postgres_url."""
    from earmark.store.disk.folder import DataFolder
    from earmark.store.fleet.to_fleet import copy_to_fleet

    settings = settings_from(config, data_dir=data_dir)
    url, master_key = settings.fleet.postgres_url, settings.master_key
    if not (url and master_key):
        raise EarmarkError("bad_settings", "Set fleet.postgres_url, or EARMARK_FLEET__POSTGRES_URL, to move into.")
    with closing(DataFolder(settings.data_dir)) as folder:
        rows = copy_to_fleet(folder, master_key.get_secret_value(), url.get_secret_value())
    print(f"Copied callers: {rows['callers']}, calls: {rows['calls']}, records: {rows['records']}.")
    print(f"A forget in the fleet does not reach {folder.path}. Delete that folder once the fleet is running.")
