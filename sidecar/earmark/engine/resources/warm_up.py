"""Runs an invented call through intake and recall, so that no caller waits for a pattern to be compiled."""

from dataclasses import replace
from datetime import UTC, datetime

from earmark.engine.resources.policies import Policies
from earmark_pipelines.recall.primer import opening_primer, primer_for
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Speaker, Turn

CALL: tuple[tuple[Speaker, str], ...] = (
    ("caller", "I'm so worried about my daughter's test. I'm allergic to latex, so always use other gloves."),
    ("agent", "I've booked her in for Friday at 3 pm, and I'll call you back tomorrow."),
)


def warm_up(policies: Policies) -> None:
    rules, now = policies.of(""), datetime.now(UTC)
    turns = [
        Turn(id=str(at), call_id="first", turn_id=str(at), position=at, speaker=speaker, text=text, said_at=now)
        for at, (speaker, text) in enumerate(CALL, 1)
    ]
    memory = WorkingSet(rules.relations)
    memory.update(replace(entry, fused=True) for entry in rules.intake.admit(turns, "en").added)
    opening_primer(memory, "second")
    text = "When is the test?"
    primer_for(memory, Query(text=text, vector=rules.intake.embedder.embed([text])[0], call_id="second"), now=now)
