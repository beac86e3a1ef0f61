"""Plain text: "Name: text", perhaps with times, and with headings such as "Date:" above each call."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from earmark.transcripts.headings import Heading, fields_of, may_be_a_title, parts_calls
from earmark.transcripts.labels import BRACKETS, COLON, Cast, Likeness, ends_a_sentence, opening_of
from earmark.transcripts.lines import LAYOUTS, Line, lines_of
from earmark.transcripts.rows import NO_TURNS, Row, Skipped, Unreadable, shown
from earmark.transcripts.speakers import is_role, side_named

_IDS = frozenset(("caller", "number", "call_id"))
_TELL_CALLS_APART = _IDS | {"date"}
_OF_ANY_CALLER = frozenset(("call_id", "date", "time", "language", "agent"))
_STORED = _TELL_CALLS_APART | _OF_ANY_CALLER | {"from_number", "to_number", "direction"}
_ROLES = ("Agent", "Assistant", "Caller", "Customer", "User")


@dataclass(slots=True)
class _Call:
    above: list[Line]
    turns: list[list[Line]] = field(default_factory=list)

    @property
    def headings(self) -> list[Heading]:
        return [line.heading for line in self.above if line.heading]


def opens_with_a_turn(text: str, named: bool) -> bool:
    """Where the row has a name already, that is its speaker, unless several lines say otherwise."""
    openings = [opening_of(line.strip(), COLON) for line in text.split("\n")]
    sure = sum(opening.likeness is Likeness.LABEL for opening in openings if opening)
    return bool(openings[0]) and (not named or sure > 1)


def rows_in(text: str, named: Collection[str]) -> Iterator[Row | Skipped]:
    lines, skipped, cast = lines_of(text, named)
    calls = _calls_in(lines, cast, skipped)
    if not calls and text.strip():
        raise Unreadable(1, 'no line reads "Name: text", and it is not JSON, WebVTT or a table with a header row')
    _check_for_run_ons(calls)
    yield from skipped
    for section, (call, shared) in enumerate(zip(calls, _fields_of_each(calls), strict=True)):
        for first, *rest in call.turns:
            said = first.opening.fields if first.opening else {}
            said["text"] = " ".join([said["text"], *(line.written for line in rest)]).strip()
            yield Row(first.number, shared | said, section)


def _calls_in(lines: list[Line], cast: Cast, skipped: list[Skipped]) -> list[_Call]:
    calls: list[_Call] = []
    between: list[Line] = []
    for line in [*lines, None]:
        if line and not line.opening:
            between.append(line)
            continue
        if calls:
            between = _go_on_with_the_turn(calls[-1], between, cast, another_follows=bool(line))
        if line and (not calls or any(each.heading and not each.heading.is_a_note for each in between)):
            calls.append(_Call(_own_headings(between, cast, skipped)))
        else:
            skipped += [Skipped(each.number, "a note, or a heading of no call") for each in between]
        if line and line.opening:
            cast.check(line.opening, line.number)
            calls[-1].turns.append([line])
        between = []
    return calls


def _go_on_with_the_turn(call: _Call, lines: list[Line], cast: Cast, another_follows: bool) -> list[Line]:
    """Adds to the call's last turn the lines that continue it, and gives the rest."""
    turn = call.turns[-1]
    if _are_read_out(turn[-1], lines):
        for line in lines:
            line.heading = None
    plain = list(takewhile(lambda line: not line.heading, lines))
    rest = lines[len(plain) :]
    new_call = another_follows and any(line.heading and not line.heading.is_a_note for line in rest)
    for at, line in enumerate(plain):
        if new_call and _heads_the_next_call(line, turn, [*plain[at + 1 :], rest[0]]):
            return lines[at:]
        _check_layout(line, cast)
        turn.append(line)
    if new_call and not rest[0].set_apart and not _begins_like(call, rest):
        cause = f"it is not clear whether {shown(rest[0].written)} begins another call, or is part of what was said"
        raise Unreadable(rest[0].number, f"{cause}. Put a blank line above it, or join it to the line above")
    if new_call and len(rest) == 1 and (alone := rest[0].heading) and not alone.field and ends_a_sentence(alone.value):
        cause = f"it is not clear whether {shown(alone.name)} is a speaker, or heads another call"
        raise Unreadable(rest[0].number, f'{cause}. Label a speaker "Caller:" or "Agent:", or give the call a "Date:"')
    return rest


def _are_read_out(above: Line, lines: list[Line]) -> bool:
    """As the "Date:" and "Time:" that follow "Agent: Your booking is:"."""
    headed = [(before, line, line.heading) for before, line in pairwise([above, *lines]) if line.heading]
    if not headed or any(line.set_apart or not h.name or h.field in _IDS | {"known_as"} for _, line, h in headed):
        return False
    before, line, heading = headed[0]
    wrapped = not heading.field and line.written[0].islower() and not ends_a_sentence(before.written)
    return wrapped or before.introduces_the_next or all(h.field in ("time", "language") for _, _, h in headed)


