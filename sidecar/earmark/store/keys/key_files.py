"""The keys that Earmark makes for a data folder. They are kept outside it, so that a copy of it can't be read.

The data folder names its key folder, and so may be moved. Its copies name the same one, which is why a key folder is
left behind whole when its master key is replaced. A key file in the data folder itself comes first, and stays there.
"""

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from earmark.discovery import API_KEY_FILE, KEY_FOLDER_FILE, key_folder_of
from earmark.errors import EarmarkError
from earmark.store.disk.files import make_folder, read_text, sync, write_text
from earmark.store.keys.mounts import lost_before

log = logging.getLogger(__name__)
MASTER_KEY_FILE = "master.key"
KEY_FILES = (MASTER_KEY_FILE, API_KEY_FILE)
MADE_FOR_FILE = "made-for.txt"  # for a person who wonders whose keys these are
ELSEWHERE = "Set EARMARK_KEY_DIR to a lasting folder of its own, or set EARMARK_MASTER_KEY and EARMARK_API_KEY."


def new_api_key() -> str:
    return f"em_{secrets.token_urlsafe(32)}"


def new_master_key() -> str:
    return secrets.token_hex(32)


class KeyFiles:
    """Only the holder of the data folder's lock may make or change a key."""

    def __init__(self, data_dir: Path, key_dir: Path) -> None:
        self._data_dir = data_dir
        self._key_dir = key_dir.absolute()

    def find(self, name: str) -> Path | None:
        places = (self._data_dir, key_folder_of(self._data_dir, self._key_dir))
        return next((place / name for place in places if place and _may_exist(place / name)), None)

    def is_inside(self, name: str) -> bool:
        return (self._data_dir / name).exists()

    def master_key(self) -> str:
        """Two, a line each, while a rotation is unfinished."""
        place = key_folder_of(self._data_dir, self._key_dir) or self._data_dir
        file = self.find(MASTER_KEY_FILE) or place / MASTER_KEY_FILE
        try:
            return read_text(file)
        except (OSError, UnicodeError) as error:
            lacks = "no" if isinstance(error, FileNotFoundError) else "an unreadable"
            message = (
                f"{self._data_dir} holds memories, but there is {lacks} master.key in {file.parent}. "
                "Restore that file, or set EARMARK_MASTER_KEY."
            )
            raise EarmarkError("master_key_missing", message) from None

    def every_master_key(self) -> str:
        """Of all data folders, past and present, a line each. One may be a backup's."""
        found = []
        for file in self._key_dir.glob(f"*/{MASTER_KEY_FILE}"):
            with suppress(OSError, UnicodeError):
                found.append(read_text(file))
        return "\n".join(found)

    def make_master_key(self) -> None:
        file = self._change_key_folder(new_master_key()) / MASTER_KEY_FILE
        log.warning("Made the master key %s. Back it up, apart from the data: without it every memory is lost.", file)

    def api_key(self) -> str:
        """Made if there is none."""
        with _explained():
            file = self.find(API_KEY_FILE)
            if file is None:
                file = (self._data_dir if self.is_inside(MASTER_KEY_FILE) else self._key_folder()) / API_KEY_FILE
            if not (file.exists() and read_text(file)):
                write_text(file, new_api_key())
                log.info("Made the default API key %s", file)
            elif file.parent != self._data_dir:
                self._point_at(file.parent)  # it may have been moved, and a client does not read the settings
            return read_text(file)

    def begin_rotation(self, new: str, old: str) -> None:
        """Afterwards the file holds both."""
        if self.is_inside(MASTER_KEY_FILE) or len(self.master_key().split()) > 1:
            self.set_master_key(f"{new}\n{old}")
        else:
            self._change_key_folder(f"{new}\n{old}")

    def set_master_key(self, key: str) -> None:
        with _explained():
            write_text(self.find(MASTER_KEY_FILE) or self._key_folder() / MASTER_KEY_FILE, key)

    def give_up_master_key(self) -> None:
        """Once the operator keeps it."""
        (self._data_dir / MASTER_KEY_FILE).unlink(missing_ok=True)
        if self.find(MASTER_KEY_FILE):
            self._change_key_folder(None)

    def move_out(self) -> Path | None:
        """Takes the data folder's own key files to a key folder, and gives that. None if it has none."""
        if not any(map(self.is_inside, KEY_FILES)):
            return None
        folder = self._change_key_folder(self.master_key() if self.find(MASTER_KEY_FILE) else None)
        with _explained():
            if self.is_inside(API_KEY_FILE):
                write_text(folder / API_KEY_FILE, read_text(self._data_dir / API_KEY_FILE))
            for name in KEY_FILES:
                (self._data_dir / name).unlink(missing_ok=True)
            sync(self._data_dir)
        return folder

    def check_place(self, folder: Path) -> None:
        """Refuses one where a key would be copied with the data, or lost before it."""
        if folder.resolve().is_relative_to(self._data_dir.resolve()):
            why = "it is in the data folder"
        elif end := lost_before(folder, self._data_dir):
            why = f"it would not outlive {end}, and the memories in {self._data_dir} would"
        else:
            return
        raise EarmarkError("bad_key_dir", f"No key was made in {folder}, since {why}. {ELSEWHERE}")

    def _key_folder(self) -> Path:
        """One that is missing keeps its name, so that its master key can still be put back."""
        folder = self._prepared(key_folder_of(self._data_dir, self._key_dir) or self._key_dir / _new_name())
        self._point_at(folder)
        return folder

    def _change_key_folder(self, master_key: str | None) -> Path:
        """To a new one beside it, which is filled before the data folder names it."""
        with _explained():
            api_key_file, before = self.find(API_KEY_FILE), key_folder_of(self._data_dir, self._key_dir)
            folder = self._prepared((before.parent if before else self._key_dir) / _new_name())
            if master_key:
                write_text(folder / MASTER_KEY_FILE, master_key)
            if api_key_file and not self.is_inside(API_KEY_FILE):
                write_text(folder / API_KEY_FILE, read_text(api_key_file))
            self._point_at(folder)
        return folder

    def _prepared(self, folder: Path) -> Path:
        self.check_place(folder.parent)
        make_folder(folder)
        write_text(folder / MADE_FOR_FILE, str(self._data_dir.absolute()))
        return folder

    def _point_at(self, folder: Path) -> None:
        pointer = self._data_dir / KEY_FOLDER_FILE
        if not (pointer.exists() and read_text(pointer) == str(folder)):
            write_text(pointer, str(folder))


def _new_name() -> str:
    return secrets.token_hex(8)


def _may_exist(file: Path) -> bool:
    """A key that this user can't see is not one to be made again."""
    try:
        file.lstat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = error.filename or "the key folder"
        raise EarmarkError("bad_key_dir", f"Cannot keep a key at {place}: {error.strerror}. {ELSEWHERE}") from error
