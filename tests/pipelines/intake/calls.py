from datetime import UTC, datetime
from itertools import count

from earmark_pipelines.records import Turn
from support.socket_call import said

NUMBERS = count(1)


def turns(*texts):
    fields = {"call_id": "c", "said_at": datetime(2026, 3, 10, tzinfo=UTC)}
    return [
        Turn(id=f"id{n}", turn_id=str(n), position=n, **line, **fields)
        for line, n in zip(said(*texts), NUMBERS, strict=False)
    ]


def stored(intake, call):
    """`call` has its turns between bars."""
    return [entry.record for entry in intake.admit(turns(*call.split(" | ")), "en").added]


def words(intake, call):
    return " | ".join(("A: " if turn.speaker == "agent" else "") + turn.text for turn in stored(intake, call))
