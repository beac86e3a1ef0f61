"""A caller's matters, kept folded, so that a new turn costs one step and not their whole history."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import datetime

from earmark_pipelines.claims import Claim
from earmark_pipelines.matters.fold import Fold, Step, order_of, steps_in
from earmark_pipelines.matters.views import Matter
from earmark_pipelines.records import Turn

QUARTER_HOUR_S = 900  # every zone's day ends on one


class Dockets:
    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._fold, self._folded = Fold(), 0  # from how many steps
        self._latest: tuple[tuple[int, float | None], list[Matter]] | None = None

    def add(self, turns: Iterable[Turn], claims: Iterable[Claim]) -> None:
        for step in steps_in(turns, claims):
            place = bisect_right(self._steps, order_of(step), key=order_of)
            self._steps.insert(place, step)
            if place < self._folded:
                self._start_again()

    def matters(self, at: datetime | None, now: datetime | None) -> list[Matter]:
        count = len(self._steps) if at is None else bisect_right(self._steps, at, key=lambda step: step.source.said_at)
        moment = at or now
        key = (count, moment.timestamp() // QUARTER_HOUR_S if moment else None)
        if self._latest is None or self._latest[0] != key:
            if count < self._folded:
                self._start_again()
            self._fold.take(self._steps[self._folded : count])
            self._folded, self._latest = count, (key, self._fold.matters(moment))
        return self._latest[1]

    def _start_again(self) -> None:
        self._fold, self._folded, self._latest = Fold(), 0, None
