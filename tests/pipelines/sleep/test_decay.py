from datetime import UTC, datetime, timedelta

import pytest

from earmark_pipelines.language.small_talk import is_small_talk
from earmark_pipelines.records import Turn
from earmark_pipelines.sleep.decay import salience

SAID = datetime(2025, 1, 1, tzinfo=UTC)


def after(days, *calls, wrong=0):
    return salience([(call, SAID) for call in calls], 100, SAID + timedelta(days=days), wrong)


def test_salience_halves_each_half_life():
    assert [after(days, "a") for days in (-5, 0, 100, 200)] == [1, 1, 0.5, 0.25]


def test_evidence_from_several_calls_outlasts_the_same_in_one():
    assert after(300, "a") < after(300, "a", "a", "a", "a") < after(300, "a", "b") < after(300, "a", "b", "c", "d")


def test_being_wrong_costs_salience():
    assert after(0, "a", wrong=2) < after(0, "a", wrong=1) < 0.5


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lovely weather today, isn't it?", True),
        ("Sorry, the traffic was awful.", True),
        ("did you catch the game last night", True),
        ("The router keeps timing out.", False),
        ("My train is always late.", False),
        ("The weather in Tromso was awful.", False),
        ("I would like to pay a bill.", False),
    ],
)
def test_small_talk_is_told_from_business(text, expected):
    turn = Turn(id="", call_id="", turn_id="", position=1, speaker="caller", text=text, said_at=SAID)
    assert is_small_talk(turn) == expected
