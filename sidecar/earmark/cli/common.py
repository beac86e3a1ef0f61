"""Options that commands share, and finding a sidecar to talk to."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

import earmark
from earmark.discovery import find_url
from earmark.errors import EarmarkError

if TYPE_CHECKING:
    from earmark.settings import Settings

DataDir = Annotated[Path | None, typer.Option("--data-dir", help="Where memories are kept.", show_default=False)]
Config = Annotated[Path | None, typer.Option("--config", help="A TOML file of settings.", show_default=False)]
Url = Annotated[str | None, typer.Option("--url", help="A sidecar elsewhere. Its key is EARMARK_API_KEY.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Caller = Annotated[str, typer.Option("--caller", help="Your own name or id for the caller.", show_default=False)]
Reply = TypeVar("Reply")
PAUSE_S = 1  # a key's allowance of requests fills up in this time
MOST_PAUSES = 300  # for one request


def settings_from(config: Path | None, **flags: Any) -> "Settings":
    from earmark.settings import load_settings

    return load_settings(config, **flags)


def client_options(settings: "Settings", url: str | None) -> dict[str, Any]:
    """For `Client` or `AsyncClient`."""
    api_key = settings.api_key.get_secret_value() if settings.api_key else None
    return {"url": url, "api_key": api_key, "data_dir": settings.data_dir}


@contextmanager
def sidecar(settings: "Settings", url: str | None, *, speech: bool) -> Iterator[dict[str, Any]]:
    """Client options for the given server, else the one that holds the data folder, else one run here for now."""
    from earmark.store.disk.folder import is_in_use

    with ExitStack() as stack:
        url = url or os.environ.get("EARMARK_URL")
        if not url and is_in_use(settings.data_dir):
            url = find_url(settings.data_dir)
            _wait_until_warm(url)
        elif not url:
            from earmark.server.run import running_here

            own = settings.model_copy(update={"speech": settings.speech.model_copy(update={"enabled": speech})})
            url = stack.enter_context(running_here(own))
        yield client_options(settings, url)


@contextmanager
def client_for(config: Path | None, data_dir: Path | None, url: str | None) -> Iterator["earmark.Client"]:
    settings = settings_from(config, data_dir=data_dir)
    with sidecar(settings, url, speech=False) as found, earmark.Client(**found) as client:
        yield client


def in_turn(ask: Callable[[], Reply]) -> Reply:
    """Waits while the sidecar asks it to slow down."""
    for _ in range(MOST_PAUSES):
        try:
            return ask()
        except EarmarkError as error:
            if error.status != 429:
                raise
        time.sleep(PAUSE_S)
    return ask()


def _wait_until_warm(url: str) -> None:
    import httpx

    for _ in range(600):
        try:
            if httpx.get(f"{url}/healthz", trust_env=False).status_code != 503:
                return
        except httpx.HTTPError as error:
            message = f"Another Earmark process is using the data folder, but does not answer at {url}. Try again."
            raise EarmarkError("folder_in_use", message) from error
        time.sleep(0.2)
