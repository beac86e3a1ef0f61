"""What `earmark doctor` looks at. No check needs a sidecar, downloads a model, or makes or upgrades a ledger."""

import os
import shutil
import socket
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from earmark.discovery import API_KEY_FILE
from earmark.engine.resources.policies import Policies
from earmark.errors import EarmarkError
from earmark.settings import Settings
from earmark.store.disk.files import nearest_existing
from earmark.store.disk.folder import FORMAT, INDEX_FOLDER, LEDGER_FILE, format_of, is_in_use
from earmark.store.index.build import IndexBuild, whole_builds
from earmark.store.index.embedded import ROOM_BYTES
from earmark.store.keys.key_files import ELSEWHERE, MASTER_KEY_FILE, KeyFiles
from earmark.store.keys.mounts import lost_before
from earmark.store.keys.vault import Vault
from earmark.store.ledger.database import open_ledger
from earmark.store.privacy import audit, leftovers
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder

Level = Literal["ok", "note", "fault"]
Results = Iterator[tuple[Level, str]]


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    level: Level
    message: str


def check_up(settings: Settings) -> Iterator[Finding]:
    checks: tuple[Callable[[Settings], Results], ...] = (
        _folder,
        _disk,
        _port,
        _ledger,
        _key_files,
        _keys_and_audit,
        _index,
        _models,
    )
    for check in checks:
        name = check.__name__.replace("_", " ").strip()
        try:
            yield from (Finding(name, level, message) for level, message in check(settings))
        except EarmarkError as error:
            yield Finding(name, "fault", error.message)
        except OSError as error:
            yield Finding(name, "fault", f"Cannot use {error.filename}: {error.strerror}. Check its owner and mode.")


def _folder(settings: Settings) -> Results:
    path = settings.data_dir
    nearest = nearest_existing(path)
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        yield "fault", f"{nearest} is not a folder that this user can write in. Change its owner, or --data-dir."
    elif nearest != path:
        yield "note", f"{path} does not exist. The first start makes it."
    else:
        format_of(path)
        yield "ok", f"{path} is {'in use by a sidecar' if is_in_use(path) else 'free'}."
        for name in (LEDGER_FILE, INDEX_FOLDER):
            yield from _privacy_of(path / name, os.R_OK | os.W_OK)


def _privacy_of(file: Path, needs: int) -> Results:
    if file.exists() and not os.access(file, needs):
        yield "fault", f"This user cannot use {file}. Change its owner."
    elif file.exists() and file.stat().st_mode & 0o066 and file.parent.stat().st_mode & 0o011:
        yield "fault", f"Other users can read or change {file}. Run `chmod 700 {file.parent}`."


def _disk(settings: Settings) -> Results:
    free = shutil.disk_usage(nearest_existing(settings.data_dir)).free
    if free < ROOM_BYTES:
        yield "fault", f"Only {free >> 20} MB are free, so writes are or will soon be refused. Free some space."
    else:
        yield "ok", f"{free >> 20:,} MB are free."


def _port(settings: Settings) -> Results:
    host, port = settings.host, settings.port
    try:
        if not is_in_use(settings.data_dir):
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
            yield "ok", f"{host}:{port} is free."
    except OSError as error:
        yield "fault", f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."


def _ledger(settings: Settings) -> Results:
    ledger = settings.data_dir / LEDGER_FILE
    remedy = "Put a backup in its place with `earmark restore`."
    if settings.fleet.postgres_url:
        open_ledger(settings.fleet, ledger, upgrade=False).close()
        yield "ok", "PostgreSQL answers."
    elif ledger.exists():
        try:
            with closing(sqlite3.connect(f"{ledger.resolve().as_uri()}?mode=rw", uri=True)) as file:
                (verdict,) = file.execute("PRAGMA integrity_check(1)").fetchone()
                if file.execute("PRAGMA foreign_key_check").fetchone():
                    verdict = "some rows have lost their owners"
        except sqlite3.Error as error:
            verdict = str(error)
        yield ("ok", "It is whole.") if verdict == "ok" else ("fault", f"{ledger} is damaged: {verdict}. {remedy}")
    elif KeyFiles(settings.data_dir, settings.key_dir).find(MASTER_KEY_FILE):
        yield "fault", f"There is a master key but no {LEDGER_FILE}, so a start would begin empty. {remedy}"


