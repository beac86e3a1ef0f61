"""Matters as a pure function of turns and the host's rulings, so that any moment and any subset can be replayed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from earmark_pipelines.claims import Claim
from earmark_pipelines.dealings import Dealing
from earmark_pipelines.matters import rulings
from earmark_pipelines.matters.docket import Docket, File
from earmark_pipelines.matters.in_call.call_fold import hear
from earmark_pipelines.matters.in_call.proceedings import Proceedings
from earmark_pipelines.matters.slots import iso
from earmark_pipelines.matters.tools import dealing_of_tool
from earmark_pipelines.matters.views import Matter
from earmark_pipelines.matters.wording import line_for, name_of
from earmark_pipelines.records import Turn

QUIET = timedelta(days=45)  # few people ring to say that it has started working


@dataclass(frozen=True, slots=True)
class Step:
    source: Turn | Claim
    says: Dealing | list[Claim]  # a turn's, or all of one ruling


class Fold:
    def __init__(self) -> None:
        self._docket = Docket()
        self._calls: dict[str, Proceedings] = {}

    def take(self, steps: Iterable[Step]) -> None:
        """They must be in order, and after those already taken."""
        for step in steps:
            if isinstance(step.says, list):
                rulings.apply(self._docket, step.says)
            elif isinstance(turn := step.source, Turn):
                hear(self._calls.setdefault(turn.call_id, Proceedings(self._docket)), turn, step.says)

    def matters(self, now: datetime | None) -> list[Matter]:
        """In the order in which they were opened. One whose day was over before `now` is past."""
        return [_matter(file, now) for file in self._docket.files]


def steps_in(turns: Iterable[Turn], claims: Iterable[Claim]) -> list[Step]:
    of_record: defaultdict[str | None, list[Claim]] = defaultdict(list)
    for claim in claims:
        if claim.kind == "matter":
            of_record[claim.record_id].append(claim)
    spoken = (Step(turn, dealing) for turn in turns if (dealing := _dealing_of(turn)))
    return sorted([*spoken, *(Step(ruling[0], ruling) for ruling in of_record.values())], key=order_of)


def order_of(step: Step) -> tuple[datetime, str, int]:
    return _order(step.source)


def _order(source: Turn | Claim) -> tuple[datetime, str, int]:
    return source.said_at, source.call_id or "", source.position


def _dealing_of(turn: Turn) -> Dealing | None:
    if turn.tool:
        return dealing_of_tool(turn, turn.tool)
    found = turn.reading.dealing if turn.reading else None
    return found or (Dealing() if any(claim.kind == "promise" for claim in turn.claims) else None)


def _matter(file: File, now: datetime | None) -> Matter:
    status, turns = file.status_at(now), sorted(file.turns.values(), key=_order)
    latest = max([*(turn.said_at for turn in turns), *(claim.said_at for claim in file.rulings)])
    lapses_unsaid = not file.rulings and not (file.when.day and (status == "booked" or file.kind == "refund"))
    return Matter(
        id=file.id,
        kind=file.kind,
        text=line_for(file, status),
        said_at=latest,
        turns=tuple(turns),
        status=status,
        about=file.about or name_of(file),
        when=iso(file.when),
        earlier=tuple(filter(None, map(iso, file.earlier))),
        references=tuple(file.references.values()),
        amounts=file.amounts,
        tried=tuple(file.tried),
        history=tuple(file.history),
        nouns=frozenset(file.nouns),
        rulings=tuple(file.rulings),
        leads_until=latest + QUIET if lapses_unsaid else None,
    )
