"""When a turn was said, from dates as people and spreadsheets write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Literal

from dateutil import parser

from earmark.transcripts.rows import Row, Unreadable, shown

DateOrder = Literal["dmy", "mdy", "ymd"]

_IN_FIGURES = re.compile(r"(?<![\d:/.-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:/-])")
_NUMBER = re.compile(r"\d{1,16}(?:[.,]\d+)?")
_NO_DAY = re.compile(r"\d{1,3}(?::\d\d?){1,2}(?:[.,]\d+)? ?(?:[ap]\.? ?m\.?)?|\d{1,7}(?:[.,]\d+)? ?m?s?", re.IGNORECASE)
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_WINTER_AND_SUMMER = (datetime(2026, 1, 15, tzinfo=UTC), datetime(2026, 7, 15, tzinfo=UTC))
# What a text leaves out is taken from a default, so two defaults show whether it is a whole date.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001
_SPANISH_MONTHS = "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"
_SPANISH_FILLERS = "de del las lunes martes miércoles jueves viernes sábado domingo"


class _Words(parser.parserinfo):
    MONTHS = [  # noqa: RUF012
        (*english, spanish, spanish[:3])  # type: ignore[misc]
        for english, spanish in zip(parser.parserinfo.MONTHS, _SPANISH_MONTHS.split(), strict=True)
    ]
    JUMP = [*parser.parserinfo.JUMP, *_SPANISH_FILLERS.split()]  # noqa: RUF012


_WORDS = _Words()


class Calendar:
    """One file's way of writing dates. 03/04/2026 is read only once another date, or the user, has shown the order."""

    def __init__(self, rows: Sequence[Row], order: DateOrder | None, zone: tzinfo | None) -> None:
        self._zone = zone
        self._orders: set[DateOrder] = {order} if order else {"dmy", "mdy", "ymd"}
        self._known: dict[str, datetime] = {}
        # 01:05 is a minute into the recording, and not a time of day, if the file's times start from zero.
        self._has_offsets = next(filter(None, map(_time_in, rows)), "").startswith(("0:", "00:"))
        for row in () if order else rows:
            self.learn_order(self._written_in(row), row.line)

    def learn_order(self, written: str, line: int) -> None:
        if (found := _IN_FIGURES.search(written)) and (readings := _readings(found, ymd=found[2] == "-")):
            if self._orders.isdisjoint(readings):
                cause = f"{shown(found[0])} has its day and month in another order than the dates above it"
                raise Unreadable(line, f"{cause}. Write them all as year-month-day")
            self._orders.intersection_update(readings)

    def moment_of(self, row: Row) -> datetime | None:
        if (written := self._written_in(row)) and written not in self._known:
            self._known[written] = self.read(written, row.line)
        return self._known.get(written)

    def read(self, written: str, line: int | None) -> datetime:
        try:
            moment = self._from_number(written) or self._from_words(written, line)
            if not 1900 <= moment.year <= 2999:
                raise ValueError
        except (ValueError, OverflowError, OSError):
            raise Unreadable(line, f"{shown(written)} is not a whole date. Write it like 2026-03-10 14:30") from None
        if moment.tzinfo is None:
            return moment.replace(tzinfo=self._zone or UTC)
        # The offset is kept as the caller's local time, and UTC is seldom that.
        return moment.astimezone(self._zone) if self._zone and not moment.utcoffset() else moment

    def _written_in(self, row: Row) -> str:
        """A time with no day dates nothing by itself."""
        day, time = " ".join(row.fields.get("date", "").split()), _time_in(row)
        if not time or ":" in day:
            return day
        if _NO_DAY.fullmatch(time):
            return f"{day} {time}" if day and ":" in time and not self._has_offsets else day
        return time if not day or re.search(r"\d{4}|[/-]\d\d?[/-]", time) else f"{day} {time}"

    @staticmethod
    def _from_number(written: str) -> datetime | None:
        """A spreadsheet's count of days, or Unix time in seconds, milliseconds or microseconds."""
        days, _, clock = written.partition(" ")
        if not _NUMBER.fullmatch(days):
            return None
        value, size = float(days.replace(",", ".")), len(re.split("[.,]", days)[0])
        if size == 5:
            day = (_SPREADSHEET_DAY_ZERO + timedelta(seconds=round(value * 86400))).replace(tzinfo=None)
            return parser.parse(clock, default=day) if clock else day
        return datetime.fromtimestamp(value / 10 ** (size - 10), UTC) if size in (10, 13, 16) else None

    def _from_words(self, written: str, line: int | None) -> datetime:
        if found := _IN_FIGURES.search(written):
            days = {day for order, day in _readings(found, ymd=True).items() if order in self._orders}
            if len(days) > 1:
                meanings = " or ".join(f"{day.day} {day:%B %Y}" for day in sorted(days))
                raise Unreadable(line, f"{shown(found[0])} could be {meanings}. Give --date-order dmy, mdy or ymd")
            if not days:
                raise ValueError
            written = written.replace(found[0], days.pop().isoformat())
        written = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", " ", written)  # dateutil reads GMT+2 as two hours behind
        written = re.sub(r"(?i)\b([ap])\. ?m\.", r"\1m", written).replace(" a las ", " ")

        def zone_named(name: str | None, offset: int | None) -> tzinfo | int | None:
            if offset is not None or name is None:
                return offset
            if self._zone and name in {season.astimezone(self._zone).tzname() for season in _WINTER_AND_SUMMER}:
                return self._zone
            raise Unreadable(line, f"{shown(name)} may mean several time zones. Name it with --timezone")

        first, second = (parser.parse(written, _WORDS, default=day, tzinfos=zone_named) for day in _DEFAULTS)
        if first != second:
            raise ValueError
        return first


def _time_in(row: Row) -> str:
    """Of a range, its start."""
    time = " ".join(row.fields.get("time", "").split())
    start = re.split(r" (?:-+>?|\u2013) ", time)[0]
    return start if _NO_DAY.fullmatch(start) else time


def _readings(found: re.Match[str], ymd: bool) -> dict[DateOrder, date]:
    first, second, third = int(found[1]), int(found[3]), int(found[4])
    parts: dict[DateOrder, tuple[int, int, int]] = {"dmy": (third, second, first), "mdy": (third, first, second)}
    if ymd and len(found[4]) == 2:
        parts["ymd"] = (first, second, third)
    readings = {}
    for order, (year, month, day) in parts.items():
        with suppress(ValueError):
            readings[order] = date(_WORDS.convertyear(year), month, day)
    return readings
