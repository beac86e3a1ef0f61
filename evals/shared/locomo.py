"""LoCoMo's long conversations (Maharana et al., 2024; CC BY-NC 4.0), as the measurements read them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from earmark_pipelines.records import Turn

UNANSWERABLE = 5


@dataclass(frozen=True)
class Conversation:
    calls: list[list[Turn]]  # both people are on the caller's side, by name
    questions: list[tuple[str, set[str]]]  # each with the ids of its evidence turns


def conversations(file: Path) -> Iterator[Conversation]:
    for sample in json.loads(file.read_bytes()):
        calls = list(_calls(sample["conversation"]))
        ids = {turn.id for call in calls for turn in call}
        answerable = (asked for asked in sample["qa"] if asked["category"] != UNANSWERABLE)
        cited = (
            (asked["question"], set(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))) & ids) for asked in answerable
        )
        yield Conversation(calls, [(question, evidence) for question, evidence in cited if evidence])


def _calls(chat: dict[str, Any]) -> Iterator[list[Turn]]:
    for key in filter(re.compile(r"session_\d+").fullmatch, chat):
        started = datetime.strptime(chat[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        blank = Turn(id="", call_id=key, turn_id="", position=0, speaker="caller", text="", said_at=started)
        yield [
            replace(blank, id=said["dia_id"], position=at, number=at, name=said["speaker"], text=said["text"])
            for at, said in enumerate(chat[key], 1)
        ]
