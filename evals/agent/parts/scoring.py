"""Whether an answer is the known one, by its words alone. Times, dates and small numbers may be written any way."""

import calendar
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from earmark_pipelines.language.clock import find_times
from earmark_pipelines.language.pack import packs
from earmark_pipelines.words import terms

Verdict = Literal["right", "stale", "wrong"]
ISO_DAY = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)T?")
YEAR = re.compile(r"\d{4}")
MONTHS = {terms(name)[0]: name[:3].lower() for name in calendar.month_name[1:]} | {"sept": "sep"}
NUMBERS = terms("zero one two three four five six seven eight nine ten eleven twelve")
SAME = MONTHS | {word: str(number) for number, word in enumerate(NUMBERS)}
Z = 1.96


@dataclass(frozen=True)
class Score:
    verdicts: list[Verdict]
    tokens: float  # of context, on average

    def share(self, kind: Verdict) -> float:
        return self.verdicts.count(kind) / len(self.verdicts)


def times_in(text: str) -> list[str]:
    """On a dial of twelve hours, since an answer may leave out "pm"."""
    found = find_times(ISO_DAY.sub(" ", text), packs()["en"])
    return [f"{each.minutes // 60 % 12 or 12}:{each.minutes % 60:02}" for each in found]


def verdict(given: str, question: str, answer: str, outdated: Sequence[str] = ()) -> Verdict:
    """Right if it has every word that the known answer adds to the question, and no outdated answer."""
    said = _keys(given)
    if any(_keys(old) <= said for old in outdated):
        return "stale"
    wanted = _keys(answer) - _keys(question) or _keys(answer)
    if wanted & set(MONTHS.values()) and not any(map(YEAR.fullmatch, said)):
        wanted = {key for key in wanted if not YEAR.fullmatch(key)}
    return "right" if wanted and wanted <= said else "wrong"


def interval(part: int, whole: int) -> tuple[float, float]:
    """Wilson's, at 95%."""
    middle, reach = part + Z**2 / 2, Z * math.sqrt(part * (whole - part) / whole + Z**2 / 4)
    return max(0, (middle - reach) / (whole + Z**2)), min(1, (middle + reach) / (whole + Z**2))


def against(ours: Sequence[Verdict], theirs: Sequence[Verdict]) -> str:
    """The questions that only one of them gets right, and a two-sided sign test."""
    gains = [(one == "right") - (other == "right") for one, other in zip(ours, theirs, strict=True)]
    won, lost = gains.count(1), gains.count(-1)
    tail = sum(math.comb(won + lost, count) for count in range(min(won, lost) + 1)) / 2 ** (won + lost)
    return f"+{won} -{lost}, p = {min(1, 2 * tail):.2g}"


def _keys(text: str) -> set[str]:
    dated = ISO_DAY.sub(lambda day: f"{day[3]} {calendar.month_name[int(day[2])]} {day[1]} ", text)
    plain = re.sub(r"\b0?(\d+?)(?:st|nd|rd|th)?\b", r"\1", re.sub(r"\d+:\d\d", " ", dated))
    words = terms(plain)
    words = [word for word in words if word != "one"] or words  # as in "the blue one"
    return {*times_in(text), *(SAME.get(word, word) for word in words)}
