from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import cycle

import pytest

from earmark.engine.resources.text_models import load_word_vectors
from earmark_pipelines.fusion import fuse, scenes
from earmark_pipelines.recall.primer import primer_for
from earmark_pipelines.recall.search.asking import query_for
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn


class History:
    """One caller's calls, through the real intake and fusion. Day 0 is 1 March 2025."""

    def __init__(self, intake):
        self.intake = intake
        self.embedder = intake.embedder
        self.memory = WorkingSet()

    def day(self, number):
        return datetime(2025, 3, 1, tzinfo=UTC) + timedelta(days=number)

    def call(self, *texts, day=0, call_id=None, names=(None,)):
        call_id = call_id or f"call-{len(self.memory.turns)}"
        blank = Turn(id="", call_id=call_id, turn_id="", position=0, speaker="caller", text="", said_at=self.day(day))
        turns = [replace(blank, id=f"{call_id}/{n}", position=n, number=n, text=t) for n, t in enumerate(texts, 1)]
        turns = [replace(turn, name=name) for turn, name in zip(turns, cycle(names))]
        added = self.intake.admit(turns, "en").added
        entries = fuse(scenes(added, [entry.record for entry in added]), self.embedder)
        self.memory.update(entries)
        return entries

    def query(self, text, **fields):
        return replace(query_for(text, self.memory.names, self.embedder, load_word_vectors()), **fields)

    def primer(self, text, limit=5, max_tokens=None, **fields):
        return primer_for(
            self.memory, self.query(text, **fields), limit, max_tokens, now=fields.get("at") or self.day(0)
        )

    def best(self, text, **fields):
        return self.primer(text, **fields).memories[0].item.text


@pytest.fixture
def history(intake):
    history = History(intake)
    history.call("I play the cello in a quartet.", "Our dog chewed the sofa.", "The bus was late again.", day=-200)
    return history
