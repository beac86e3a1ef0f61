from datetime import datetime

import pytest

from earmark_pipelines.language.dates import find_dates, with_dates
from earmark_pipelines.language.pack import packs

TUESDAY_NIGHT = datetime.fromisoformat("2026-03-10T21:30:00-07:00")  # already Wednesday in UTC


def days(text, language="en", past=False):
    return [str(mention) for mention in find_dates(text, TUESDAY_NIGHT, packs()[language], lambda *_: past)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see you tomorrow", "11 Mar 2026"),
        ("the day after tomorrow", "12 Mar 2026"),
        ("it is in three days", "13 Mar 2026"),
        ("within 3 to 5 working days", "17 Mar 2026"),
        ("within 24 hours", "11 Mar 2026"),
        ("in a fortnight", "24 Mar 2026"),
        ("two weeks ago", "24 Feb 2026"),
        ("we'll ring by Thursday", "12 Mar 2026"),
        ("it's on Tuesday", "17 Mar 2026"),
        ("next Friday", "20 Mar 2026"),
        ("Friday of next week", "20 Mar 2026"),
        ("a week on Friday", "20 Mar 2026"),
        ("it takes three to five working days", "17 Mar 2026"),
        ("April the twenty-first at two", "21 Apr 2026"),
        ("by the end of the week", "13 Mar 2026"),
        ("by the end of the month", "31 Mar 2026"),
        ("it's due on the 2nd", "2 Apr 2026"),
        ("it will be January 5th", "5 Jan 2027"),
        ("last month", "Feb 2026"),
        ("next week", "about 17 Mar 2026"),
    ],
)
def test_a_date_resolves_on_the_callers_own_day(text, expected):
    assert days(text) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("nos vemos mañana por la mañana", "11 Mar 2026"),
        ("Pasado mañana", "12 Mar 2026"),
        ("el próximo viernes", "13 Mar 2026"),
        ("el viernes de la semana que viene", "20 Mar 2026"),
        ("el miércoles pasado", "4 Mar 2026"),
        ("hace dos semanas", "24 Feb 2026"),
        ("en tres a cinco días hábiles", "17 Mar 2026"),
        ("el veinticinco de abril", "25 Apr 2026"),
        ("el primero de mayo", "1 May 2026"),
        ("el mes pasado", "Feb 2026"),
    ],
)
def test_a_spanish_date_resolves_the_same_way(text, expected):
    assert days(text, "es") == [expected]


@pytest.mark.parametrize(
    ("text", "coming", "gone"),
    [("on Friday", "13 Mar 2026", "6 Mar 2026"), ("the second of March", "2 Mar 2027", "2 Mar 2026")],
)
def test_the_tense_tells_the_coming_day_from_the_last(text, coming, gone):
    assert (days(text), days(text, past=True)) == ([coming], [gone])


@pytest.mark.parametrize(
    "text",
    ["I may need a second", "every Monday", "on Mondays", "on the first floor", "the 45th of June", "the last week"],
)
def test_other_words_are_not_dates(text):
    assert days(text) == []


def test_dates_are_spelled_out_unless_they_already_are():
    text = "I fell yesterday. The scan is in two days, not 4 May 2026."
    found = find_dates(text, TUESDAY_NIGHT, packs()["en"])
    assert with_dates(text, [(text[d.start : d.end], str(d)) for d in found]) == (
        "I fell yesterday (9 Mar 2026). The scan is in two days (12 Mar 2026), not 4 May 2026."
    )
