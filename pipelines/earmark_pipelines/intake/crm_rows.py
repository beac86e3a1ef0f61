"""The claims that a CRM's rows add to what its earlier rows said of a caller.

A row is compared with the last import and not with what is believed, so an unchanged one adds nothing, and does not
undo what the caller has said since. Each value and each matter has a key, which its claims' `record_id` holds.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from earmark_pipelines.claims import Claim, imported, retraction, spoken_order
from earmark_pipelines.matters.docket import matter_id, reference_key
from earmark_pipelines.matters.rulings import ruling
from earmark_pipelines.matters.views import Matter
from earmark_pipelines.recall.indexes.dockets import Dockets
from earmark_pipelines.records import Turn

PREFIX = "imported-row:"
TO_THE_MINUTE = len("2026-03-10T09:00")


@dataclass(frozen=True, slots=True)
class Cell:
    """All that the CRM holds for one relation of one caller."""

    key: str
    relation: str
    aspect: str | None
    values: Mapping[str, str]  # by their keys: the cell's own, or in a list that and a colon and more


@dataclass(frozen=True, slots=True)
class Case:
    """One of the CRM's appointments, tickets or the like."""

    key: str
    fields: Mapping[str, str]


def key_of_record(record_id: str | None) -> str | None:
    """None unless it came from a row."""
    return record_id.removeprefix(PREFIX).partition("#")[0] if record_id and record_id.startswith(PREFIX) else None


class Account:
    """One caller. `turns` is asked only if a matter has changed. What the rows add gathers in `added`."""

    def __init__(
        self, known: Iterable[Claim], turns: Callable[[], Sequence[Turn]], now: datetime, new_id: Callable[[], str]
    ) -> None:
        self.added: list[Claim] = []
        self._known = sorted(known, key=spoken_order)
        self._load_turns = turns
        self._new_id = new_id
        self._at = max([now, *(claim.said_at + timedelta(milliseconds=1) for claim in self._known[-1:])])
        self._by_key: defaultdict[str, list[Claim]] = defaultdict(list)
        for claim in self._known:
            if key := key_of_record(claim.record_id):
                self._by_key[key].append(claim)

    def take_cell(self, cell: Cell, kept_out: Collection[str]) -> None:
        latest = {
            key: claims[-1]
            for key, claims in self._by_key.items()
            if f"{key}:".startswith(f"{cell.key}:") and claims[-1].state == "holds"
        }
        for key in latest:
            if key not in cell.values:
                self._add(key, [retraction(id=self._new_id(), record_id=PREFIX + key, at=self._at)])
        for key, value in cell.values.items():
            if key not in kept_out and (key not in latest or latest[key].value != value):
                place = {"id": self._new_id(), "record_id": PREFIX + key, "relation": cell.relation}
                self._add(key, [imported(**place, aspect=cell.aspect, value=value, at=self._at, negated=False)])

    def take_case(self, case: Case) -> None:
        earlier = self._by_key.get(case.key, [])
        was = {claim.relation: claim.value for claim in earlier}
        changed = {name: value for name, value in case.fields.items() if was.get(name) != value}
        if not changed:
            return
        if "when" in changed and "status" in case.fields:  # or a new date would book what is cancelled
            changed["status"] = case.fields["status"]
        target = earlier[-1].amends if earlier else self._already_known(case.fields)
        # A call's own clock may run ahead of the server's.
        self._at = max([self._at, *(turn.said_at + timedelta(milliseconds=1) for turn in self._turns)])
        record_id, fields = f"{PREFIX}{case.key}#{self._new_id()[:8]}", changed | {"kind": case.fields["kind"]}
        claims = ruling(record_id, target or matter_id(self._new_id()), fields, self._at)
        self._add(case.key, [replace(claim, id=self._new_id()) for claim in claims])  # ids are stored in the clear

    @cached_property
    def _turns(self) -> Sequence[Turn]:
        return self._load_turns()

    @cached_property
    def _matters(self) -> list[Matter]:
        """As they were before these rows, the latest first."""
        dockets = Dockets()
        dockets.add(self._turns, self._known)
        return dockets.matters(None, None)[::-1]

    def _already_known(self, fields: Mapping[str, str]) -> str | None:
        """From a call, or from the host's own word: by its reference, or else by its day and time."""
        taken = {claims[-1].amends for claims in self._by_key.values()}
        free = [matter for matter in self._matters if matter.kind == fields["kind"] and matter.id not in taken]
        reference, when = reference_key(fields.get("reference", "")), fields.get("when", "")[:TO_THE_MINUTE]
        by_reference = (matter for matter in free if reference in map(reference_key, matter.references))
        by_time = (matter for matter in free if matter.when == when and not (reference and matter.references))
        found = next(by_reference, None) or next(by_time, None)
        return found.id if found else None

    def _add(self, key: str, claims: Sequence[Claim]) -> None:
        """Records imported for one moment keep the order in which they came."""
        placed = [replace(claim, position=len(self._known) + len(self.added)) for claim in claims]
        self._by_key[key] += placed
        self.added += placed
