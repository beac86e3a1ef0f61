"""A cell's words to a value: an id, a list, a status, a day and a time. A fault in one is its row's alone."""

import re
from collections.abc import Mapping
from datetime import datetime, time, timedelta, tzinfo

from earmark.crm.columns import KINDS
from earmark.engine.live.caller_id import normalise
from earmark.transcripts.moments import Calendar, DateOrder
from earmark.transcripts.rows import Unreadable, key_of, shown

_BLANK = {"", "na", "nan", "nat", "null", "unknown", "tbc", "tbd", "notknown", "notrecorded", "desconocido"}
_NAMES = ("Nan", "Nat")  # a program that means a blank writes NaN, nan or NaT
_NOTHING = re.compile(r"no|none|nil|nkd?a|(?:none|no|nil)known\w*|no(?:drug)?(?:allergies|medications?)|ningun[ao]?")
_DENIAL = re.compile(r"(?:no|not|never|denies|sin)\b|(?:yes|true|false|s[ií]|[xyn01])$", re.IGNORECASE)
_BROKEN = re.compile(r"#(?:REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|N/A|#{2,})")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.0+)?")
_BETWEEN_ITEMS = re.compile(r"(?:[;|\n]|,(?!\d)|(?<!\d),)(?![^()]*\))")
_CLOCK = re.compile(r"(\d\d?)(?:[:.h]?(\d\d)(?::\d\d(?:\.\d+)?)?)? ?(?:([ap])\.? ?m\.?|h|hrs)?", re.IGNORECASE)
_IN_UTC = re.compile(r"(?:\dZ|UTC|GMT|[+-]00:?00|\d:\d\d\+00)$|^\d{10}(?:\d{3}){0,2}$", re.IGNORECASE)
_STATUS_WORDS = {
    "open": "open new pending active inprogress working onhold hold waiting waitingoncustomer awaitingcustomer "
    "assigned escalated reopened processing shipped dispatched requested abierto abierta nuevo pendiente encurso",
    "booked": "booked confirmed scheduled rescheduled reserved confirmado confirmada programado programada",
    "cancelled": "cancelled canceled declined rejected void withdrawn noshow missed cancelado cancelada anulada",
    "resolved": "resolved closed solved done complete completed fixed delivered fulfilled attended refunded "
    "resuelto resuelta cerrado cerrada completado completada",
}
_STATUSES = {word: status for status, words in _STATUS_WORDS.items() for word in words.split()}


def is_blank(cell: str) -> bool:
    """A formula's error is not blank: the value is missing by mistake."""
    return len(cell) < 16 and key_of(cell) in _BLANK and cell not in _NAMES and not _BROKEN.fullmatch(cell)


def text(cell: str, line: int) -> str:
    if _BROKEN.fullmatch(cell):
        raise Unreadable(line, f"{shown(cell)} is a spreadsheet's error, and not a value")
    return " ".join(cell.split())


def identifier(cell: str, line: int) -> str:
    if _ROUNDED.fullmatch(cell) or _GROUPED.fullmatch(cell):
        raise Unreadable(line, f"a spreadsheet has turned an id into the number {cell}. Format that column as text")
    return re.sub(r"^(\d+)\.0$", r"\1", text(cell, line))


def phone(cell: str, region: str, line: int) -> str:
    if number := normalise(identifier(cell, line), region):
        return number
    cause = f"{shown(cell)} is not a phone number in {region}"
    raise Unreadable(line, f"{cause}. Write it with + and its country code, or set identity.phone_region")


def values(cell: str, many: bool, line: int) -> list[str]:
    """Empty if the cell says that there is none."""
    if _NOTHING.fullmatch(key_of(cell)) and (many or key_of(cell) != "no"):
        return []
    if not many:
        return [text(cell, line)]
    items = [text(item, line) for item in _BETWEEN_ITEMS.split(cell) if any(map(str.isalnum, item))]
    if unclear := next((item for item in items if _DENIAL.match(item)), None):
        raise Unreadable(line, f"{shown(unclear)} names nothing that they have. List only those, or write None")
    return items or [text(cell, line)]


def kind(cell: str, line: int) -> str:
    if found := KINDS.get(key_of(cell)):
        return found
    raise Unreadable(line, f"the kind {shown(cell)} is not one of {', '.join(dict.fromkeys(KINDS.values()))}")


def status(cell: str, chosen: Mapping[str, str], line: int) -> str:
    if found := chosen.get(key_of(cell)) or _STATUSES.get(key_of(cell)):
        return found
    cause = f"the status {shown(cell)} is not known"
    raise Unreadable(line, f"{cause}. Give --status WORD=open, or booked, cancelled or resolved")


class Days:
    """One file's days and times, on the customers' own clock."""

    def __init__(self, order: DateOrder | None, zone: tzinfo | None) -> None:
        self._calendar = Calendar((), order, zone)
        self._ordered = bool(order)
        self._zone = zone

    def learn(self, cell: str, line: int) -> None:
        """Any row may be the one that shows whether the day or the month comes first."""
        if not self._ordered:
            self._calendar.learn_order(cell, line)

    def when(self, day: str, clock: str, line: int) -> str:
        day, clock = text(day, line), text(clock, line)
        if _IN_UTC.search(day) and not self._zone:
            raise Unreadable(line, f"{shown(day)} is in UTC, and an agent would read it out as local. Give --timezone")
        moment = self._calendar.read(day, line)
        if clock:
            moment = datetime.combine(moment.date(), _time_of_day(clock, line), moment.tzinfo)
        moment = moment.astimezone(self._zone) if self._zone else moment
        # A spreadsheet gives a bare day the time 00:00.
        if moment.time() == time.min:
            return moment.date().isoformat()
        return (moment if self._zone or moment.utcoffset() else moment.replace(tzinfo=None)).isoformat(
            timespec="minutes"
        )


def _time_of_day(cell: str, line: int) -> time:
    """Of a range, its start."""
    if re.fullmatch(r"0[.,]\d+", cell):  # a spreadsheet's fraction of a day
        return (datetime.min + timedelta(minutes=round(float(cell.replace(",", ".")) * 1440))).time()  # noqa: DTZ901
    start, *end = re.split(r" ?(?:-|\u2013| to ) ?", cell, maxsplit=1)
    first, last = _CLOCK.fullmatch(start), _CLOCK.fullmatch(end[0]) if end else None
    if first and (last or not end) and (first[2] or first[3] or (last and last[3])):
        hour, minute, half = int(first[1]), int(first[2] or 0), (first[3] or "").lower()
        if not half and last and last[3] and hour <= 12:  # in "11-1 pm" the start is in the morning
            half = last[3].lower() if hour % 12 <= int(last[1]) % 12 else "a"
        if minute < 60 and hour < (13 if half else 24):
            return time(hour % 12 + 12 * (half == "p") if half else hour, minute)
    raise Unreadable(line, f"{shown(cell)} is not a time of day. Write it like 14:30")
