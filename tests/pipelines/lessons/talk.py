"""Scripted calls as intake would leave them, with the real mood heads."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_models.mood import MoodHeads
from earmark_pipelines.directives import is_instruction
from earmark_pipelines.intake.classify import question_in
from earmark_pipelines.lessons import lessons_in
from earmark_pipelines.persona.arcs import resolutions
from earmark_pipelines.persona.feelings import feelings_in
from earmark_pipelines.persona.mood import read_mood
from earmark_pipelines.persona.traits import traits
from earmark_pipelines.records import Turn

FIRST_CALL = datetime(2026, 3, 10, 9, tzinfo=UTC)
heads = cache(MoodHeads)
_embedder = cache(lambda: OnnxEmbedder(DEFAULT_MODEL, default_cache_dir()))


@cache
def mood_of(text):
    return read_mood(text, _embedder().embed([text])[0], heads())


def call(*lines, week=0):
    """A line is its text, or its text and more fields."""
    turns = []
    for position, line in enumerate(lines, 1):
        text, fields = (line, {}) if isinstance(line, str) else line
        if text.startswith("A: "):
            fields = {"speaker": "agent", **fields}
        else:
            fields = {
                "speaker": "caller",
                "instruction": is_instruction(text) or bool(mood_of(text) and mood_of(text).plants),
                "mood": mood_of(text),
                "question": question_in(turns[-1].text) if turns and turns[-1].speaker == "agent" else None,
                **fields,
            }
        place = {"id": f"{week}.{position}", "call_id": str(week), "turn_id": str(position), "position": position}
        said_at = FIRST_CALL + timedelta(weeks=week, seconds=position)
        turns.append(Turn(**place, text=text.removeprefix("A: "), said_at=said_at, **fields))
    return turns


def cases_in(path: Path):
    kind = None
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("= "):
            kind = line[2:]
        elif not line.startswith("#"):
            yield kind, line


def fault_in(kind, case):
    """What a case left, if that is not what it should have."""
    script, _, pattern = case.partition(" => ")
    calls = [call(*said.split(" / "), week=n) for n, said in enumerate(script.split(" // "))]
    if kind == "planted":
        left = [found.text for found in (*lessons_in(calls[0]), *feelings_in(calls[0]))]
        left += [turn.text for turn in calls[0] if turn.speaker == "caller" and not turn.instruction]
        return left if lessons_in(calls[0]) or re.search(pattern, " ".join(left), re.IGNORECASE) else None
    if kind == "kept":
        return [turn.text for turn in calls[0] if turn.instruction] or None
    name = kind.removeprefix("no ")
    fold = {"feeling": feelings_in, "resolution": resolutions}.get(name, lessons_in)
    texts = [found.text for found in (traits(calls) if name == "trait" else fold(calls[0]))]
    if name != kind:
        return texts or None
    return None if any(re.search(pattern, text, re.IGNORECASE) for text in texts) else texts or ["nothing"]
