import pytest

from earmark_pipelines.recall.memories import Recollection, stated
from earmark_pipelines.recall.wording.composition import compose

BOOKING = "A booking: You're in with the dentist on May 5th at 11."


def primer(script, with_matters=True):
    """Of every matter, and of all that the caller said."""
    turns = [turn for call in script.memory.transcripts.of_call.values() for turn in call]
    said = [Recollection(turn, turn.text) for turn in turns if turn.speaker == "caller"]
    matters = [stated(matter) for matter in script.memory.matters() if with_matters]
    return "\n".join(line.text for line in compose(script.memory.graph(None), [*matters, *said], None, None).lines)


@pytest.mark.parametrize(
    "asked", ["Can I come on May 4th?", "Make it 4:15 pm.", "May 5th at 9 am, please.", "The day after tomorrow?"]
)
def test_a_time_that_was_asked_for_and_not_booked_is_not_told_beside_the_booking(script, asked):
    script.call(f"C request: {asked}", BOOKING)
    assert "2026-05-05 11:00" in primer(script)
    assert asked not in primer(script)
    assert asked in primer(script, with_matters=False)


@pytest.mark.parametrize(
    "calls",
    [
        [["C request: Can I come at 11 am?", BOOKING]],
        [["C: I took the last pill at 8 am.", BOOKING]],
        [["C request: Can my refund come by May 1st?", BOOKING]],
        [[BOOKING, "C request: Could we make it 4 pm?"]],
        [["C request: Ring me back at 4 pm."], [BOOKING]],
        [["C decline: I can't do anything after 3 pm.", BOOKING]],
        [["C request: Could it be May 4th, as my mother flies home to Lisbon that week?", BOOKING]],
    ],
    ids=["the time booked", "no request", "another matter", "after the booking", "another call", "a bound", "more"],
)
def test_other_times_are_still_told(script, calls):
    for lines in calls:
        script.call(*lines)
    (said,) = (line.partition(": ")[2] for lines in calls for line in lines if line.startswith("C"))
    assert "2026-05-05 11:00" in primer(script)
    assert said in primer(script)
