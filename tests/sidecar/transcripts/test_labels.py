"""Speakers' labels, as meeting software writes them."""

import pytest

from earmark import EarmarkError
from earmark.transcripts import Options
from tests.sidecar.transcripts.reading import read_calls, written

LABELS = ["Ada's iPhone:", "iPhone de Ada:", "ada byron:", "Ada Byron | Acme Support:", "[Acme]:", "Ada [Acme]:"]
LABELS += [
    "Account Holder:",
    "12025550100:",
    "1202****100:",
    "Ada (on the train):",
    "Ada Byron, Ph.D., Acme:",
    "\U0001f338 Ada:",
]


def as_captions(*cues):
    return "WEBVTT\n\n" + "\n\n".join(f"00:0{at}.000 --> 00:0{at}.900\n{cue}" for at, cue in enumerate(cues))


def as_text(*lines):
    return "\n".join(lines)


def spoken(tmp_path, content):
    (call,) = read_calls(written(tmp_path, "call", content), Options("c-1", ["Sam"], "2026-03-17"))
    return [(turn.speaker, turn.text) for turn in call.turns]


@pytest.mark.parametrize(
    ("form", "label"),
    [(form, label) for form in (as_captions, as_text) for label in LABELS]
    + [(as_captions, label) for label in ("[Acme]", ">> [ada byron]", "(Ada Byron)\n")],
)
def test_a_label_of_any_shape_begins_a_turn(tmp_path, form, label):
    content = form("Sam: Who is it?", f"{label} I keep", "bees.", "Sam: How many?")
    assert spoken(tmp_path, content) == [("agent", "Who is it?"), ("caller", "I keep bees."), ("agent", "How many?")]


@pytest.mark.parametrize("form", [as_captions, as_text])
@pytest.mark.parametrize(
    "words",
    [
        "the thing is: no",
        "Call with any news",
        "[laughs] no",
        "[Inaudible] no",
        "at 10:30 or so",
        "on https://example.com",
    ],
)
def test_speech_that_looks_a_little_like_one_does_not(tmp_path, form, words):
    content = form("Ada: Well?", "Sam: Well,", words)
    assert spoken(tmp_path, content) == [("caller", "Well?"), ("agent", f"Well, {words}")]


def test_a_wrapped_line_is_no_note(tmp_path):
    assert spoken(tmp_path, "Caller: Please\nnote: no nuts.") == [("caller", "Please note: no nuts.")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_text("Ada: When?", "Sam: These are our", "opening hours: nine to five"), "line 3: .*'opening hours'"),
        (as_captions("Ada: When?", "Sam: These are", "our", "opening hours: nine"), "line 12: .*'opening hours'"),
        (as_captions("Sam: Who is it?", ">> It's me."), "line 6: the cue has no speaker"),
        (as_captions("Sam: Who is it?\n- It's me."), "line 5: the cue has no speaker"),
        (as_text("Sam: Who is it?", "Ada: Me.", "[Acme] And me."), "line 3: 'Acme' seems to speak"),
    ],
)
def test_words_whose_speaker_is_in_doubt_are_refused_by_their_line(tmp_path, content, message):
    with pytest.raises(EarmarkError, match=message):
        spoken(tmp_path, content)
