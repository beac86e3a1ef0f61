import re
import tomllib
from pathlib import Path

import pytest

from earmark_pipelines.redaction import CATEGORIES, WINDOW, Line, Redactor

MARK = re.compile(r"\{(\w+):([^}]*)\}")
CASES = [
    case
    for group in tomllib.loads(Path(__file__).with_name("spoken.toml").read_text("utf-8")).values()
    for case in group
]


def lines(call: str) -> list[Line]:
    return [
        Line("agent" if turn.startswith("A: ") else "caller", turn.removeprefix("A: ")) for turn in call.split(" | ")
    ]


def said(case: str) -> list[Line]:
    return lines(MARK.sub(r"\2", case))


def expected(case: str) -> list[str]:
    return [line.text for line in lines(MARK.sub(lambda mark: f"[{mark[1].upper()}]", case))]


@pytest.mark.parametrize("case", CASES)
def test_a_whole_call(case: str) -> None:
    assert [result.text for result in Redactor().redact(said(case))] == expected(case)


@pytest.mark.parametrize("case", CASES)
def test_redacted_text_is_left_as_it_is(case: str) -> None:
    redacted = [Line(line.speaker, text) for line, text in zip(said(case), expected(case), strict=True)]
    assert [result.text for result in Redactor().redact(redacted)] == expected(case)


@pytest.mark.parametrize("case", [case for case in CASES if case.startswith("A: ") and MARK.search(case)])
def test_an_answer_is_redacted_as_soon_as_it_is_said(case: str) -> None:
    call = said(case)
    live = [Redactor().redact(call[max(0, at - WINDOW) : at + 1])[-1].text for at in range(len(call))]
    assert live == expected(case)


def test_the_cases_cover_every_category() -> None:
    assert {mark[1] for case in CASES for mark in MARK.finditer(case)} == set(CATEGORIES)
