"""Stores a batch of a CRM's rows: customers' fields as facts, and their appointments and tickets as matters."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial

from earmark.engine.operations.matters import looks_secret
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.speech_scheduler import YieldToCalls
from earmark.engine.resources.threads import Threads
from earmark.errors import EarmarkError
from earmark.settings import Policy
from earmark.store.calls.accounts import Accounts, Holder
from earmark.store.ledger.callers import new_id
from earmark.store.ledger.spellings import caller_locks
from earmark.store.store import Store
from earmark.wire import crm as wire
from earmark_pipelines.factual import Relation
from earmark_pipelines.factual.relations import ASPECT, VALUE
from earmark_pipelines.intake.crm_rows import Account, Case, Cell
from earmark_pipelines.matters.docket import reference_key

DETAIL = "detail"
LONGEST_ABOUT = 256
ROWS_A_WRITE, FOLDING_S = 200, 0.03  # live turns wait for the same writer
_PLACEHOLDER = re.compile(r"\[[A-Z0-9_]+\]")


@dataclass(slots=True)
class _Row:
    """Checked and redacted."""

    caller: str
    cells: list[Cell] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    redacted: int = 0
    outcome: wire.RowOutcome = field(default_factory=wire.RowOutcome)

    @property
    def keys(self) -> list[str]:
        return [*(key for cell in self.cells for key in cell.values), *(case.key for case in self.cases)]


class CrmImport:
    def __init__(
        self,
        store: Store,
        threads: Threads,
        policies: Policies,
        policy_of: Callable[[str], Policy],
        yield_to_calls: YieldToCalls,
    ) -> None:
        self._store = store
        self._threads = threads
        self._policies = policies
        self._policy_of = policy_of
        self._yield_to_calls = yield_to_calls

    def rules(self, tenant: str) -> wire.ImportRules:
        policy = self._policy_of(tenant)
        relations = {
            name: wire.ImportableRelation(many=relation.many, own=name in policy.relations)
            for name, relation in self._policies.of(tenant).relations.items()
            if _is_importable(relation)
        }
        return wire.ImportRules(relations=relations, phone_region=policy.identity.phone_region)

    async def take(self, tenant: str, request: wire.ImportRows) -> wire.RowsImported:
        """The writer sees only the rows that change something, so most of a nightly import never waits for it."""
        await self._yield_to_calls()
        rows = await self._threads.remember.for_size(len(request.rows))(self._rehearse, tenant, request)
        waiting = [] if request.dry_run else [row for row in rows if row.outcome.changed]
        while waiting:
            await self._yield_to_calls()
            left = await self._threads.write(self._write, tenant, waiting[:ROWS_A_WRITE], request.even_if_forgotten)
            waiting = left + waiting[ROWS_A_WRITE:]
        return wire.RowsImported(rows=[row.outcome for row in rows])

    def _rehearse(self, tenant: str, request: wire.ImportRows) -> list[_Row]:
        sanitise = cache(self._policies.of(tenant).intake.sanitise)  # most columns repeat a few values
        rows = [self._checked(tenant, row, sanitise) for row in request.rows]
        with self._store.database.read() as sql:
            good = [row for row in rows if not row.outcome.error]
            _settle(Accounts(self._store, sql, tenant), good, request.even_if_forgotten, storing=False)
        return rows

    def _write(self, tenant: str, rows: list[_Row], even_if_forgotten: bool) -> list[_Row]:
        """It decides afresh, since a forget may have come between."""
        locks = {lock for row in rows for lock in caller_locks(self._store.vault, tenant, row.caller)}
        with self._store.database.write_for(*locks) as sql:
            return _settle(Accounts(self._store, sql, tenant), rows, even_if_forgotten, storing=True)

    def _checked(self, tenant: str, given: wire.Row, sanitise: Callable[[str], str]) -> _Row:
        row, digest = _Row(given.caller), partial(self._store.vault.digest, "row key", tenant)
        try:
            for each in given.fields:
                relation = self._relation_of(tenant, each)
                values = [value for written in each.values if (value := _redacted(relation, each, written, sanitise))]
                row.redacted += len(each.values) - len(values)
                key = f"{each.relation}:{digest(each.aspect.casefold())[:16]}" if each.aspect else each.relation
                # A key outlives its value, in a retraction or a tombstone, so it holds no word.
                keys = (f"{key}:{digest(given.caller, v.casefold())[:16]}" if relation.many else key for v in values)
                if values or not each.values:
                    row.cells.append(Cell(key, each.relation, each.aspect, dict(zip(keys, values, strict=True))))
            for matter in given.matters:
                fields = _fields_of(matter, sanitise)
                known_by = reference_key(matter.reference or "") or f"{matter.when} {fields.get('about')}"
                row.cases.append(Case(f"matter/{digest(matter.kind, known_by)[:16]}", fields))
        except EarmarkError as error:
            row.outcome.error = error.message
        return row

    def _relation_of(self, tenant: str, given: wire.RowField) -> Relation:
        relation = self._policies.of(tenant).relations.get(given.relation)
        if relation is None or not _is_importable(relation):
            raise EarmarkError("bad_request", "a field's relation is not one that /v1/import/rules lists")
        if (relation.name == DETAIL) != bool(given.aspect):
            raise EarmarkError("bad_request", f"the relation {DETAIL} needs an aspect, and no other takes one")
        if len(given.values) > 1 and not relation.many:
            raise EarmarkError("bad_request", f"{relation.name} takes one value")
        return relation


def _settle(accounts: Accounts, rows: Sequence[_Row], even_if_forgotten: bool, *, storing: bool) -> list[_Row]:
    """Sets each row's outcome. Gives those that it left for another write, because folding their callers took long."""
    holders = accounts.holders({row.caller for row in rows})
    rows_of: defaultdict[str, list[_Row]] = defaultdict(list)
    for row in rows:
        rows_of[holders[row.caller].digest].append(row)
    forgotten = accounts.forgotten({(digest, key) for digest, own in rows_of.items() for r in own for key in r.keys})
    added, left, until = {}, [], None
    for digest, own in rows_of.items():
        if storing and until and time.monotonic() > until:
            left += own
            continue
        until, holder = until or time.monotonic() + FOLDING_S, holders[own[0].caller]
        account = Account(holder.imported, partial(accounts.turns_of, holder), datetime.now(UTC), new_id)
        for row in own:
            kept_out = set() if even_if_forgotten else {key for key in row.keys if (digest, key) in forgotten}
            row.outcome = _outcome(account, holder, row, kept_out)
        if account.added:
            added[digest] = holder, account.added
    if storing:
        accounts.add(added)
        accounts.let_back_in([key for key in forgotten if even_if_forgotten and key[0] in added])
    return left


