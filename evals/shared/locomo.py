"""LoCoMo's long conversations (Maharana et al., 2024; CC BY-NC 4.0), as the measurements read them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from earmark_pipelines.records import Turn

SEVERAL_CALLS, A_TIME, INFERENCE, ONE_TURN, UNANSWERABLE = range(1, 6)


@dataclass(frozen=True)
class Conversation:
    calls: list[list[Turn]]  # both people are on the caller's side, by name
    questions: list[tuple[str, set[str]]]  # each with the ids of its evidence turns
    categories: list[int]  # of the questions


def conversations(file: Path, *, photos: bool = False) -> Iterator[Conversation]:
    """With `photos`, a turn ends with the caption of the photo that came with it."""
    for sample in json.loads(file.read_bytes()):
        calls = list(_calls(sample["conversation"], photos))
        ids = {turn.id for call in calls for turn in call}
        answerable = (asked for asked in sample["qa"] if asked["category"] != UNANSWERABLE)
        cited = [(asked, set(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))) & ids) for asked in answerable]
        questions = [(asked["question"], evidence) for asked, evidence in cited if evidence]
        yield Conversation(calls, questions, [asked["category"] for asked, evidence in cited if evidence])


def _calls(chat: dict[str, Any], photos: bool) -> Iterator[list[Turn]]:
    def text_of(said: dict[str, str]) -> str:
        return said["text"] + (f" (photo: {said['blip_caption']})" if photos and said.get("blip_caption") else "")

    for key in filter(re.compile(r"session_\d+").fullmatch, chat):
        started = datetime.strptime(chat[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        blank = Turn(id="", call_id=key, turn_id="", position=0, speaker="caller", text="", said_at=started)
        yield [
            replace(blank, id=said["dia_id"], position=at, number=at, name=said["speaker"], text=text_of(said))
            for at, said in enumerate(chat[key], 1)
        ]
