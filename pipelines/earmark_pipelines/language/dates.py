"""Dates in speech, resolved on the day that they were said, in the speaker's own zone.

dateutil does the calendar. A pack's patterns find the phrases, because a general date search reads "may", "second" and
"sat" as dates.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache

from dateutil.relativedelta import relativedelta, weekday

from earmark_pipelines.language.numbers import in_figures, quantity
from earmark_pipelines.language.pack import ENGLISH, Calendar, Pack, packs, words_in

UNITS = {
    "hour": relativedelta(hours=1), "day": relativedelta(days=1), "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2), "month": relativedelta(months=1), "year": relativedelta(years=1),
}  # fmt: skip
FRIDAY, SATURDAY = 4, 5


@dataclass(frozen=True, slots=True)
class DateMention:
    start: int
    end: int
    day: date
    precision: str = "day"  # or week, month or year: "last month" names no one day

    def __str__(self) -> str:
        return written(self.day, self.precision)

    @property
    def last_day(self) -> date:
        """The latest that it can mean."""
        return self.day if self.precision == "day" else self.day + UNITS[self.precision]


def written(day: date, precision: str = "day") -> str:
    month = f"{packs()[ENGLISH].calendar.months[day.month - 1][:3].title()} {day.year}"
    full = f"{day.day} {month}"
    return {"day": full, "week": f"about {full}", "month": month, "year": str(day.year)}[precision]


@dataclass(frozen=True, slots=True)
class _Phrase:
    parts: dict[str, str]
    calendar: Calendar
    now: datetime
    past: bool

    @property
    def count(self) -> int:
        count = self.parts.get("count", "1")
        return self.calendar.counts.get(count) or int(count)

    @property
    def unit(self) -> str:
        return next(unit for unit, words in self.calendar.units.items() if self.parts["unit"] in words)

    @property
    def which(self) -> int | None:
        return self.calendar.which.get(self.parts.get("which", ""))


Resolved = tuple[date, str]


def _near(phrase: _Phrase) -> Resolved:
    return phrase.now.date() + relativedelta(days=phrase.calendar.near[phrase.parts["near"]]), "day"


def _counted(phrase: _Phrase) -> Resolved:
    step = -1 if "ago" in phrase.parts else 1
    if "working" not in phrase.parts or phrase.unit != "day":
        precision = phrase.unit if phrase.unit in ("month", "year") else "day"
        return (phrase.now + UNITS[phrase.unit] * step * phrase.count).date(), precision
    day = phrase.now.date()
    for _ in range(phrase.count):
        day += relativedelta(days=step)
        while day.weekday() > FRIDAY:
            day += relativedelta(days=step)
    return day, "day"


def _weekday(phrase: _Phrase) -> Resolved:
    today, name = phrase.now.date(), phrase.parts["name"]
    wanted = SATURDAY if name == phrase.calendar.weekend else phrase.calendar.weekdays.index(name)
    if phrase.which == 1:  # that day of the following week
        return today + relativedelta(days=7 - today.weekday() + wanted), "day"
    if phrase.which == -1 or phrase.past:
        return today + relativedelta(days=-1, weekday=weekday(wanted)(-1)), "day"
    return today + relativedelta(days=phrase.which is None, weekday=weekday(wanted)), "day"


def _weeks_after(phrase: _Phrase) -> Resolved:
    anchor, calendar = phrase.parts["anchor"], phrase.calendar
    if anchor in calendar.near:
        shift = relativedelta(days=calendar.near[anchor])
    else:
        shift = relativedelta(weekday=calendar.weekdays.index(anchor))
    return phrase.now.date() + shift + UNITS[phrase.unit] * phrase.count, "day"


def _period(phrase: _Phrase) -> Resolved:
    today, unit = phrase.now.date(), phrase.unit
    day = today + UNITS[unit] * (phrase.which or 0)
    if "end" not in phrase.parts:
        return day, unit
    if unit == "week":  # the working week
        return max(day - relativedelta(days=day.weekday()), today) + relativedelta(weekday=FRIDAY), "day"
    return day + relativedelta(month=12 if unit == "year" else None, day=31), "day"


def _calendar(phrase: _Phrase) -> Resolved:
    parts, today, number = phrase.parts, phrase.now.date(), int(phrase.parts["day"])
    month = phrase.calendar.months.index(parts["month"]) + 1 if "month" in parts else None
    if month and "year" in parts:
        return date(int(parts["year"]), month, number), "day"
    for steps in range(9):  # enough to reach a 29 February
        shift = UNITS["year" if month else "month"] * (-steps if phrase.past else steps)
        day = today + shift + relativedelta(month=month, day=number)
        if day.day == number and (day <= today if phrase.past else day >= today):
            return day, "day"
    raise ValueError("no such day")


RESOLVERS: dict[str, Callable[[_Phrase], Resolved]] = {
    resolve.__name__.lstrip("_"): resolve for resolve in (_near, _counted, _weekday, _weeks_after, _period, _calendar)
}


def _any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"


@cache
def _patterns(language: str) -> list[tuple[re.Pattern[str], str]]:
    calendar = packs()[language].calendar
    blanks = {
        "weekday": _any_of(calendar.weekdays),
        "month": _any_of(calendar.months),
        "unit": _any_of(word for words in calendar.units.values() for word in words),
        "near": _any_of(calendar.near),
        "count": _any_of([r"\d{1,3}", *calendar.counts]),
        "year": r"(?:19|20)\d\d",
    }
    habitual = "".join(f"(?<!{word} )" for word in calendar.habitual)
    return [
        (re.compile(rf"\b{habitual}{pattern.format_map(blanks)}\b"), phrases.resolver)
        for phrases in calendar.phrases
        for pattern in phrases.patterns
    ]


def find_dates(
    text: str, said_at: datetime, pack: Pack, is_past: Callable[[int, int], bool] = lambda start, end: False
) -> list[DateMention]:
    """In the order spoken. `is_past` gives the tense at a phrase's offsets, which tells last Friday from next."""
    figures, origins = in_figures(text, pack)
    found: list[DateMention] = []
    taken: set[int] = set()
    for pattern, resolver in _patterns(pack.code):
        for match in pattern.finditer(figures):
            if not taken.isdisjoint(range(*match.span())):
                continue
            start, end = origins[match.start()][0], origins[match.end() - 1][1]
            parts = {name: words for name, words in match.groupdict().items() if words}
            try:
                resolved = RESOLVERS[resolver](_Phrase(parts, pack.calendar, said_at, is_past(start, end)))
            except (ValueError, OverflowError):  # "the 45th of June"
                continue
            found.append(DateMention(start, end, *resolved))
            taken.update(range(*match.span()))
    return sorted(found, key=lambda mention: mention.start)


def days_in(words: str, pack: Pack) -> int:
    """How long a phrase such as "twelve weeks pregnant" says, or 0."""
    lengths = {"week": 7, "month": 30}
    said = set(words_in(words))
    days = next((days for unit, days in lengths.items() if said.intersection(pack.calendar.units[unit])), 0)
    return int(days * (quantity(words) or 0))


def with_dates(text: str, dates: Iterable[tuple[str, str]]) -> str:
    """Each phrase that is still in the text is followed by its date: "in three days (13 Mar 2026)"."""
    done = 0
    for phrase, day in dates:
        if (start := text.find(phrase, done)) >= 0 and phrase[-4:] != day[-4:]:  # unless it gives the year itself
            done = start + len(phrase)
            text = f"{text[:done]} ({day}){text[done:]}"
    return text
