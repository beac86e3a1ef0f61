import pytest

from earmark_pipelines.language.clock import find_times
from earmark_pipelines.language.pack import packs


def times(text, language="en"):
    """A question mark shows that the half of the day is not known."""
    found = find_times(text, packs()[language])
    return " ".join(f"{each.minutes // 60}:{each.minutes % 60:02}{'?' * (not each.half_known)}" for each in found)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see you at 6:30 pm", "18:30"),
        ("9 a.m. or 12 p.m.", "9:00 12:00"),
        ("it leaves 17:45", "17:45"),
        ("come at seven thirty", "7:30?"),
        ("half past six in the evening", "18:30"),
        ("a quarter to one in the afternoon", "12:45"),
        ("a quarter past twelve in the afternoon", "12:15"),
        ("tomorrow morning at eight", "8:00"),
        ("tonight at nine", "21:00"),
        ("Good morning, at three then", "3:00?"),
        ("eleven o'clock", "11:00?"),
        ("between 8 and 12.", "8:00?"),
        ("from 2 to 4 pm", "2:00?"),
        ("Friday at noon", "12:00"),
        ("at one point I was at 12 Mill Road", ""),
        ("it costs $4.30, and is rated at 4.5", ""),
        ("a table for two, that one, I am sure", ""),
        ("between 3 and 5 working days", ""),
    ],
)
def test_english(text, expected):
    assert times(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("el martes a las cuatro y media de la tarde", "16:30"),
        ("a las nueve de la mañana", "9:00"),
        ("mañana a las cinco", "5:00?"),
        ("a las diez menos cuarto", "9:45?"),
        ("a la una", "1:00?"),
        ("a las 18:15", "18:15"),
        ("para las dos personas", ""),
    ],
)
def test_spanish(text, expected):
    assert times(text, "es") == expected
