"""A caller's feelings, traits, resolutions and lessons, worked out from their calls when first asked for."""

from bisect import bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from operator import attrgetter

from earmark_pipelines.lessons import Lesson, lessons_in, merged
from earmark_pipelines.notes import Feedback
from earmark_pipelines.persona.arcs import Resolution, resolutions
from earmark_pipelines.persona.feelings import Feeling, feelings_in
from earmark_pipelines.persona.traits import Trait, traits
from earmark_pipelines.records import Turn
from earmark_pipelines.words import content_terms

LATEST_COMPARED = 24
_when = attrgetter("said_at")
_place = attrgetter("position")


@dataclass(frozen=True)
class Insights:
    feelings: Sequence[Feeling] = ()
    resolutions: Sequence[Resolution] = ()
    lessons: Sequence[Lesson] = ()
    traits: Sequence[Trait] = ()

    @property
    def active_lessons(self) -> list[Lesson]:
        return [lesson for lesson in self.lessons if lesson.status == "active"]

    @cached_property
    def latest_feelings(self) -> list[tuple[Feeling, set[str]]]:
        """Each with the terms of what it is about."""
        return [(feeling, content_terms(feeling.about)) for feeling in self.feelings[-LATEST_COMPARED:]]


class Transcripts:
    """Both sides of every call."""

    def __init__(self) -> None:
        self.of_call: dict[str, list[Turn]] = {}
        self._times: list[datetime] = []
        self._in_call: dict[str, tuple[int, Insights]] = {}  # with how many turns they were read from
        self._latest: tuple[tuple[int, int, str | None], Insights] | None = None

    def add(self, turn: Turn) -> None:
        insort(self.of_call.setdefault(turn.call_id, []), turn, key=_place)
        insort(self._times, turn.said_at)

    def swap(self, turn: Turn) -> None:
        """For a turn that fusion has added to."""
        turns = self.of_call[turn.call_id]
        turns[next(at for at, old in enumerate(turns) if old.id == turn.id)] = turn
        self._in_call.pop(turn.call_id, None)
        self._latest = None

    def insights(self, feedback: Sequence[Feedback], at: datetime | None, live_call: str | None) -> Insights:
        """The live call is left out: the agent has it already, and no turn of it then has to work these out again."""
        given = [note for note in feedback if at is None or note.at <= at]
        said = len(self._times) if at is None else bisect_right(self._times, at)
        key = (said - len(self.of_call.get(live_call or "", ())), len(given), live_call)
        if self._latest is None or self._latest[0] != key:
            calls = [_until(turns, at) for call_id, turns in self.of_call.items() if call_id != live_call]
            calls = sorted(filter(None, calls), key=lambda turns: turns[0].said_at)
            found = [self._of(turns) for turns in calls]
            whole = Insights(
                [feeling for each in found for feeling in each.feelings],
                [resolution for each in found for resolution in each.resolutions],
                merged([lesson for each in found for lesson in each.lessons], calls, given),
                traits(calls),
            )
            self._latest = (key, whole)
        return self._latest[1]

    def _of(self, turns: list[Turn]) -> Insights:
        known = self._in_call.get(turns[0].call_id)
        if known is None or known[0] != len(turns):
            known = (len(turns), Insights(feelings_in(turns), resolutions(turns), lessons_in(turns)))
            self._in_call[turns[0].call_id] = known
        return known[1]


def _until(turns: list[Turn], at: datetime | None) -> list[Turn]:
    return turns if at is None else turns[: bisect_right(turns, at, key=_when)]
