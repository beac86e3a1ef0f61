"""Find a model on disk, fetching and converting it the first time. A warm start never touches the network."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from filelock import FileLock
from platformdirs import user_cache_path

WHISPER_FILES = ["config.json", "generation_config.json", "preprocessor_config.json", "tokenizer.json"]
# The commits that Earmark is tested with. A model that is already on disk is never fetched again.
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-base.en": "911407f4214e0e1d82085af863093ec0b66f9cd6",
}
CONVERTERS = {
    "whisper": "earmark_models.sound.whisper.from_safetensors",
    "whisper_onnx": "earmark_models.sound.whisper.to_onnx",
    "reranker": "earmark_models.reranker_convert",
}
WHISPER_GRAPHS = 1  # goes up whenever the graphs change, so that cached ones are made again


class ModelUnavailableError(Exception):
    """A model could not be found, fetched or loaded."""


def default_cache_dir() -> Path:
    return user_cache_path("earmark") / "models"


def _download(name: str, files: list[str], folder: Path) -> None:
    """`name` is a repository, with `@revision` or without."""
    from huggingface_hub import snapshot_download  # slow to import, and only a first start needs it

    print(f"Fetching {name} (once)", file=sys.stderr)
    repository, _, revision = name.partition("@")
    snapshot_download(
        repository, revision=revision or REVISIONS.get(repository), allow_patterns=files, local_dir=folder
    )


def _cached(name: str, cache_dir: Path, fill: Callable[[Path], None]) -> Path:
    """A folder appears under its final name only when whole, so an interrupted fetch is just done again."""
    folder = cache_dir / name.replace("/", "--")
    if folder.is_dir():
        return folder
    try:
        cache_dir.mkdir(parents=True, exist_ok=True)
        with FileLock(cache_dir / "lock"), TemporaryDirectory(dir=cache_dir) as scratch:
            if not folder.is_dir():
                staged = Path(scratch) / "model"
                staged.mkdir()
                fill(staged)
                staged.rename(folder)
    except Exception as error:
        raise ModelUnavailableError(
            f"Could not fetch the model {name!r} into {cache_dir}: {error}. "
            "Check the name and the network, or give the path of a local folder."
        ) from error
    return folder


def model_folder(name: str, files: list[str], cache_dir: Path) -> Path:
    """`name` is a local folder or a Hugging Face repository that holds `files`."""

    def fill(folder: Path) -> None:
        _download(name, files, folder)
        if missing := [file for file in files if not (folder / file).exists()]:
            raise FileNotFoundError(f"it has no {', '.join(missing)}")

    return Path(name) if Path(name).is_dir() else _cached(name, cache_dir, fill)


def whisper_folder(name: str, cache_dir: Path) -> Path:
    """A folder for `name`: a folder or a repository, in CTranslate2's format or as safetensors."""
    if (Path(name) / "model.bin").exists():
        return Path(name)

    def fill(folder: Path) -> None:
        source = Path(name)
        if not source.is_dir():
            source = folder.with_name("source")
            _download(name, [*WHISPER_FILES, "model.safetensors", "model.bin", "vocabulary.*"], source)
        if (source / "model.bin").exists():
            source.replace(folder)
            return
        _convert("whisper", source, folder)

    return _cached(name, cache_dir, fill)


def whisper_onnx_folder(name: str, cache_dir: Path) -> Path:
    """The same model as graphs for the CPU."""
    source = whisper_folder(name, cache_dir)
    weights = source / "model.bin"
    # A folder of the user's own may be given other weights.
    version = f"-{weights.stat().st_mtime_ns}" if Path(name) == source else ""
    return _cached(f"{name}.onnx-{WHISPER_GRAPHS}{version}", cache_dir, partial(_convert, "whisper_onnx", source))


def reranker_folder(name: str, cache_dir: Path) -> Path:
    """An ONNX folder for `name`: a folder or a repository that holds a BERT cross-encoder as safetensors."""

    def fill(folder: Path) -> None:
        source = Path(name)
        if not source.is_dir():
            source = folder.with_name("source")
            _download(name, ["config.json", "tokenizer.json", "model.safetensors"], source)
        _convert("reranker", source, folder)

    return _cached(name, cache_dir, fill)


def _convert(kind: Literal["whisper", "whisper_onnx", "reranker"], source: Path, target: Path) -> None:
    """In a process of its own, so that the float weights never count against the server's memory."""
    command = [sys.executable, "-P", "-m", CONVERTERS[kind], str(source), str(target)]
    converter = subprocess.run(command, capture_output=True, text=True, check=False)
    if converter.returncode:
        reason = converter.stderr.strip().rpartition("\n")[2]
        raise ValueError(f"it could not be converted as a {kind.partition('_')[0].title()} model ({reason})")
