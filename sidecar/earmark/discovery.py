"""How a client finds a sidecar on the same machine: through its data folder, which says where its keys are."""

import os
from pathlib import Path

from platformdirs import user_config_path, user_data_path

DEFAULT_PORT = 8570
API_KEY_FILE = "api.key"
ADDRESS_FILE = "server.url"
KEY_FOLDER_FILE = "keys.path"


def default_data_dir() -> Path:
    return Path(os.environ.get("EARMARK_DATA_DIR") or user_data_path("earmark")).expanduser()


def default_key_dir() -> Path:
    """Not under the name "earmark", which on macOS is the data folder."""
    return Path(os.environ.get("EARMARK_KEY_DIR") or user_config_path("earmark-keys")).expanduser()


def key_folder_of(data_dir: str | Path | None, key_dir: Path) -> Path | None:
    """Where it was made, or else under the same name in `key_dir`, as on another machine."""
    if not (named := _read(data_dir, KEY_FOLDER_FILE)):
        return None
    moved = key_dir / Path(named).name
    return Path(named) if os.path.isdir(named) else moved  # noqa: PTH112 - Path's own raises without permission


def _read(data_dir: str | Path | None, name: str) -> str | None:
    try:
        return (Path(data_dir or default_data_dir()).expanduser() / name).read_text("utf-8-sig").strip()
    except (OSError, UnicodeError):
        return None


def find_url(data_dir: str | Path | None = None) -> str:
    return os.environ.get("EARMARK_URL") or _read(data_dir, ADDRESS_FILE) or f"http://127.0.0.1:{DEFAULT_PORT}"


def find_api_key(data_dir: str | Path | None = None) -> str | None:
    if key := os.environ.get("EARMARK_API_KEY") or _read(data_dir, API_KEY_FILE):
        return key
    key_folder = key_folder_of(data_dir, default_key_dir())
    return _read(key_folder, API_KEY_FILE) if key_folder else None
