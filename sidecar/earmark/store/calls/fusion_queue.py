"""After-call work, queued in the ledger itself so that it outlives a crash.

With an LLM, a call stays due after its entries are fused, until its review is finished too.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select, update

from earmark.store.calls.journal import CALL_CODEC, owner_of
from earmark.store.calls.live_calls import is_live
from earmark.store.ledger.callers import Caller, Callers
from earmark.store.ledger.database import Database
from earmark.store.ledger.records import Records
from earmark.store.ledger.schema import callers, calls, leases, records
from earmark_pipelines.consent import Refused
from earmark_pipelines.records import Call, Entry, Turn

REVIEW_LEASE = "review:"  # and the call


@dataclass(frozen=True, slots=True)
class FusionJob:
    call: str
    tenant: str
    revision: int
    entries: list[Entry]
    turns: list[Turn]  # the whole call's
    refused: Refused


@dataclass(frozen=True, slots=True)
class ReviewJob(FusionJob):
    """Its entries are the whole call's, and all are fused."""

    language: str


class FusionQueue:
    def __init__(self, database: Database, all_callers: Callers, all_records: Records) -> None:
        self._database = database
        self._callers = all_callers
        self._records = all_records

    def due(
        self,
        except_calls: Collection[str],
        caller_id: str | None = None,
        tenant: str | None = None,
        *,
        fused: bool | None = None,
    ) -> list[str]:
        """Held calls wait until someone claims them, and a fleet's live calls until they end.

        `fused` picks those with nothing left to fuse, which no sidecar is reviewing, or else the others.
        """
        waiting = select(calls.c.id).join(callers).where(calls.c.fusion_due, callers.c.held_until.is_(None))
        waiting = waiting.where(~is_live(()))
        if fused is not None:
            unfused = select(records.c.id).where(records.c.call == calls.c.id, ~records.c.fused).exists()
            in_review = select(leases.c.name).where(leases.c.name == REVIEW_LEASE + calls.c.id).exists()
            waiting = waiting.where(~unfused & ~in_review if fused else unfused)
        if caller_id:
            waiting = waiting.where(callers.c.id == caller_id)
        if tenant:
            waiting = waiting.where(callers.c.tenant == tenant)
        with self._database.read() as sql:
            return [call for call in sql.scalars(waiting) if call not in except_calls]

    def take(self, call: str) -> FusionJob | None:
        with self._database.read() as sql:
            revision = sql.scalar(select(calls.c.revision).where(calls.c.id == call, calls.c.fusion_due))
            if revision is None or (caller := owner_of(sql, self._callers, call)).held:
                return None
            entries = self._records.read(sql, caller, records.c.call == call)
            unfused, turns = [entry for entry in entries if not entry.fused], [entry.record for entry in entries]
            return FusionJob(call, caller.tenant, revision, unfused, turns, caller.refused)

    def finish(self, job: FusionJob, fused: Sequence[Entry], *, review_due: bool = False) -> bool:
        """False, with nothing written, if the call was changed or erased while it was being fused."""
        with self._database.write_within(job.call) as sql:
            if not _set_due(sql, job, review_due):
                return False
            self._records.replace(sql, owner_of(sql, self._callers, job.call), fused, reworded=False)
            return True

    def take_for_review(self, call: str) -> ReviewJob | None:
        with self._database.read() as sql:
            revision = sql.scalar(select(calls.c.revision).where(calls.c.id == call, calls.c.fusion_due))
            if revision is None or (caller := owner_of(sql, self._callers, call)).held:
                return None
            entries = self._records.read(sql, caller, records.c.call == call)
            if not all(entry.fused for entry in entries):
                return None
            turns, language = [entry.record for entry in entries], _details(sql, caller, call).language
            return ReviewJob(call, caller.tenant, revision, entries, turns, caller.refused, language)

    def is_current(self, job: FusionJob) -> bool:
        with self._database.read() as sql:
            revision = sql.scalar(select(calls.c.revision).where(calls.c.id == job.call, ~is_live(())))
            return bool(revision == job.revision)

    def finish_review(self, job: ReviewJob, reviewed: Sequence[Entry], llm_error: str | None) -> bool:
        """False, with nothing written, if the call was changed or erased while it was being reviewed."""
        before = {entry.record.id: entry.record.claims for entry in job.entries}
        new_claims = any(entry.record.claims != before[entry.record.id] for entry in reviewed)
        with self._database.write_within(job.call) as sql:
            if not _set_due(sql, job, False):
                return False
            caller = owner_of(sql, self._callers, job.call)
            # A caller's cache reads a turn's claims again only when it is told of a rewording.
            self._records.replace(sql, caller, reviewed, reworded=new_claims)
            details = CALL_CODEC.dump_json(replace(_details(sql, caller, job.call), llm_error=llm_error))
            sql.execute(update(calls).where(calls.c.id == job.call).values(sealed=caller.seal.close(details, job.call)))
            return True

    def requeue_other_models(self, sql: Connection) -> None:
        """After the embedding model is changed, words still find everything while the vectors are made again."""
        stale = records.c.model != self._records.model_id
        sql.execute(update(calls).where(calls.c.id.in_(select(records.c.call).where(stale))).values(fusion_due=True))
        sql.execute(update(records).where(stale).values(fused=False))


def _set_due(sql: Connection, job: FusionJob, due: bool) -> bool:
    """False if the call is no longer as the job found it. So of two that took the same job, only one finishes it."""
    unchanged = update(calls).where(calls.c.id == job.call, calls.c.revision == job.revision)
    return bool(sql.execute(unchanged.values(fusion_due=due, revision=job.revision + 1)).rowcount)


def _details(sql: Connection, caller: Caller, call: str) -> Call:
    sealed = sql.execute(select(calls.c.sealed).where(calls.c.id == call)).scalar_one()
    return CALL_CODEC.validate_json(caller.seal.open(sealed, call))
