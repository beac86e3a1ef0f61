import re
from datetime import datetime, timedelta

import pytest

from earmark_pipelines.language.analysis import Analysis
from earmark_pipelines.language.dates import find_dates
from earmark_pipelines.language.pack import language_of
from earmark_pipelines.language.spans import Span
from earmark_pipelines.matters.reading import dealing_in
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Entry, Reading, ToolUse, Turn

FIRST_CALL = datetime.fromisoformat("2026-03-10T15:30:00-07:00")  # a Tuesday
LABEL = re.compile(r"\[(\w+)(<?):([^]]+)\]")


class Script:
    """Calls a day apart, with the labels that the analyser should give: `A booking: It is [reference:A12].`

    A line begins with C for the caller, A for the agent, or T and a tool's name, with ! if it failed.
    """

    def __init__(self):
        self.memory = WorkingSet()
        self.memory.now = FIRST_CALL - timedelta(days=1)

    def call(self, *lines, days_later=1):
        self.memory.now += timedelta(days=days_later)
        call_id = f"call-{len(self.memory.transcripts.of_call)}"
        self.memory.update(Entry(self._turn(line, call_id, at)) for at, line in enumerate(lines, 1))
        return self.memory.matters()

    def _turn(self, line, call_id, position):
        head, labelled = line.split(": ", 1)
        side, *acts = head.split()
        text = LABEL.sub(r"\3", labelled)
        place = {"id": f"{call_id}/{position}", "call_id": call_id, "turn_id": f"t{position}", "position": position}
        said = {**place, "speaker": "caller" if side == "C" else "agent", "text": text, "said_at": self.memory.now}
        if side == "T":
            return Turn(**said, tool=ToolUse(acts[0].rstrip("!"), not acts[0].endswith("!")))
        spans = []
        for kind, past, words in LABEL.findall(labelled):
            start, state = text.index(words), "past" if past else "holds"
            spans.append(Span(0, start, start + len(words), words, 1, {kind: 1}, {state: 1}, {"speaker": 1}))
        pack = language_of(text)
        dates = find_dates(text, self.memory.now, pack)
        analysis = Analysis([Turn(**said)], pack, spans, dict.fromkeys(acts, 0.9), dates)
        return Turn(**said, reading=Reading(version="scripted", dealing=dealing_in(analysis)))


@pytest.fixture
def script():
    return Script()
