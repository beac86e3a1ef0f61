"""The data folder: one process at a time, and never one that is older than the folder."""

from pathlib import Path

from filelock import FileLock, Timeout

from earmark.discovery import ADDRESS_FILE, default_key_dir
from earmark.errors import EarmarkError
from earmark.store.disk.files import read_text, write_text
from earmark.store.keys.key_files import MASTER_KEY_FILE, KeyFiles

FORMAT = 2  # the number of the newest migration
LEDGER_FILE, INDEX_FOLDER = "ledger.db", "index"


def old_ledgers(path: Path) -> list[Path]:
    """The copies that an upgrade or a restore left. No erasure reaches them."""
    return sorted(path.glob("ledger.*.backup*"))


def _lock_of(path: Path) -> FileLock:
    return FileLock(path / "lock", mode=0o600, thread_local=False, blocking=False)


def is_in_use(path: Path) -> bool:
    if not (path / ADDRESS_FILE).exists():
        return False
    try:
        with _lock_of(path):  # a killed server leaves its address behind, but not its lock
            return False
    except Timeout:
        return True


def format_of(path: Path) -> int:
    """0 for a new folder. Raises if it is newer than this version."""
    found = read_text(path / "format") if (path / "format").exists() else "0"
    if not found.isdecimal() or int(found) > FORMAT:
        raise EarmarkError(
            "newer_format",
            f"{path} was written by a newer Earmark (format {found}; this one reads up to {FORMAT}). "
            "Nothing was changed. Upgrade Earmark to open it.",
        )
    return int(found)


class DataFolder:
    def __init__(self, path: Path, key_dir: Path | None = None) -> None:
        self.path = path
        self.keys = KeyFiles(path, key_dir or default_key_dir())
        self.ledger = path / LEDGER_FILE
        self._lock = _lock_of(path)
        try:
            format_of(path)
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire()
            # Raised before any migration, so that an older version also refuses a folder left half-way.
            self._write("format", str(FORMAT))
        except Timeout:
            message = f"Another Earmark process is using {path}. Stop it, or choose another --data-dir."
            raise EarmarkError("folder_in_use", message) from None
        except OSError as error:
            message = f"Cannot use {path} as the data folder: {error.strerror}. Choose another --data-dir."
            raise EarmarkError("bad_data_dir", message) from error

    def close(self) -> None:
        (self.path / ADDRESS_FILE).unlink(missing_ok=True)
        self._lock.release()

    def announce(self, url: str) -> None:
        self._write(ADDRESS_FILE, url)

    def master_key(self) -> str:
        """Made at the first start, and never for a ledger that is already there."""
        if not (self.keys.find(MASTER_KEY_FILE) or self.ledger.exists()):
            self.keys.make_master_key()
        return self.keys.master_key()

    def _write(self, name: str, text: str) -> None:
        try:
            write_text(self.path / name, text)
        except OSError as error:
            message = f"Cannot write in the data folder {self.path}: {error.strerror}. Check its disk and its owner."
            raise EarmarkError("bad_data_dir", message) from error