def _key_files(settings: Settings) -> Results:
    path, keys = settings.data_dir, KeyFiles(settings.data_dir, settings.key_dir)
    to_be_made = []
    for key, name, given in (
        ("master key", MASTER_KEY_FILE, settings.master_key),
        ("default API key", API_KEY_FILE, settings.api_key),
    ):
        if given:
            yield "ok", f"The {key} is given in the environment or the settings."
        elif file := keys.find(name):
            yield "ok", f"The {key} is {file}" + ". Keep a copy, apart from the data." * (name == MASTER_KEY_FILE)
            yield from _privacy_of(file, os.R_OK)
            if end := lost_before(file, path):
                yield "note", f"{file} would not outlive {end}. Unless it is put back each time, move its folder."
        elif not (keys.is_inside(MASTER_KEY_FILE) or (name == MASTER_KEY_FILE and (path / LEDGER_FILE).exists())):
            to_be_made.append(key)
        if keys.is_inside(name):
            yield "note", f"{name} is in the data folder, and so in any copy of it. Run `earmark keys move-out`."
    if to_be_made:
        keys.check_place(settings.key_dir)
        if os.access(nearest := nearest_existing(settings.key_dir), os.W_OK | os.X_OK) and nearest.is_dir():
            yield "note", f"The next start makes the {' and the '.join(to_be_made)} in {settings.key_dir}."
        else:
            yield "fault", f"This user cannot make a key in {nearest}. {ELSEWHERE}"


def _keys_and_audit(settings: Settings) -> Results:
    path, given = settings.data_dir, settings.master_key
    if not (settings.fleet.postgres_url or (path / LEDGER_FILE).exists()):
        return
    master_keys = given.get_secret_value() if given else KeyFiles(path, settings.key_dir).master_key()
    if len(master_keys.split()) > 1:
        yield "fault", "A rotation of the master key was cut short. Run `earmark keys rotate-master` again."
    with closing(open_ledger(settings.fleet, path / LEDGER_FILE, upgrade=False)) as database:
        if database.found_format is None:
            return
        if database.found_format != str(FORMAT):
            yield "note", f"The ledger has format {database.found_format}. The next start upgrades it to {FORMAT}."
        vault = Vault(database, master_keys)
        yield "ok", "The master key opens the ledger."
        with database.read() as sql:
            try:
                yield "ok", f"The audit log is whole (entries: {sum(1 for _ in audit.verified(sql, vault))})."
            except EarmarkError as error:
                yield "fault", f"{error} {leftovers.TAMPERED}"
    yield from (("note", finding) for finding in leftovers.in_files(path))


def _index(settings: Settings) -> Results:
    path, model = settings.data_dir, settings.embedding.model
    if settings.fleet.qdrant_url:
        yield _qdrant_server(settings)
    elif not settings.fleet.postgres_url and (path / LEDGER_FILE).exists():
        usable = bool(whole_builds(path / INDEX_FOLDER, model))
        if usable and not is_in_use(path):  # Qdrant Edge can't be opened twice
            usable = (build := IndexBuild.newest(path / INDEX_FOLDER, model)) is not None
            if build:
                build.close()
        yield (
            ("ok", "It is there.")
            if usable
            else ("note", "It is missing, old or damaged. A sidecar rebuilds it unasked.")
        )


def _qdrant_server(settings: Settings) -> tuple[Level, str]:
    try:
        from earmark.store.index.server_index import connect

        with closing(connect(settings.fleet)) as client:
            client.get_collections()
    except Exception as error:
        advice = "Check fleet.qdrant_url, its key and CA file, and that the `fleet` extra is installed."
        return "fault", f"The Qdrant server can't be used ({type(error).__name__}). {advice}"
    return "ok", "The Qdrant server answers."


def _models(settings: Settings) -> Results:
    whisper = settings.speech.model or "openai/whisper-base" + ".en" * (settings.language == "en")
    embedders = dict.fromkeys([settings.embedding.model, DEFAULT_MODEL])
    folders = {name: _model_folder(name, settings) for name in (*embedders, *[whisper] * settings.speech.enabled)}
    for name in (name for name, folder in folders.items() if not folder.is_dir()):
        yield "note", f"{name} is not in {settings.model_dir}. The next start downloads it, which takes a network."
    if all(folders[name].is_dir() for name in embedders):
        try:
            Policies(settings, OnnxEmbedder(settings.embedding.model, settings.model_dir))
            yield "ok", "The text models load, and every tenant's rules can be built."
        except EarmarkError:
            raise
        except Exception as error:
            yield (
                "fault",
                f"A model does not load: {error}. Delete its folder in {settings.model_dir} to fetch it again.",
            )


def _model_folder(name: str, settings: Settings) -> Path:
    return Path(name) if Path(name).is_dir() else settings.model_dir / name.replace("/", "--")
