"""The dealing in a report of a tool call. Nobody spoke it, so its name says what was done, and not the analyser."""

import re
from contextlib import suppress
from datetime import date

from earmark_pipelines.dealings import Dealing
from earmark_pipelines.language.clock import find_times
from earmark_pipelines.language.dates import DateMention, find_dates
from earmark_pipelines.language.matter_words import cues_in, nouns_in
from earmark_pipelines.language.pack import ENGLISH, packs
from earmark_pipelines.matters.slots import slots_of
from earmark_pipelines.records import HeardTurn, ToolUse

_ISO_DAY = re.compile(r"\b\d{4}-\d\d-\d\d")
_ISO_TIME = re.compile(r"(?<=\d)T(\d\d:\d\d)[\d:.]*(Z|[+-]\d\d:?\d\d)?")
_REFERENCE = re.compile(
    r"\b(?:ref(?:erence)?|confirmation|ticket|order|booking|claim|case)(?:[ _]?(?:id|number|code))?\W{1,4}"
    r"(?!\d{4}-\d\d-)((?=[a-z-]*\d)[a-z\d][a-z\d-]{2,31})\b",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"[$£€]\d+(?:[.,]\d+)*")


def dealing_of_tool(turn: HeardTurn, tool: ToolUse) -> Dealing | None:
    pack = packs()[ENGLISH]
    name = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+", tool.name)).lower()
    act = next((act for act, names in pack.matters.tools.items() if re.fullmatch(names, name)), None)
    if not act or not tool.ok:
        return Dealing(acts={"refusal": 1.0}) if act == "booking" else None
    # A time in UTC is seldom the caller's own, so what was said aloud stands.
    in_utc = any(zone in ("Z", "+00:00") for _, zone in _ISO_TIME.findall(turn.text))
    text = "" if in_utc else _ISO_TIME.sub(r" \1", turn.text)
    days = [each for each in find_dates(text, turn.said_at, pack) if each.precision == "day"]
    for written in _ISO_DAY.finditer(text):
        with suppress(ValueError):
            days.append(DateMention(*written.span(), date.fromisoformat(written[0])))
    return Dealing(
        acts={act: 1.0},
        slots=slots_of(text, [each for each in days if each.day >= turn.said_at.date()], find_times(text, pack), pack),
        nouns=nouns_in(name, pack),
        cues=tuple(cues_in(name, pack)),
        references=tuple(_REFERENCE.findall(turn.text)[:1]),
        amounts=tuple(_AMOUNT.findall(turn.text)[:1]),
        refund="paid" if "refund" in name else None,
    )
