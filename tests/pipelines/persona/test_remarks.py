from dataclasses import replace

import pytest

from earmark_pipelines.persona.remarks import note_on, worth_a_note
from tests.pipelines.lessons.talk import call


def turn(text, **fields):
    [said] = call((text, {"cues": ("one", "two"), **fields}))
    return replace(said, sounded=worth_a_note(said))


@pytest.mark.parametrize(
    ("text", "question", "stance", "note"),
    [
        (
            "Yes.",
            "Shall I send the transfer now?",
            "hesitant",
            "about the transfer on 10 March (one, two); confirm first",
        ),
        ("Okay, cancel it.", None, "distracted", '"Okay, cancel it." on 10 March (one, two); come back to it later'),
        ("Sure.", "Shall I move it to the savings account?", "confident", 'when asked "Shall I move it to the savings'),
        ("My new card is still missing!", None, "stressed", "spoke about their new card on 10 March (one, two)"),
    ],
)
def test_a_note_names_the_cues_and_never_the_stance(text, question, stance, note):
    written = note_on(turn(text, question=question, stance=stance))
    assert note in written and stance not in written and "proceed" not in written


def test_an_ordinary_turn_has_no_note():
    assert note_on(turn("It came on Monday.", stance="confident")) is None


def test_a_stored_stance_that_its_cues_do_not_bear_out_has_no_note():
    assert note_on(replace(turn("Okay, cancel it.", stance="confident"), sounded="hesitant")) is None
