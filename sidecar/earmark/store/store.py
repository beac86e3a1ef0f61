"""The ledger and the index, opened together: in one data folder, or on a fleet's servers."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, delete, func, insert, select

from earmark.settings import Fleet
from earmark.store.calls.fusion_queue import FusionQueue
from earmark.store.calls.journal import Journal
from earmark.store.calls.learning import Learning
from earmark.store.calls.live_calls import OpenCalls, is_live
from earmark.store.disk.folder import DataFolder
from earmark.store.fleet.membership import Membership, check_held_by
from earmark.store.index.embedded import EdgeIndex, Index, IndexUnavailableError
from earmark.store.index.fleet_index import RemoteIndex, fleet_index
from earmark.store.index.points import Point, points_of, veiled_size
from earmark.store.index.stale_points import StalePoints
from earmark.store.index.veil import Veil
from earmark.store.keys.api_keys import ApiKeys
from earmark.store.keys.vault import Vault
from earmark.store.ledger.callers import Caller, Callers
from earmark.store.ledger.database import open_ledger
from earmark.store.ledger.notes import Notes
from earmark.store.ledger.records import Records
from earmark.store.ledger.schema import calls, outbox, records
from earmark.store.ledger.sent_primers import SentPrimers
from earmark.store.privacy.consent import Consent
from earmark.store.privacy.erasure import Erasure
from earmark_pipelines.claims import Claim
from earmark_pipelines.consent import Refused
from earmark_pipelines.notes import Note
from earmark_pipelines.ports import Vector
from earmark_pipelines.records import Call, Collection, Entry, View

# Embedded Qdrant holds the GIL while it writes, so a batch is a pause for every live call.
INDEX_BATCH = 64


@dataclass(frozen=True, slots=True)
class Changes:
    """What a cache that has seen some generation of a caller is missing."""

    entries: list[Entry]
    imported: list[Claim]
    notes: list[Note]
    generation: int
    whole: bool  # something was erased, so these entries stand in place of all that the cache had


@dataclass(frozen=True, slots=True)
class Admittance:
    """What another process of this sidecar needs to open the same ledger."""

    fleet: Fleet
    ledger: Path
    master_key: str = field(repr=False)
    model_id: str
    dimensions: int
    member: str | None  # the sidecar's id in its fleet


class Store:
    def __init__(
        self, folder: DataFolder, master_key: str | None, model_id: str, dimensions: int, fleet: Fleet | None = None
    ) -> None:
        fleet = fleet or Fleet()
        master_key = master_key or folder.master_key()
        self.folder = folder
        self._open(Admittance(fleet, folder.ledger, master_key, model_id, dimensions, None), upgrade=True)
        self._stale_points = StalePoints(self.database)
        self.membership: Membership | None = None
        self.index: Index
        size = veiled_size(dimensions)
        if self.database.shared:
            layout = f"{'with' if fleet.qdrant_url else 'without'} Qdrant, {model_id}"
            self.membership = Membership(self.database, fleet.lease_s, layout, self.fusion.requeue_other_models)
            self.index = fleet_index(fleet, self.vault.digest("index")[:12], self.membership.era, size)
        else:
            self.index = EdgeIndex(folder.path / "index", model_id, size, self._queue_rebuild)
            with suppress(IndexUnavailableError):
                while self.feed_index():
                    pass

    @classmethod
    def beside(cls, admittance: Admittance, index: Index) -> Self:
        """For the work of live calls. The folder, the index's upkeep and the fleet stay with the first store."""
        store = cls.__new__(cls)
        store._open(admittance, upgrade=False)
        store.database.take_turns()
        store.index = index
        if admittance.member:
            store.database.check_lease = partial(check_held_by, admittance.member)
        return store

    def admit_others(self) -> Admittance:
        self.database.take_turns()
        return replace(self._admittance, member=self.membership.id if self.membership else None)

    def _open(self, admittance: Admittance, *, upgrade: bool) -> None:
        self._admittance = admittance
        self.database = open_ledger(admittance.fleet, admittance.ledger, upgrade=upgrade)
        self.vault = Vault(self.database, admittance.master_key)
        self.callers = Callers(self.vault)
        self.records = Records(admittance.model_id, admittance.dimensions)
        self.api_keys = ApiKeys(self.database, self.vault)
        self.journal = Journal(self.database, self.vault, self.callers, self.records)
        self.fusion = FusionQueue(self.database, self.callers, self.records)
        self.erasure = Erasure(self.database, self.vault, self.callers)
        self.consent = Consent(self.database, self.vault, self.callers, self.records)
        self.notes = Notes(self.database, self.callers)
        self.primers = SentPrimers(self.database, self.callers)
        self.learning = Learning(self.database)
        self.open_calls = OpenCalls(self.database)

    def close(self) -> None:
        self.index.close()
        self.database.close()

    def caller_named(self, tenant: str, name: str) -> Caller | None:
        with self.database.read() as sql:
            return self.callers.named(sql, tenant, name)

    def caller_with_id(self, caller_id: str) -> Caller | None:
        with self.database.read() as sql:
            return self.callers.with_id(sql, caller_id)

    def caller_of(self, call: str) -> Caller | None:
        with self.database.statements() as sql:
            return self.callers.of_call(sql, call)

    def calls_of(self, caller: Caller) -> list[Call]:
        with self.database.read() as sql:
            return self.journal.calls_of(sql, caller)

    def changes(self, caller_id: str, seen_generation: int) -> Changes:
        with self.database.read() as sql:
            caller = self.callers.with_id(sql, caller_id)
            if caller is None or Refused.MEMORY in caller.refused:
                return Changes([], [], [], caller.generation if caller else seen_generation, whole=True)
            whole = caller.erased_generation > seen_generation
            entries, imported, notes = self.records.read_since(sql, caller, 0 if whole else seen_generation)
            return Changes(entries, imported, notes, caller.generation, whole)

    def nearest(
        self, caller: Caller, collection: Collection, query: Vector, limit: int, view: View | None = None
    ) -> list[str]:
        """The ids that the index proposes, nearest first."""
        veiled = Veil(caller.seal).query(query, collection, view)
        return self.index.search(collection, caller.tenant, caller.id, veiled, limit, view)

    def queue_depths(self) -> dict[str, int]:
        due = select(func.count()).select_from(calls).where(calls.c.fusion_due, ~is_live(()))
        with self.database.read() as sql:
            unindexed = sql.scalar(select(func.count()).select_from(outbox))
            return {"unfused_calls": sql.scalar(due) or 0, "unindexed_records": unindexed or 0}

    def index_is_behind(self) -> bool:
        if isinstance(self.index, RemoteIndex) and not self.index.in_step:
            return True
        with self.database.read() as sql:
            return sql.scalar(select(outbox.c.sequence).limit(1)) is not None

    def feed_index(self) -> bool:
        """Brings the index into line on one batch of the outbox. False when there was nothing to do."""
        try:
            return self._feed_batch()
        except IndexUnavailableError:
            if isinstance(self.index, RemoteIndex):
                with suppress(IndexUnavailableError):  # the first refusal is the one that says why
                    self._stale_points.delete_from(self.index)
            raise

    def _feed_batch(self) -> bool:
        if isinstance(self.index, RemoteIndex):
            self.index.prepare(self._queue_rebuild)
        with self.database.read() as sql:
            batch = sql.execute(select(outbox).order_by(outbox.c.sequence).limit(INDEX_BATCH)).all()
            ids = [row.record for row in batch]
            points = self.points(sql, ids) if batch else []
        if not batch:
            if isinstance(self.index, RemoteIndex):
                self.index.in_step = True
                self._stale_points.start_afresh()
            return False
        self.index.replace(ids, points)
        fed = outbox.c.sequence.in_([row.sequence for row in batch])  # a lower one may have been committed since
        with self.database.write_for() as sql:
            if sql.execute(delete(outbox).where(fed)).rowcount < len(batch):
                # Another sidecar fed these while this one stalled, so newer points may just have been overwritten.
                sql.execute(insert(outbox), [{"record": record} for record in ids])
        return True

    def points(self, sql: Connection, ids: list[str]) -> list[Point]:
        """As the index is to hold them."""
        rows = sql.execute(
            select(records).where(records.c.id.in_(ids), records.c.fused, records.c.model.is_not(None))
        ).all()
        points: list[Point] = []
        for owner in {row.caller for row in rows}:
            if caller := self.callers.with_id(sql, owner):
                veil, entries = Veil(caller.seal), (self.records.from_row(caller, r) for r in rows if r.caller == owner)
                points += (veil.over(point) for entry in entries for point in points_of(entry, caller.tenant, owner))
        return points

    def _queue_rebuild(self) -> None:
        with self.database.write_for() as sql:
            if not self.database.shared:  # a fleet does this as its era begins
                self.fusion.requeue_other_models(sql)
            fused = select(records.c.id).where(records.c.fused, records.c.kind == "turn")
            sql.execute(insert(outbox).from_select(["record"], fused.order_by(records.c.caller, records.c.generation)))
