"""The server's log, as text or JSON. An exception's message can quote a caller, so it is left out."""

import logging
import re
import traceback
from datetime import UTC, datetime

import orjson

from earmark.errors import EarmarkError

_FRAME = re.compile(r'^  File ".+\.py", line \d+, in [\w<>]+$', re.MULTILINE)


class CallerFreeFormatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        message, trace = _message(record), "\n".join(_trace(error))
        if not self._as_json:
            return f"{self.formatTime(record)} {record.levelname} {message}\n{trace}".rstrip()
        fields = {"time": datetime.fromtimestamp(record.created, UTC), "level": record.levelname.lower()}
        failure = {"error": type(error).__name__, "traceback": trace} if error else {}
        return orjson.dumps(fields | {"logger": record.name, "message": message} | failure).decode()


def log_to_stderr(level: str, log_format: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(CallerFreeFormatter(as_json=log_format == "json"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)  # or they would go to stderr whole, and not as JSON
    logging.getLogger("earmark").setLevel(level.upper())


def _message(record: logging.LogRecord) -> str:
    if record.name.startswith("earmark"):
        return record.getMessage()
    # A library's wording is kept and its values are not: asyncio, for one, prints a failed callback's arguments.
    return re.split(r"[(<\n]", str(record.msg), maxsplit=1)[0].strip()


def _trace(error: BaseException | None) -> list[str]:
    """Causes first, as Python prints them."""
    lines: list[str] = []
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        frames = "".join(traceback.format_tb(error.__traceback__)).splitlines()
        if type(error).__name__ == "_RemoteTraceback":  # the after-call process's, which comes as text
            frames = _FRAME.findall(str(error))
        lines = ["Traceback (most recent call last):", *frames, f"{type(error).__name__}{_safe_detail(error)}", *lines]
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return lines


def _safe_detail(error: BaseException) -> str:
    if isinstance(error, EarmarkError):
        return f": {error}"
    return f": {error.strerror}" if isinstance(error, OSError) and error.strerror else ""
