"""What only an admin does: exporting, moving, merging, erasing a tenant, reindexing and verifying."""

import asyncio

from earmark.engine.answers.explaining import every_primer
from earmark.engine.live.switchboard import Switchboard
from earmark.engine.operations.verbs import Verbs
from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.call_ids import CallIds
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.threads import Threads
from earmark.engine.upkeep.after_call import AfterCall
from earmark.engine.upkeep.scrubbing import Scrubber
from earmark.errors import EarmarkError
from earmark.store.calls.moves import Moved, Moves
from earmark.store.index.embedded import EdgeIndex, IndexUnavailableError
from earmark.store.index.fleet_index import NoIndex
from earmark.store.index.points import COLLECTIONS
from earmark.store.index.rebuilding import queue_everything, strays
from earmark.store.keys.api_keys import DEFAULT_TENANT, Access
from earmark.store.privacy import audit, leftovers
from earmark.store.privacy.holdings import holdings
from earmark.store.store import Store
from earmark.wire import admin, verbs
from earmark.wire.consent import SWITCHES, SetConsent

AUDIT_PAGE = 500


class Admin:
    def __init__(
        self,
        store: Store,
        threads: Threads,
        memories: Memories,
        activity: Activity,
        call_ids: CallIds,
        switchboard: Switchboard,
        after_call: AfterCall,
        scrubber: Scrubber,
        other_verbs: Verbs,
    ) -> None:
        self._store = store
        self._threads = threads
        self._memories = memories
        self._activity = activity
        self._call_ids = call_ids
        self._switchboard = switchboard
        self._after_call = after_call
        self._scrubber = scrubber
        self._verbs = other_verbs
        self._moves = Moves(self._store.database, self._store.vault, self._store.callers)

    async def export(self, tenant: str, caller: str) -> admin.Export:
        inspected = await self._verbs.inspect(tenant, verbs.Inspect(caller=caller))
        consent = await self._verbs.consent(tenant, SetConsent(caller=caller))
        stored = admin.Holdings(**await self._threads.bulk(holdings, self._store, tenant, caller))
        switches = consent.model_dump(include=set(SWITCHES))
        primers = await self._threads.bulk(every_primer, self._store, tenant, caller)
        return admin.Export(**dict(inspected), caller=caller, consent=switches, stored=stored, primers=primers)

    async def move(self, by: Access, request: admin.MoveCall) -> admin.Moved:
        call_id = await self._call_ids.as_stored(by.tenant, request.call_id)
        moved = await self._threads.write(self._moves.move, by.tenant, call_id, request.to, by=by.id)
        return await self._after_moving(by.tenant, moved)

    async def merge(self, by: Access, request: admin.MergeCallers) -> admin.Moved:
        moved = await self._threads.write(self._merge, by, request)
        return await self._after_moving(by.tenant, moved)

    async def erase_tenant(self, by: Access, tenant: str) -> verbs.Receipt:
        erased, callers = await self._threads.write(self._store.erasure.forget_tenant, tenant, by=by.id)
        await self._threads.write(self._store.api_keys.reload)
        for caller_id in callers:
            self._memories.evict(caller_id)
        await self._switchboard.erased(tenant, None)
        await asyncio.gather(*(call.end("ended") for call in self._switchboard.of_tenant(tenant)))
        self._activity.publish(Happening("forgot", tenant))
        self._after_call.wake()
        return verbs.Receipt(callers=erased.callers, calls=len(erased.calls), records=erased.records)

    async def reindex(self) -> admin.Reindexed:
        if isinstance(index := self._store.index, EdgeIndex):
            await self._after_call.index.catch_up()  # or a deletion still queued would leave the new build unscrubbed
            return admin.Reindexed(records=await self._scrubber.rebuild(index), queued=False)
        count = await self._threads.write(queue_everything, self._store, list(await self._strays()))
        self._after_call.wake()
        return admin.Reindexed(records=count, queued=True)

    async def audit_page(self, reader: Access, after: int) -> admin.AuditPage:
        """A tenant's admin gets that tenant's entries only."""
        lines, _ = await self._threads.bulk(self._audit_lines, after, AUDIT_PAGE)
        entries = [
            admin.AuditEntry(sequence=line.sequence, event=line.text, mac=line.mac)
            for line in lines
            if reader.manages(DEFAULT_TENANT) or line.event.get("tenant") == reader.tenant
        ]
        return admin.AuditPage(entries=entries, next=lines[-1].sequence if len(lines) == AUDIT_PAGE else None)

    async def verify(self, saved: admin.AuditEntry | None) -> admin.Verdict:
        store = self._store
        await self._after_call.index.catch_up()
        findings = await self._threads.bulk(lambda: list(leftovers.in_ledger(store.database, store.vault)))
        lines, length = await self._threads.bulk(self._audit_lines, saved.sequence - 1 if saved else 0, 1)
        if saved and [line.mac for line in lines] != [saved.mac]:
            findings.append(
                f"The ledger lacks entry {saved.sequence} of the saved log, so an older ledger was put in its place. "
                "Stop the sidecar, and apply the saved log with `earmark restore --log`."
            )
        if not await self._threads.write(store.database.scrub):
            findings.append("The write-ahead log may hold erased pages. Free some disk, or let its reader finish.")
        try:
            if not isinstance(store.index, NoIndex) and (count := len(await self._strays())):
                findings.append(f"The index has vectors of erased records ({count}). Run `earmark reindex`.")
        except IndexUnavailableError as error:
            findings.append(f"{error} Verify again when it is back.")
        findings += await self._threads.bulk(lambda: list(leftovers.in_files(store.folder.path)))
        return admin.Verdict(entries=length, findings=findings)

    def _merge(self, by: Access, request: admin.MergeCallers) -> Moved:
        name, into = (self._store.journal.caller_as_stored(by.tenant, each) for each in (request.caller, request.into))
        if name == into:
            raise EarmarkError("bad_request", "caller and into are two spellings of one caller; name two callers", 422)
        return self._moves.merge(by.tenant, name, into, by=by.id)

    async def _after_moving(self, tenant: str, moved: Moved) -> admin.Moved:
        await asyncio.gather(*(self._switchboard.erased(tenant, caller_id) for caller_id in moved.callers or [None]))
        await self._after_call.sweep_withdrawals()
        self._activity.publish(Happening("forgot", tenant))
        self._after_call.wake()
        return admin.Moved(calls=moved.calls)

    async def _strays(self) -> set[str]:
        found: set[str] = set()
        for collection in COLLECTIONS:
            start = None
            while True:
                page, start = await self._threads.index(strays, self._store, collection, start)
                found |= page
                if start is None:
                    break
        return found

    def _audit_lines(self, after: int, limit: int) -> tuple[list[audit.Line], int]:
        """Also gives the whole log's length."""
        with self._store.database.read() as sql:
            return list(audit.lines(sql, after, limit)), audit.length(sql)