def _heads_the_next_call(line: Line, turn: list[Line], down_to_a_heading: list[Line]) -> bool:
    first, above = turn[0], turn[-1]
    if above is first and first.opening and not first.opening.text:
        return False
    after_a_break = line.set_apart or ends_a_sentence(above.written)
    with_the_headings = not any(each.set_apart for each in down_to_a_heading)
    if may_be_a_title(line.written, after_a_break) or (line.set_apart and with_the_headings):
        return True
    if line.set_apart or (after_a_break and with_the_headings):
        cause = "it is not clear whether this line ends the turn above, or heads the call below"
        raise Unreadable(line.number, f'{cause}. Join it to the turn, or begin it with "Title:"')
    return False


def _begins_like(call: _Call, lines: list[Line]) -> bool:
    """With no gap above them, as `cat` leaves them, headings must be a title, the last call's again, or a full set."""
    headings = [line.heading for line in lines if line.heading]
    given, before = fields_of(headings).keys(), fields_of(call.headings).keys() & _TELL_CALLS_APART
    return not headings[0].name or given >= {"caller", "date"} or bool(before and given >= before)


def _own_headings(lines: list[Line], cast: Cast, skipped: list[Skipped]) -> list[Line]:
    """Where a heading comes again, those above it were of a call in which nobody spoke."""
    start, seen = 0, dict[str, str]()
    for at, line in enumerate(lines):
        heading = line.heading
        if not heading and seen:
            _check_layout(line, cast)
        elif heading and (heading.name in seen or (parts_calls(line.written) and "date" in seen.values())):
            start, seen = at, {}
        if heading and heading.field in _TELL_CALLS_APART:
            seen[heading.name] = heading.field or ""
            if heading.field in _IDS and re.search(r"\s\w+: ", heading.value):
                raise Unreadable(line.number, "it has several headings. Give each a line of its own")
    skipped += [Skipped(line.number, NO_TURNS) for line in lines[:start]]
    for line in lines[start:]:
        if not (line.heading and line.heading.value and line.heading.field in _STORED):
            skipped.append(Skipped(line.number, "a title or a heading" if line.heading else "above the first turn"))
    # What was left out stays as a title, so that the call is not taken for the same caller's next.
    return [Line(lines[0].number, "", True, Heading()), *lines[start:]] if start else lines


def _check_layout(line: Line, cast: Cast) -> None:
    for layout in LAYOUTS:
        said = opening_of(line.written, layout)
        if said and (is_role(said.label) or cast.has(said.label) or (layout is BRACKETS and said.label[0].isupper())):
            cause = f"{shown(said.label)} seems to speak here, but the file's other turns are written another way"
            raise Unreadable(line.number, f"{cause}. Keep to one layout in a file")


def _check_for_run_ons(calls: list[_Call]) -> None:
    """A line break is lost where a file that lacks its last one is joined to another."""
    names = {heading.name for call in calls for heading in call.headings if heading.field in _TELL_CALLS_APART}
    ids = {"Caller ID", *(heading.name for call in calls for heading in call.headings if heading.field == "caller")}
    speakers = {turn[0].opening.label for call in calls for turn in call.turns if turn[0].opening}
    joined = tuple(name for name in (*names, *ids, *speakers, *_ROLES) if name[:1].isalpha())
    for line in (line for call in calls for turn in call.turns for line in turn):
        text = line.opening.text if line.opening else line.written
        for colon in re.finditer(":", text):
            before = text[max(0, colon.start() - 100) : colon.start()]
            for name in filter(before.endswith, joined) if before.endswith(joined) else ():
                left = before.removesuffix(name)
                glued = bool(re.search(r"[.?!]$" if name.islower() else r"[a-z\d.?!]$", left))
                if glued or name in ids or (name not in names and ends_a_sentence(left.rstrip())):
                    cause = f"{shown(name + ':')} is in the middle of the line"
                    raise Unreadable(line.number, f"{cause}. Begin a new line there, or remove the colon")


def _fields_of_each(calls: list[_Call]) -> Iterator[dict[str, str]]:
    """A file may name its one caller once, above all their calls. A call's id and date are its own."""
    each = [fields_of(call.headings) for call in calls]
    identified = [fields for fields in each if "caller" in fields]
    names = {fields.get("known_as") for fields in identified}
    only = each[0].get("caller") if len(identified) == 1 else None
    language: dict[str, str] = {}
    for call, fields in zip(calls, each, strict=True):
        if identified and "known_as" in fields and "caller" not in fields and fields["known_as"] not in names:
            line = next(line for line in call.above if line.heading and line.heading.field == "known_as")
            cause = f"{shown(line.written)} may be another caller than the one that the file names"
            raise Unreadable(line.number, f'{cause}. Give this call a "Caller ID:" too')
        if "caller" not in fields and not _may_be_another_s(call):
            fields |= {"caller": only} if only else {}
        else:
            only = only if fields is each[0] else None
        language = {"language": fields["language"]} if "language" in fields else language
        yield language | fields


def _may_be_another_s(call: _Call) -> bool:
    """It has a title or some other heading, or it opens with what may be one, such as "Customer: bo smith"."""
    theirs = [
        said.text for turn in call.turns[:-1][:2] if (said := turn[0].opening) and side_named(said.label) == "caller"
    ]
    named = any(len(text.split()) <= 4 and not ends_a_sentence(text) for text in theirs)
    return named or not all(line.heading and line.heading.field in _OF_ANY_CALLER for line in call.above)
