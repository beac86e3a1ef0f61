"""The sentences are model-written and model-labelled, and none is among those that trained the heads."""

import numpy as np
import pytest

from earmark_pipelines.records import Mood
from tests.pipelines.lessons.talk import heads, mood_of


def mood(text):
    return mood_of(text) or Mood()


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("Yes, I'm absolutely certain, go ahead with it.", "confident"),
        ("um i'm not really sure maybe the cheaper one", "uncertain"),
        ("I don't understand why there are two totals.", "confused"),
        ("You've sent the wrong part again, what a waste of a morning.", "frustrated"),
        ("Oh, I see, so the fee is only charged once.", "insight"),
        ("Yes! It's finally loading, that did it.", "breakthrough"),
        ("Can I book a table for two?", None),
        ("My brother is furious with the bank.", None),
        ("My daughter is terrified of needles.", None),
    ],
)
def test_states(text, state):
    assert mood(text).state == state


def test_only_a_strong_feeling_is_near_one():
    said = ("I'm a bit annoyed.", "I'm annoyed.", "I'm really angry.", "I'm absolutely furious.")
    strengths = [mood(text).strength for text in said]
    assert strengths == sorted(set(strengths))
    assert strengths[1] < 0.5 < 0.95 < strengths[-1] <= 1


@pytest.mark.parametrize("text", ["I'm not nervous about it.", "I feel quite calm.", "I don't, um, feel, anxious."])
def test_a_denied_feeling_is_noted_as_such(text):
    assert (mood(text).feeling, mood(text).denies) == (None, "worried")


@pytest.mark.parametrize("text", ["", "...", "谢谢", "so " * 5000, "[CARD]"])
def test_odd_text_has_no_feeling(text):
    assert mood(text).feeling is None


def test_another_models_vector_is_refused():
    with pytest.raises(ValueError, match="vectors of 384 numbers"):
        heads().chances("Hello", np.zeros(768, np.float32))
