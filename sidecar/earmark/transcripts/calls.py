"""Gathers rows into calls, and checks each as the sidecar would."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from earmark.transcripts.moments import Calendar, DateOrder
from earmark.transcripts.rows import Row, Skipped, Unreadable, key_of, shown
from earmark.transcripts.speakers import by_channel, names_in, side_named, sides_in
from earmark.transcripts.whose import check_one_person, check_spellings, with_caller_settled
from earmark.wire.base import explain
from earmark.wire.verbs import Remember, Turn

Model = TypeVar("Model", bound=BaseModel)

LONGEST_PAUSE = timedelta(minutes=30)  # where calls have no ids, a longer one begins another call
_LANGUAGES = {"english": "en", "ingles": "en", "spanish": "es", "espanol": "es"}
_ROUNDED_BY_A_SPREADSHEET = re.compile(r"\d[.,]\d+E\+\d\d")


@dataclass(frozen=True, slots=True)
class Options:
    """What a file may not say."""

    caller: str | None = None
    agents: Sequence[str] = ()
    started_at: str | None = None
    date_order: DateOrder | None = None
    zone: tzinfo | None = None
    language: str | None = None

    @property
    def names(self) -> list[str]:
        return [*self.agents, self.caller] if self.caller else [*self.agents]


@dataclass(slots=True)
class _Draft:
    caller: str  # empty until a row says
    call_id: str | None
    rows: list[Row] = field(default_factory=list)
    moments: list[datetime] = field(default_factory=list)

    def goes_on_with(self, row: Row, moment: datetime | None) -> bool:
        paused = moment and self.moments and abs(moment - self.moments[-1]) > LONGEST_PAUSE
        return row.section == self.rows[-1].section and not paused

    def in_spoken_order(self) -> list[Row]:
        """A sheet may be sorted newest first, or by speaker."""
        partly_timed = len({row.timed for row in self.rows}) > 1
        if partly_timed or len(self.moments) < len(self.rows) or self._passes_midnight():
            return self.rows
        return [row for _, row in sorted(zip(self.moments, self.rows, strict=True), key=lambda pair: pair[0])]

    def started_at(self) -> datetime | None:
        return None if not self.moments else self.moments[0] if self._passes_midnight() else min(self.moments)

    def _passes_midnight(self) -> bool:
        """Under one date, its last times then look like its first."""
        return max(self.moments) - min(self.moments) > timedelta(hours=20)


def calls_of(rows: list[Row], options: Options, skipped: list[Skipped]) -> list[tuple[int, Remember]]:
    """Each with its first line. The rows that make no turn are added to `skipped`."""
    skipped += [Skipped(row.line, "no words") for row in rows if not row.fields.get("text")]
    rows = [with_caller_settled(row, options.caller) for row in rows]
    calendar = Calendar(rows, options.date_order, options.zone)
    drafts = _gather(rows, calendar, options)
    _check_callers([draft for draft in drafts if draft.caller])
    alike = Counter[str]()
    calls = [
        (draft.rows[0].line, _call(draft, turns, calendar, options, alike))
        for draft in drafts
        if (turns := _turns(draft, options, skipped))
    ]
    if not calls:
        raise Unreadable(None, "it holds no turns with any text" if rows else "it holds no turns")
    return calls


def _gather(rows: list[Row], calendar: Calendar, options: Options) -> list[_Draft]:
    """A row that leaves the caller and the call blank, as merged cells do, belongs with the row above."""
    drafts: list[_Draft] = []
    by_id: dict[str, _Draft] = {}
    by_caller: dict[str, _Draft] = {}
    draft = None
    for row in rows:
        call_id, moment = row.fields.get("call_id"), calendar.moment_of(row)
        caller = _caller_of(row, by_id.get(call_id) if call_id else draft, options)
        if not (caller or call_id or row.fields.get("text") or "withheld" in row.fields):
            continue
        if call_id or caller or "withheld" in row.fields:
            draft = by_id.get(call_id) if call_id else by_caller.get(caller or options.caller or "")
        if draft is None or not (call_id or draft.goes_on_with(row, moment)):
            drafts.append(draft := _Draft(caller or options.caller or "", call_id))
        elif caller and draft.caller and caller != draft.caller:
            cause = f"call {shown(call_id or '')} has another caller on line {draft.rows[0].line}"
            remedy = "Spell each caller one way, and give each call an id of its own"
            raise Unreadable(row.line, f"{cause}: {shown(draft.caller)}, not {shown(caller)}. {remedy}")
        if call_id:
            by_id[call_id] = draft
        draft.caller = draft.caller or caller
        by_caller[draft.caller] = draft
        draft.rows.append(row)
        draft.moments += [moment] if moment else []
    return drafts


def _caller_of(row: Row, above: _Draft | None, options: Options) -> str:
    """As far as the row itself says. A number serves where there is no id."""
    caller, number = row.fields.get("caller", ""), row.fields.get("number", "")
    if options.caller and caller and caller != options.caller:
        raise Unreadable(row.line, f"the caller here is {shown(caller)}, and --caller names another. Drop one")
    goes_on = above and above.rows[0].section == row.section and above.rows[0].fields.get("number") == number
    caller = caller or ("" if options.caller or goes_on else number)
    for name in (caller, row.fields.get("call_id", "")):
        if _ROUNDED_BY_A_SPREADSHEET.fullmatch(name):
            raise Unreadable(row.line, f"a spreadsheet has rounded the id {shown(name)}. Save that column as text")
    return caller


def _check_callers(drafts: list[_Draft]) -> None:
    check_spellings((draft.rows[0].line, draft.caller) for draft in drafts)
    rows: dict[str, list[Row]] = defaultdict(list)
    for draft in drafts:
        first = draft.rows[0].fields
        rows[draft.caller] += [] if "caller" in first and "known_as" not in first else draft.rows
    for caller, theirs in rows.items():
        check_one_person(caller, theirs)


def _call(draft: _Draft, turns: list[Turn], calendar: Calendar, options: Options, alike: Counter[str]) -> Remember:
    line = draft.rows[0].line
    if not draft.moments and not options.started_at:
        # Dated today, an old call would overrule all that the caller has said since.
        raise Unreadable(line, "the call has no date. Give --started-at, or a `date` for each call")
    started_at = draft.started_at() or calendar.read(options.started_at or "", None)
    said = {name: value for row in reversed(draft.rows) for name, value in row.fields.items()}
    language = said.get("language", options.language)
    return _checked(
        Remember,
        line,
        caller=draft.caller,
        turns=turns,
        call_id=draft.call_id or _derived_id(draft.caller, started_at, turns, alike),
        started_at=started_at,
        language=language and _LANGUAGES.get(key_of(language), language),
        agent=said.get("agent"),
    )


def _turns(draft: _Draft, options: Options, skipped: list[Skipped]) -> list[Turn]:
    rows = by_channel(_without_copies([row for row in draft.in_spoken_order() if row.fields.get("text")], skipped))
    if not draft.caller and (spoken := [row for row in rows if side_named(row.label) != "nobody"]):
        remedy = 'Give each call a `caller_id` ("Caller ID:" in a text), or give --caller if all are one person\'s'
        raise Unreadable(min(row.line for row in spoken), f"it does not say whose call this is. {remedy}")
    sides = sides_in(rows, draft.caller, options.agents)
    skipped += [Skipped(row.line, "a system message") for row in rows if sides[key_of(row.label)] == "nobody"]
    rows = [row for row in rows if sides[key_of(row.label)] != "nobody"]
    turns = []
    for row, name in zip(rows, names_in(rows, sides, draft.caller), strict=True):
        said = {"speaker": sides[key_of(row.label)], "text": row.fields["text"], "id": row.fields.get("turn_id")}
        cut_off = key_of(row.fields.get("interrupted", "")) in ("true", "yes", "y", "1", "si", "verdadero")
        turns.append(_checked(Turn, row.line, **said, name=name, interrupted=cut_off, **row.details))
    return turns


def _without_copies(rows: list[Row], skipped: list[Skipped]) -> list[Row]:
    """A log of webhooks holds a whole call more than once, under one id."""
    sections: dict[Hashable, list[tuple[str, str]]] = defaultdict(list)
    for row in rows:
        sections[row.section].append((row.label, row.fields["text"]))
    firsts: dict[Hashable, Hashable] = {}
    copies = {at for at, said in sections.items() if len(said) > 1 and firsts.setdefault(tuple(said), at) != at}
    skipped += [Skipped(row.line, "the same call again") for row in rows if row.section in copies]
    return [row for row in rows if row.section not in copies]


def _derived_id(caller: str, started_at: datetime, turns: list[Turn], alike: Counter[str]) -> str:
    """The same for the same call in any file. An id outlives redaction, so no word goes into it, only lengths."""
    shape = repr([caller, started_at.timestamp(), [(turn.speaker, len(turn.text)) for turn in turns]])
    alike[shape] += 1
    # A slow hash, since the caller may be a phone number.
    digest = hashlib.scrypt(shape.encode(), salt=b"earmark import %d" % alike[shape], n=2**12, r=8, p=1, dklen=12)
    return f"import-{digest.hex()}"


def _checked(shape: type[Model], line: int, **fields: Any) -> Model:
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        raise Unreadable(line, explain(error.errors())) from None
