"""What the engine is doing, for whoever watches. An event holds ids and no caller's words."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "call_started",
    "identified",
    "call_ended",
    "recalled",
    "primed",
    "remembered",
    "forgot",
    "slept",
    "feedback",
    "consent",
]


@dataclass(frozen=True, slots=True)
class Happening:
    kind: Kind
    tenant: str
    caller_id: str | None = None  # the ledger's; None if it may be any of the tenant's callers
    call_id: str | None = None
    memory_ids: tuple[str, ...] = ()  # of a recall, those in the primer


class Activity:
    """It belongs on the event loop."""

    def __init__(self) -> None:
        self._watchers: list[Callable[[Happening], None]] = []

    def publish(self, happening: Happening) -> None:
        for watcher in self._watchers:
            watcher(happening)

    @contextmanager
    def watched_by(self, watcher: Callable[[Happening], None]) -> Iterator[None]:
        self._watchers.append(watcher)
        try:
            yield
        finally:
            self._watchers.remove(watcher)
