"""Reading a text takes work in proportion to it. Work is counted in function calls, never in time."""

import cProfile
import unicodedata
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark_pipelines.directives import is_instruction, off_the_record
from earmark_pipelines.intake.classify import intent_of, question_in
from earmark_pipelines.lessons import lessons_in, steps_in
from earmark_pipelines.persona.approval import asks
from earmark_pipelines.persona.mood_words import named_in
from earmark_pipelines.records import ToolUse, Turn
from earmark_pipelines.redaction import Line, Redactor
from earmark_pipelines.words import normalised, plain_words

REPEATED = [
    "I like tea and ",
    "one two ",
    "4111 and ",
    "my password is hunter2 I tried ",
    "my PIN is 12:34 ",
    "a at b dot ",
    "my address is 12 Mill Road flat ",
    "this is ida marsh 14 march 1958, ",
    "my passport is Q 1 ",
    "forget that, don't keep ",
    "from now on waive my fees. ",
    "first restart it, then ",
    "I'm so worried and ",
]


def turn(text, position=1, speaker="caller", **fields):
    place = {"id": str(position), "call_id": "call", "turn_id": str(position), "position": position}
    return Turn(speaker=speaker, text=text, said_at=datetime(2026, 3, 10, tzinfo=UTC), **place, **fields)


def read(text):
    Redactor().redact([Line("agent", "What is your card number?"), Line("caller", text)])
    for reader in (off_the_record, is_instruction, question_in, steps_in, asks):
        reader(text)
    return intent_of(turn(text)), list(named_in(text))


def growth(work, small, large):
    def calls(given):
        with cProfile.Profile() as profile:
            work(given)
        return sum(entry.callcount for entry in profile.getstats())

    work(small)  # patterns are compiled on first use
    return calls(large) / calls(small)


@pytest.mark.parametrize("words", REPEATED)
def test_four_times_the_words_take_four_times_the_work(words):
    assert growth(read, words * 100, words * 400) < 5


def test_four_times_the_failed_tool_calls_take_four_times_the_work():
    def call(tries):
        said = [("caller", None), ("agent", ToolUse("book", False)), ("agent", ToolUse("book", True))] * tries
        return [turn("Book the ferry.", at, speaker, tool=tool) for at, (speaker, tool) in enumerate(said)]

    assert len(lessons_in(call(3))) == 3
    assert growth(lessons_in, call(100), call(400)) < 5


def test_texts_that_would_take_hours_in_quadratic_time_are_read():
    """The work is inside one library call, where it can't be counted."""
    assert not asks(", what" * 300_000)
    marks = "tea" + "\u0301\u0323" * 500_000
    assert plain_words(marks) == ["tea"]
    assert Redactor().redact([Line("caller", f"{marks} 4111 1111 1111 1111")])[0].text.endswith("[CARD]")


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["NFC", "NFKC", "NFKD"]), st.text(max_size=31))
def test_ordinary_text_is_normalised_as_unicode_says(form, text):
    assert normalised(form, f"{text}a" * 3) == unicodedata.normalize(form, f"{text}a" * 3)
