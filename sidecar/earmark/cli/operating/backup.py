"""`earmark backup` and `earmark restore`. They work on the data folder itself."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli.common import Config, DataDir, settings_from
from earmark.cli.operating.admin import saved_log
from earmark.errors import EarmarkError

if TYPE_CHECKING:
    from earmark.settings import Settings

NO_FILE_IN_A_FLEET = "A fleet's ledger is in PostgreSQL. Use its own backups, and then `earmark restore --log FILE`."


def backup(
    file: Annotated[Path, typer.Argument(help="A new file, outside the data folder.")],
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Copy the ledger, still sealed and without the master key. The sidecar can go on serving."""
    from earmark.store.disk.backup import back_up
    from earmark.store.keys.key_files import MASTER_KEY_FILE, KeyFiles

    settings = settings_from(config, data_dir=data_dir)
    if settings.fleet.postgres_url:
        raise EarmarkError("bad_request", NO_FILE_IN_A_FLEET)
    back_up(existing_ledger(settings), file)
    print(f"Backed up to {file}. It opens only with today's master key, which is not in it.")
    if not settings.master_key and (key_file := KeyFiles(settings.data_dir, settings.key_dir).find(MASTER_KEY_FILE)):
        print(f"That key is {key_file}. Keep a copy of it, apart from the backup.")


def restore(
    file: Annotated[Path | None, typer.Argument(help="A backup. Without one, --log is applied in place.")] = None,
    log: Annotated[Path | None, typer.Option(help="An audit log saved after the backup was made.")] = None,
    master_key_file: Annotated[Path | None, typer.Option(help="The backup's master key, if it is not here.")] = None,
    accept_lost_log: Annotated[
        bool, typer.Option("--accept-lost-log", help="Go on even if later erasures can't be known.")
    ] = False,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Put a backup in the ledger's place, and erase again whatever was erased since. Stop the sidecar first."""
    from earmark.store.disk import backup as backups
    from earmark.store.disk.folder import DataFolder
    from earmark.store.keys.vault import Vault
    from earmark.store.ledger.database import open_ledger
    from earmark.store.privacy.audit import Line

    settings = settings_from(config, data_dir=data_dir)
    if not (file or log):
        raise EarmarkError("bad_request", "Give a backup, or --log, or both.")
    if file and settings.fleet.postgres_url:
        raise EarmarkError("bad_request", NO_FILE_IN_A_FLEET)
    if file and not file.is_file():
        raise EarmarkError("bad_file", f"There is no file {file}.")
    saved = [Line(entry.sequence, entry.event, entry.mac) for entry in saved_log(log)] if log else None
    old_key = _read_key(master_key_file) if master_key_file else ""
    if not file:
        existing_ledger(settings)
    with closing(DataFolder(settings.data_dir, settings.key_dir)) as folder:
        master_key = settings.master_key.get_secret_value() if settings.master_key else folder.master_key()
        if file:
            old_key = old_key or folder.keys.every_master_key()
            done = backups.restore(folder, file, master_key, backups.Later(saved, accept_lost_log), old_key)
        else:
            with closing(open_ledger(settings.fleet, folder.ledger)) as database:
                done = backups.catch_up(database, Vault(database, master_key), saved)
    print(f"Restored. Later entries of the audit log that were applied again: {done.applied}.")
    if done.log_lost:
        print("Whatever was erased, withdrawn or revoked after the backup is back. Do it again from your own records.")
    elif not done.own_log_read:
        print(f"Whatever was erased, withdrawn or revoked after {log} was saved is back. Do that again.")
    if done.replaced:
        print(f"The ledger that it replaced is {done.replaced}. No erasure reaches that, so delete it soon.")


def existing_ledger(settings: "Settings") -> Path:
    """Opening one that is not there would make an empty one."""
    from earmark.store.disk.folder import LEDGER_FILE

    ledger = settings.data_dir / LEDGER_FILE
    if not (settings.fleet.postgres_url or ledger.is_file()):
        raise EarmarkError("bad_data_dir", f"{settings.data_dir} holds no ledger. Check --data-dir.")
    return ledger


def _read_key(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise EarmarkError("bad_file", f"Cannot read a master key from {file} ({type(error).__name__}).") from None
