"""Backing up the ledger, and restoring it without bringing back what was erased since."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.store.disk.files import put_in_place
from earmark.store.disk.folder import INDEX_FOLDER, DataFolder
from earmark.store.disk.replay import replay
from earmark.store.feed.log import after_restore
from earmark.store.index.build import builds_in, remove_build
from earmark.store.keys.vault import DIGEST_KEY, Vault
from earmark.store.ledger.database import Database
from earmark.store.ledger.sqlite import remove_ledger
from earmark.store.privacy import audit

REPLACED = "ledger.replaced.backup"
DRAFT = "ledger.restoring.backup"


@dataclass(frozen=True, slots=True)
class Later:
    """Where a restore learns what happened after the backup, beside the ledger that it replaces."""

    saved: Sequence[audit.Line] | None = None
    may_be_lost: bool = False


@dataclass(frozen=True, slots=True)
class Restored:
    applied: int  # entries of the audit log
    log_lost: bool
    replaced: Path | None = None
    own_log_read: bool = False  # that of the replaced ledger, which alone is sure to be up to date


def back_up(ledger: Path, target: Path) -> None:
    """One consistent moment of it, whether or not a sidecar is writing."""
    if target.exists() or target.resolve().is_relative_to(ledger.parent.resolve()):
        raise EarmarkError("bad_file", f"{target} exists or is in the data folder. Name a new file elsewhere.")
    draft = target.with_name(f"{target.name}.partial")
    with _draft(draft, f"Cannot back up {ledger} to {target}"):
        _copy(ledger, draft)
        put_in_place(draft, target)


def restore(folder: DataFolder, backup: Path, master_key: str, later: Later, old_key: str = "") -> Restored:
    """Nothing changes until the last step, which is one rename. `old_key` has the backup's among its lines."""
    draft = folder.path / DRAFT
    with _draft(draft, f"Cannot restore {backup}"):
        _copy(backup, draft)
        with closing(Database(draft, keep_copy=False)) as database:
            vault = _vault_of(database, f"{master_key}\n{old_key}")
            current = _log_in(folder.ledger, vault, required=later.saved is None and not later.may_be_lost)
            done = catch_up(database, vault, current, later.saved)
            if vault.master_key not in master_key.split():
                with database.write() as sql:
                    vault.rewrap(sql, master_key.split()[0])
        for build in builds_in(folder.path / INDEX_FOLDER):
            remove_build(build)
        replaced = _set_aside(folder.ledger)
        put_in_place(draft, folder.ledger)
    return Restored(done.applied, done.log_lost, replaced, current is not None)


def catch_up(database: Database, vault: Vault, *logs: Sequence[audit.Line] | None) -> Restored:
    """Brings a ledger that was put back by any means up to these logs. None is a log that could not be had."""
    lost = all(log is None for log in logs)
    with database.write() as sql:
        applied = replay(sql, vault, (line for log in logs for line in audit.chained(vault, log or ())))
        after_restore(sql)
        audit.record(sql, vault, "restore", None, log_lost=lost)
    database.scrub()
    return Restored(applied, lost)


def _vault_of(backup: Database, master_keys: str) -> Vault:
    try:
        return Vault(backup, master_keys)
    except EarmarkError as error:
        if error.code != "wrong_master_key":
            raise
        message = "The master key does not open this backup. Give the one that it was made under as --master-key-file."
        raise EarmarkError(error.code, message) from None


def _log_in(ledger: Path, vault: Vault, *, required: bool) -> list[audit.Line] | None:
    why = "There is none."
    if ledger.exists():
        try:
            with closing(Database(ledger, keep_copy=False)) as database, database.read() as sql:
                return list(audit.verified(sql, vault))
        except EarmarkError as error:
            why = error.message if error.code != "audit_broken" else "It is another ledger, or its log was changed."
    if required:
        message = (
            f"Later erasures can't be read from {ledger}. {why} Give a saved audit log with --log, or pass "
            "--accept-lost-log, which brings back whatever was erased after the backup was made."
        )
        raise EarmarkError("audit_log_lost", message)
    return None


def _copy(source: Path, target: Path) -> None:
    """Refuses what is not a whole ledger, which would otherwise open as an empty one."""
    target.touch(mode=0o600)
    address = f"{source.resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True)) as ledger, closing(sqlite3.connect(target)) as copy:
        ledger.backup(copy)
        copy.execute("PRAGMA journal_mode=DELETE")  # so that it is one file
        whole = copy.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok"
        if not (whole and copy.execute("SELECT 1 FROM meta WHERE name = ?", [DIGEST_KEY]).fetchone()):
            raise sqlite3.DatabaseError("it is damaged")


def _set_aside(ledger: Path) -> Path | None:
    """A write-ahead log left beside the new ledger would be read as its own."""
    replaced = ledger.with_name(REPLACED) if ledger.exists() else None
    if replaced:
        remove_ledger(replaced)
        for part in ledger.parent.glob(f"{ledger.name}*"):
            shutil.copy(part, f"{replaced}{part.name.removeprefix(ledger.name)}")
    for ending in ("-wal", "-shm"):
        Path(f"{ledger}{ending}").unlink(missing_ok=True)
    return replaced


@contextmanager
def _draft(path: Path, failure: str) -> Iterator[None]:
    try:
        remove_ledger(path)
        try:
            yield
        finally:
            remove_ledger(path)
    except (OSError, sqlite3.Error) as error:
        reason = (
            error.strerror if isinstance(error, OSError) else f"it is not a whole ledger, or the disk is full ({error})"
        )
        raise EarmarkError("bad_file", f"{failure}: {reason}.") from error
