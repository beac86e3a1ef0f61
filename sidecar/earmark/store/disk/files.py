"""Small files that are read and written whole."""

import os
from pathlib import Path


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def put_in_place(draft: Path, target: Path) -> None:
    sync(draft)
    draft.replace(target)
    sync(target.parent)


def read_text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig").strip()


def write_text(file: Path, text: str) -> None:
    """Whole or not at all, for its owner alone, and on the disk before anything comes to depend on it."""
    draft = file.with_name(f"{file.name}.new")
    draft.touch(mode=0o600)
    draft.write_text(f"{text}\n", encoding="utf-8")
    put_in_place(draft, file)


def make_folder(path: Path) -> None:
    """With any parents that it lacks, each for its owner alone and on the disk."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        sync(path.parent)


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.absolute().parents) if each.exists())
