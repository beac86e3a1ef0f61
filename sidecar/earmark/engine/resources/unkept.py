"""Holds what a call must not store for a while after its last turn, so that a reconnect or the next request has it."""

import asyncio

from earmark_pipelines.intake.so_far import Unkept

HELD_S = 600
MOST_CALLS = 10_000


class UnkeptByCall:
    """Any thread may read it. A timer drops each entry, since a cache that expires lazily keeps it when idle."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[Unkept, asyncio.TimerHandle]] = {}

    def of(self, call: str) -> Unkept:
        held = self._held.get(call)
        return held[0] if held else Unkept()

    def hold(self, call: str, unkept: Unkept) -> None:
        self.drop(call)
        if unkept != Unkept():
            self._held[call] = unkept, asyncio.get_running_loop().call_later(HELD_S, self.drop, call)
        if len(self._held) > MOST_CALLS:
            self.drop(next(iter(self._held)))

    def drop(self, call: str) -> None:
        if held := self._held.pop(call, None):
            held[1].cancel()
