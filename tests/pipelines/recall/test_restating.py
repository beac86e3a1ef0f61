"""A turn that says an ended fact again, in words from which nothing was read, is out of date too."""

from datetime import UTC, datetime

import pytest

from earmark_pipelines.claims import imported, retraction
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn


def on(day):
    return datetime(2025, 3, day, tzinfo=UTC)


@pytest.mark.parametrize(
    ("relation", "value", "text", "day", "outdated"),
    [
        ("prefers", "morning appointments", "I still prefer to be seen in the morning.", 2, True),
        ("prefers", "morning appointments", "I still prefer to be seen in the morning.", 4, False),
        ("prefers", "morning appointments", "I was on hold for ages this morning.", 2, False),
        ("prefers", "morning appointments", "Is the car park full in the mornings?", 2, False),
        ("home", "Leeds", "Yes, I'm still in Leeds.", 2, True),
        ("home", "Leeds", "I've lived in Leeds for years and the boiler is noisy.", 2, True),
        ("home", "Leeds", "My sister lives in Leeds.", 2, False),
        ("home", "Leeds", "The train to Leeds was late.", 2, False),
        ("home", "Leeds", "I don't live in Leeds.", 2, False),
    ],
)
def test_only_a_restatement_from_before_the_end_is_outdated(relation, value, text, day, outdated):
    memory = WorkingSet()
    stated = imported(id="a", record_id="row", relation=relation, value=value, at=on(1))
    memory.update([], [stated, retraction(id="b", record_id="row", at=on(3))])
    turn = Turn(id="t", call_id="c", turn_id="1", position=1, speaker="caller", text=text, said_at=on(day))
    assert [fact.value for fact in memory.graph().outdated_in(turn)] == [value] * outdated
