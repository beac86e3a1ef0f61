"""Calls with no live socket. The ledger notes whose each one is, so whatever relays them needs no state of its own."""

from dataclasses import replace
from datetime import UTC, datetime

from earmark.engine.live import caller_id
from earmark.engine.live.switchboard import Switchboard
from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.call_ids import CallIds
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.threads import Threads
from earmark.errors import EarmarkError
from earmark.settings import Settings
from earmark.store.store import Store
from earmark.wire import calls as wire
from earmark_pipelines.consent import Refused
from earmark_pipelines.recall.primer import opening_primer, primer_for
from earmark_pipelines.records import Call


class HostedCalls:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        threads: Threads,
        memories: Memories,
        activity: Activity,
        call_ids: CallIds,
        switchboard: Switchboard,
    ) -> None:
        self._settings = settings
        self._store = store
        self._threads = threads
        self._memories = memories
        self._activity = activity
        self._call_ids = call_ids
        self._switchboard = switchboard

    async def identify(self, tenant: str, request: wire.HostedCall) -> wire.CallPrimer:
        call_id = await self._call_ids.as_stored(tenant, request.call_id)
        async with self._switchboard.lock(tenant, call_id):
            if self._switchboard.find(tenant, call_id):
                raise EarmarkError("call_in_progress", "That call is live. Follow it, and send `identify` there.", 409)
            if before := await self._threads.write(self._identify, tenant, call_id, request):
                self._memories.evict(before)
        return await self.primer(tenant, wire.AskPrimer(call_id=call_id))

    async def primer(self, tenant: str, request: wire.AskPrimer) -> wire.CallPrimer:
        call_id = await self._call_ids.as_stored(tenant, request.call_id)
        reply, happening = await self._threads.read(self._primer, tenant, call_id, request)
        if happening:
            self._activity.publish(happening)
        return reply

    async def owner(self, tenant: str, request: wire.HostedCall) -> wire.CallOwner:
        call_id = await self._call_ids.as_stored(tenant, request.call_id)
        return await self._threads.read(self._owner, tenant, call_id, request)

    def _whose(self, tenant: str, call_id: str, request: wire.HostedCall) -> tuple[str | None, str | None]:
        """The caller's name, and the call's row if it is in progress. Raises if it was forgotten meanwhile."""
        row = self._store.open_calls.row_of(self._store.vault.digest("call", tenant, call_id))
        if request.caller or row:
            return request.caller or (row and self._store.journal.owners_name(row)), row
        identity = self._settings.policy_of(tenant).identity
        trusted = identity.trust_caller_id and not request.outbound
        return caller_id.normalise(request.phone or "", identity.phone_region) if trusted else None, None

    def _identify(self, tenant: str, call_id: str, request: wire.HostedCall) -> str | None:
        """Gives the id of the caller who has lost the call, if one has."""
        store, settings = self._store, self._settings
        name, row = self._whose(tenant, call_id, request)
        if name is None:
            return None
        before = None
        if row and store.caller_of(row):
            before = store.journal.move(row, name)
        else:  # opening refuses another caller's finished call, which only an admin may move
            call = Call(call_id=call_id, started_at=datetime.now(UTC), language=settings.language)
            row = store.journal.open(tenant, name, call, 0).id
            store.open_calls.opened(store.vault.digest("call", tenant, call_id), row, settings.limits.call_hours * 3600)
        if (owner := store.caller_of(row)) and Refused.MEMORY in owner.refused:
            store.erasure.discard(row)  # the note stays, so that the call does not fall to its phone number
        return before

    def _owner(self, tenant: str, call_id: str, request: wire.HostedCall) -> wire.CallOwner:
        name, _ = self._whose(tenant, call_id, request)
        found = self._store.journal.find(tenant, name, call_id) if name else None
        return wire.CallOwner(caller=name, turns=len(found.turns) + len(found.call.left_out) if found else 0)

    def _primer(self, tenant: str, call_id: str, request: wire.AskPrimer) -> tuple[wire.CallPrimer, Happening | None]:
        name, _ = self._whose(tenant, call_id, request)
        caller = self._store.caller_named(tenant, name) if name else None
        if caller is None:
            return wire.CallPrimer(caller=name), None
        query = self._memories.fetch(caller, request.text) if request.text.strip() else None
        with self._memories.of(caller) as memory:
            if query:
                query = replace(query, call_id=call_id)
                primer = primer_for(memory, query, now=datetime.now(UTC), with_opening=request.with_opening)
            else:
                primer = opening_primer(memory, call_id)
        recalled = Happening("recalled", tenant, caller.id, call_id, tuple(primer.used))
        return wire.CallPrimer(caller=name, primer=primer.text), recalled
