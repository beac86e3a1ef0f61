"""Whose call it is. An id or a number tells people apart, and a name may not."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from earmark.engine.live.caller_id import normalise, spells_withheld
from earmark.transcripts.rows import Row, Unreadable, key_of, shown, words_of
from earmark.transcripts.speakers import side_named

_NOBODY = words_of("anonymous unknown withheld restricted unavailable blocked private null none na anonimo desconocido")
_SIGNS = {"number": "number", "phone": "number", "known_as": "name"}


def with_caller_settled(row: Row, given: str | None) -> Row:
    """Sets `number` to the caller's own, and drops what only stands for a withheld one, or all those would be one."""
    fields = dict(row.fields)
    if "number" not in fields and (number := _far_end(row, needed=not (given or "caller" in fields))):
        fields["number"] = number
    for name in ("caller", "known_as", "number", "phone"):
        if name in fields and fields[name] != given and _is_withheld(fields[name], name in ("number", "phone")):
            del fields[name]
            fields["withheld"] = "yes"
    if fields.get("number", "").startswith("+"):
        fields["number"] = normalise(fields["number"], "") or re.sub(r"[ ().-]", "", fields["number"])
    return replace(row, fields=fields)


def check_one_person(caller: str, rows: Iterable[Row]) -> None:
    """Of rows that are one caller's only by a name, or because --caller said so."""
    firsts: dict[str, Row] = {}
    for row in rows:
        by_a_name = row.fields.get("known_as") == caller and not any(map(str.isdigit, caller))
        by_an_id = row.fields.get("number") == caller or ("caller" in row.fields and not by_a_name)
        if by_an_id or side_named(row.label) == "agent":
            continue
        for name in row.fields.keys() & _SIGNS:
            first = firsts.setdefault(name, row)
            # The last figures, since a number may be written with or without its country's code.
            one, other = (key_of(each.fields[name])[-9 if name != "known_as" else 0 :] for each in (first, row))
            if one != other:
                cause = (
                    f"{shown(caller)} may be two people: the {_SIGNS[name]} here is not the one on line {first.line}"
                )
                raise Unreadable(row.line, f"{cause}. Give each call a `caller_id`")


def check_spellings(callers: Iterable[tuple[int, str]]) -> None:
    """Callers are told apart exactly, so "Ada" and "ada." would each get half of one memory."""
    firsts: dict[str, tuple[int, str]] = {}
    for line, caller in callers:
        at, first = firsts.setdefault(unicodedata.normalize("NFKC", caller).casefold().rstrip("."), (line, caller))
        if first != caller:
            cause = f"the caller {shown(caller)} is {shown(first)} on line {at}"
            raise Unreadable(line, f"{cause}. Spell each caller one way")


def _far_end(row: Row, needed: bool) -> str | None:
    """On a call that the agent placed, `from_number` is the agent's own."""
    direction, start, end = (row.fields.get(name, "") for name in ("direction", "from_number", "to_number"))
    if key_of(direction).startswith("out"):
        return end
    if key_of(direction).startswith("in") or not end:
        return start
    if start and needed and row.fields.get("text"):
        cause = "it is not clear which of `from_number` and `to_number` is the caller's"
        raise Unreadable(row.line, f"{cause}. Give the call a `direction`, inbound or outbound")
    return None


def _is_withheld(written: str, is_a_number: bool) -> bool:
    digits = re.sub(r"\D", "", written)
    dialled = is_a_number or written.startswith("+")
    return key_of(written) in _NOBODY or (dialled and (not digits.strip("0") or spells_withheld(digits)))
