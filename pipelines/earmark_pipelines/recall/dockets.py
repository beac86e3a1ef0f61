"""A caller's matters, folded again only when something that bears on them has changed."""

from bisect import bisect_right, insort
from datetime import datetime
from operator import attrgetter

from earmark_pipelines.claims import Claim
from earmark_pipelines.matters.call_fold import may_change_a_matter
from earmark_pipelines.matters.fold import dealing_of, matters
from earmark_pipelines.matters.views import Matter
from earmark_pipelines.records import Turn

QUARTER_HOUR_S = 900  # every zone's day ends on one
_when = attrgetter("said_at")


class Dockets:
    def __init__(self) -> None:
        self._turns: list[Turn] = []
        self._rulings: list[Claim] = []
        self._waiting: dict[str, list[Turn]] = {}  # by call, until it shows that it has to do with a matter
        self._dealt_with: set[str] = set()
        self._latest: tuple[tuple[int, int, float | None], list[Matter]] | None = None

    def add(self, turn: Turn) -> None:
        if not (dealing := dealing_of(turn)):
            return
        self._waiting.setdefault(turn.call_id, []).append(turn)
        if turn.call_id in self._dealt_with or may_change_a_matter(turn, dealing):
            self._dealt_with.add(turn.call_id)
            for each in self._waiting.pop(turn.call_id):
                insort(self._turns, each, key=_when)
            self._latest = None

    def add_ruling(self, claim: Claim) -> None:
        insort(self._rulings, claim, key=_when)
        self._latest = None

    def matters(self, at: datetime | None, now: datetime | None) -> list[Matter]:
        turns = len(self._turns) if at is None else bisect_right(self._turns, at, key=_when)
        rulings = len(self._rulings) if at is None else bisect_right(self._rulings, at, key=_when)
        moment = at or now
        key = (turns, rulings, moment.timestamp() // QUARTER_HOUR_S if moment else None)
        if self._latest is None or self._latest[0] != key:
            self._latest = (key, matters(self._turns[:turns], self._rulings[:rulings], moment))
        return self._latest[1]