def _outcome(account: Account, holder: Holder, row: _Row, kept_out: set[str]) -> wire.RowOutcome:
    if holder.refuses:
        return wire.RowOutcome(left_out=["no_consent"] * (len(row.keys) + row.redacted))
    before = len(account.added)
    for cell in row.cells:
        account.take_cell(cell, kept_out)
    for case in row.cases:
        if case.key not in kept_out:
            account.take_case(case)
    left_out = ["redacted"] * row.redacted + ["forgotten"] * len(kept_out)
    return wire.RowOutcome(changed=len(account.added) > before, left_out=left_out)


def _is_importable(relation: Relation) -> bool:
    return relation.name == DETAIL or (ASPECT not in relation.text and VALUE in (relation.text or VALUE))


def _redacted(relation: Relation, given: wire.RowField, value: str, sanitise: Callable[[str], str]) -> str | None:
    """As if it were said, since a bare 4821 or 1980-03-04 looks like no secret. None if nothing else is left."""
    usual = (relation.examples or (relation.text,))[0].partition(VALUE)[0]
    lead = f"my {given.aspect} is " if given.aspect else usual
    said = sanitise(lead + value)
    kept = said.removeprefix(lead) if said.startswith(lead) else ""
    return kept if kept == value or any(map(str.isalnum, _PLACEHOLDER.sub("", kept))) else None


def _fields_of(matter: wire.RowMatter, sanitise: Callable[[str], str]) -> dict[str, str]:
    fields: dict[str, str] = matter.model_dump(exclude_none=True)
    if matter.reference and looks_secret(matter.reference, sanitise):
        raise EarmarkError("bad_request", "the reference looks like a secret, such as a card number")
    if matter.amount:
        fields["amount"] = sanitise(matter.amount)
    if matter.about:
        about = sanitise(matter.about)  # before it is cut, which could leave half of a secret unrecognised
        fields["about"] = about if len(about) <= LONGEST_ABOUT else f"{about[: LONGEST_ABOUT - 1]}\u2026"
    return fields
