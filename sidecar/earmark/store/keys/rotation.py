"""Replacing the master key. It is one transaction, and on either side of it a key that opens the ledger is kept."""

import time

from sqlalchemy import select

from earmark.errors import EarmarkError
from earmark.store.disk.folder import DataFolder
from earmark.store.keys.key_files import MASTER_KEY_FILE, new_master_key
from earmark.store.keys.vault import Vault
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import sidecars
from earmark.store.privacy import audit


def rotate_key_file(database: Database, folder: DataFolder) -> None:
    """The file holds both keys until the ledger has changed."""
    vault, new = Vault(database, folder.master_key()), new_master_key()
    folder.keys.begin_rotation(new, vault.master_key)
    _rewrap(database, vault, new)
    folder.keys.set_master_key(new)


def rotate_to(database: Database, folder: DataFolder, old: str | None, new: str) -> None:
    """To a key that the operator keeps. After a crash, running it again finishes it."""
    has_file = folder.keys.find(MASTER_KEY_FILE) is not None
    vault = Vault(database, f"{new}\n{old or (folder.master_key() if has_file else '')}")
    if vault.master_key != new:
        _rewrap(database, vault, new)
    if not old:
        folder.keys.give_up_master_key()


def _rewrap(database: Database, vault: Vault, new: str) -> None:
    with database.write() as sql:
        # One that went on running would wrap its new callers' keys with the old master key.
        if sql.scalar(select(sidecars.c.id).where(sidecars.c.alive_until > time.time()).limit(1)):
            raise EarmarkError("fleet_running", "Stop every sidecar of the fleet first. Nothing was changed.")
        vault.rewrap(sql, new)
        audit.record(sql, vault, "master_key_rotated", None)
    database.scrub()
