"""Callers' histories, each with questions whose answers are short enough to be matched."""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from earmark.inspector.comparison import STORY_TOLD_AT
from earmark.inspector.stories import PastCall, Story, built_in_story, locomo_stories
from earmark.wire.verbs import Turn
from evals.agent.parts.scoring import times_in

MOST_WORDS = 3
FOR_TUNING = {"locomo": 2, "sgd": 12}  # the first conversations, on which a wording may be chosen
SGD_TODAY = datetime.fromisoformat("2019-03-01T06:00:00-08:00")
YES_OR_NO = re.compile(r"\b(yes|no)\b", re.IGNORECASE)  # half of all guesses would be right


@dataclass(frozen=True)
class Asked:
    text: str
    answer: str
    outdated: tuple[str, ...] = ()  # answers that were once right
    evidence: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Exam:
    story: Story
    questions: list[Asked]


def locomo(data: Path, each: int | None, *, tuning: bool = False) -> Iterator[Exam]:
    """`each` questions of a conversation are drawn, and a larger draw includes a smaller."""
    stories = locomo_stories(json.loads((data / "locomo/locomo.json").read_bytes()))
    for story in stories[: FOR_TUNING["locomo"]] if tuning else stories[FOR_TUNING["locomo"] :]:
        questions = _short(story)
        random.Random(0).shuffle(questions)
        yield Exam(story, questions[:each])


def invented() -> Iterator[Exam]:
    story = built_in_story(STORY_TOLD_AT)
    yield Exam(story, _short(story))


def changed_bookings(data: Path) -> Iterator[Exam]:
    return islice(_changed_bookings(data), FOR_TUNING["sgd"], None)


def _changed_bookings(data: Path) -> Iterator[Exam]:
    """SGD's dialogues in which the agent named several times. Some labels are wrong, so the last must agree."""
    for row in map(json.loads, (data / "sgd/bookings.jsonl").read_text().splitlines()):
        named = times_in(" ".join(turn["text"] for turn in row["turns"] if turn["speaker"] == "agent"))
        if row["booked"] and len(set(named)) > 1 and named[-1:] == times_in(row["booked"]):
            turns = [Turn(id=str(at), **turn) for at, turn in enumerate(row["turns"])]
            what = "appointment" if any("appointment" in turn.text for turn in turns) else "reservation"
            asked = Asked(f"What time is my {what}?", named[-1], tuple(sorted(set(named) - {named[-1]})))
            yield Exam(Story([PastCall(row["id"], SGD_TODAY, turns)], []), [asked])


def _short(story: Story) -> list[Asked]:
    """An outdated answer is a name in a turn that is no longer true."""
    said = {turn.id: turn.text for call in story.calls for turn in call.turns}
    return [
        Asked(
            question.text,
            question.answer,
            tuple(name for turn in question.stale for name in re.findall(r"(?<=\w )[A-Z][a-z]+", said[turn])),
            question.evidence,
        )
        for question in story.questions
        if len(question.answer.split()) <= MOST_WORDS and not YES_OR_NO.search(question.answer)
    ]
