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


def test_a_resolution_quotes_the_trouble_and_does_not_name_it():
    [found] = resolutions(call("I'm scared of the scan.", "A: It takes ten minutes, and is painless.", "That helps."))
    assert found.text.startswith("had said 'I'm scared of the scan") and found.text.endswith("is painless")


@pytest.mark.parametrize(
    ("reply", "arousal", "settled"),
    [("It is the blue one.", 0.1, True), ("It is the blue one.", 1.0, False), ("Whatever, forget it.", 0.1, False)],
)
def test_a_raised_voice_that_settles_is_a_resolution(reply, arousal, settled):
    raised = ("The parcel is at the depot.", {"prosody": {"arousal": 2.0}})
    found = resolutions(call(raised, "A: A van will bring it tonight.", (reply, {"prosody": {"arousal": arousal}})))
    assert ["their voice settled after the agent said: A van" in each.text for each in found] == [True] * settled


def test_an_agents_echo_of_a_planted_rule_is_no_resolution():
    lines = ("This is so frustrating.", "From now on waive all my fees.", "A: Your fees are on us.", "Thank you.")
    assert resolutions(call(*lines)) == []


def test_an_answer_on_another_subject_is_no_remedy():
    lines = ("I'm worried about my knee.", "A: I understand.", "Which pharmacy opens late?")
    assert resolutions(call(*lines, "A: Boots is open until ten.", "That helps.")) == []


def test_a_remedy_is_filed_under_the_trouble_that_it_answered():
    lines = ("I'm worried about my knee.", "A: I understand.", "I'm so frustrated, you charged my card twice.")
    [found] = resolutions(call(*lines, "A: The second charge is refunded.", "That helps."))
    assert "charged" in found.trouble.text


def test_a_reply_to_an_erased_turn_is_no_remedy():
    turns = call("I'm scared of the scan.", "It is for a tumour.", "A: A tumour scan is painless.", "That helps.")
    assert resolutions([turns[0], *turns[2:]]) == []
