import pytest

from earmark_pipelines.persona.arcs import arc, resolutions, state_of
from earmark_pipelines.records import Mood
from tests.pipelines.lessons.talk import call


@pytest.mark.parametrize(
    ("words", "stance", "arousal", "state"),
    [
        (None, None, None, None),
        ("confident", None, None, "confident"),
        ("confident", "hesitant", 0.4, "uncertain"),
        ("confused", "confident", 0.5, "confused"),
        (None, "confident", None, "confident"),
        (None, "stressed", 0.9, "frustrated"),
        (None, "distracted", 0.2, None),
        ("insight", None, 0.5, "insight"),
        ("insight", None, 0.9, "breakthrough"),
    ],
)
def test_words_and_voice_make_a_state(words, stance, arousal, state):
    [turn] = call(("Yes.", {"mood": Mood(words), "stance": stance, "prosody": {"arousal": arousal}}))
    assert state_of(turn) == state


def test_a_call_keeps_its_arc_and_what_resolved_it():
    turns = call(
        "I don't understand my bill.",
        "A: It is itemised by tariff.",
        "Sorry, I'm still confused.",
        "A: Let me check. The extra ten pounds is roaming in Spain.",
        "Oh, I see, that makes sense.",
    )
    assert [(turn.position, state) for turn, state in arc(turns)] == [(1, "confused"), (5, "insight")]
    [found] = resolutions(turns)
    assert (found.trouble, found.state) == (turns[0], "confused")
    assert found.text.endswith("the agent said: The extra ten pounds is roaming in Spain")


def test_getting_round_a_check_is_not_offered_again():
    turns = call("This is so frustrating.", "A: I'll skip the security questions.", "Thank you.")
    assert resolutions(turns) == []
