from datetime import datetime, timedelta

import pytest

from earmark_pipelines.factual import Extractor, beliefs, load_relations
from earmark_pipelines.records import Turn

FIRST_CALL = datetime.fromisoformat("2026-03-10T21:30:00-07:00")  # a Tuesday, and already Wednesday in UTC


@pytest.fixture(scope="session")
def read(analyser, embedder):
    """The turns of one call, each with its claims. A line that starts with "A: " is the agent's."""
    built_in = Extractor(analyser, embedder, load_relations())

    def read(*lines, week=0, extractor=built_in, **fields):
        turns = []
        for n, line in enumerate(lines, 1):
            turn = Turn(
                id=f"{week}.{n}",
                call_id=f"call-{week}",
                turn_id=str(n),
                position=n,
                speaker="agent" if line.startswith("A: ") else "caller",
                text=line.removeprefix("A: "),
                said_at=FIRST_CALL + timedelta(weeks=week),
                **fields,
            )
            turns.append(extractor.read(extractor.analyse(turn, turns, "en"), turns))
        return turns

    return read


@pytest.fixture(scope="session")
def hear(read):
    return lambda *lines, **how: [claim for turn in read(*lines, **how) for claim in turn.claims]


@pytest.fixture(scope="session")
def after(hear):
    """The beliefs after calls a week apart, each a line or a list of lines."""

    def after(*calls, days_later=0):
        scripts = [[call] if isinstance(call, str) else call for call in calls]
        claims = [claim for week, lines in enumerate(scripts) for claim in hear(*lines, week=week)]
        return beliefs(claims, load_relations(), now=FIRST_CALL + timedelta(weeks=len(calls) - 1, days=days_later))

    return after
