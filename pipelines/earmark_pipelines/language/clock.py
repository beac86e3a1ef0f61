"""Times of day in speech. A pack's patterns find them."""

import re
from dataclasses import dataclass
from functools import cache

from earmark_pipelines.language.numbers import in_figures
from earmark_pipelines.language.pack import WORD, Pack, packs

NOON, DAY = 12 * 60, 24 * 60  # in minutes
NEAR = 24  # characters, within which "evening" tells the half of the day


@dataclass(frozen=True, slots=True)
class TimeMention:
    start: int
    end: int
    minutes: int  # after midnight. Before noon, if the half of the day is not known
    half_known: bool


@cache
def _patterns(language: str) -> list[re.Pattern[str]]:
    clock = packs()[language].clock
    blanks = {
        "{hour}": r"(?P<hour>2[0-3]|[01]?\d)(?!\d)",
        "{minute}": r"(?P<minute>[0-5]\d)",
        "{meridiem}": r"(?: ?(?:(?P<am>a)|(?P<pm>p))\.? ?m\b)",
        "{shift}": "|".join(sorted(clock.shifts, key=len, reverse=True)),
        "{noon}": "|".join(clock.noon),
    }
    filled = (re.sub(r"\{[a-z]+\}", lambda blank: blanks[blank[0]], pattern) for pattern in clock.patterns)
    return [re.compile(rf"(?<![\w$£€:])(?<!\d[.,]){pattern}(?!\w)") for pattern in filled]


def find_times(text: str, pack: Pack) -> list[TimeMention]:
    """In the order spoken."""
    figures, origins = in_figures(text, pack)
    found: list[TimeMention] = []
    taken: set[int] = set()
    for pattern in _patterns(pack.code):
        for match in pattern.finditer(figures):
            if taken.isdisjoint(range(*match.span())):
                taken.update(range(*match.span()))
                found.append(TimeMention(origins[match.start()][0], origins[match.end() - 1][1], *_read(match, pack)))
    return sorted(found, key=lambda mention: mention.start)


def _read(match: re.Match[str], pack: Pack) -> tuple[int, bool]:
    parts = {name: words for name, words in match.groupdict().items() if words}
    if "noon" in parts:
        return NOON, True
    hour, past = int(parts["hour"]), int(parts.get("minute", 0)) + pack.clock.shifts.get(parts.get("shift", ""), 0)
    if "pm" in parts:
        return (hour % 12 * 60 + NOON + past) % DAY, True
    if hour > 12 or parts["hour"].startswith("0"):
        return (hour * 60 + past) % DAY, True
    if "am" in parts:
        return (hour % 12 * 60 + past) % DAY, True
    after_noon = False if "morning" in parts else _is_after_noon(match, pack)
    minutes = hour * 60 + past
    if after_noon is None:
        return minutes % NOON, False
    return minutes + NOON * (after_noon and minutes < NOON), True


def _is_after_noon(match: re.Match[str], pack: Pack) -> bool | None:
    """By the nearest word for a part of the day."""
    clock, before, told = pack.clock, "", []
    for word in WORD.finditer(match.string):
        distance = max(word.start() - match.end(), match.start() - word.end())
        if distance <= NEAR and word[0] in clock.before_noon | clock.after_noon and before not in clock.greeting:
            told.append((distance, word[0] in clock.after_noon))
        before = word[0]
    return min(told)[1] if told else None
