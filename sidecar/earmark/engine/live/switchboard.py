"""All the calls in progress: admits them, reopens them, and leads followers to them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Coroutine
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from typing import Any
from weakref import WeakValueDictionary

from earmark.engine.live import caller_id
from earmark.engine.live.call import AfterLastCall, LiveCall, OnEnd
from earmark.engine.live.capacity import Capacity
from earmark.engine.live.listener import Listener
from earmark.engine.live.telemetry.meter import Meter
from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.call_ids import CallIds
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.peers import Peers
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.threads import Threads
from earmark.engine.upkeep.after_call import AfterCall
from earmark.errors import EarmarkError
from earmark.settings import Settings
from earmark.store.calls.journal import OpenCall
from earmark.store.ledger.callers import new_id
from earmark.store.store import Store
from earmark.wire import live
from earmark_pipelines.consent import Refused
from earmark_pipelines.records import Call

Key = tuple[str, str]  # tenant and call_id
NewCall = Callable[[str, live.Start, OpenCall, OnEnd, AfterLastCall], LiveCall]  # the str is the tenant
LOOK_ELSEWHERE_EVERY_S = 0.2
WAIT_FOR_LAST_CALL_S = 3


class Switchboard:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        threads: Threads,
        memories: Memories,
        policies: Policies,
        peers: Peers,
        activity: Activity,
        call_ids: CallIds,
        capacity: Capacity,
        after_call: AfterCall,
        new_call: NewCall,
        drop_drafts: Callable[[str | None], Coroutine[Any, Any, None]],
    ) -> None:
        self._settings = settings
        self._store = store
        self._threads = threads
        self._memories = memories
        self._policies = policies
        self._peers = peers
        self._activity = activity
        self._call_ids = call_ids
        self._capacity = capacity
        self._after_call = after_call
        self._new_call = new_call
        self.drop_drafts = drop_drafts  # of one tenant's calls, or of all
        self._calls: dict[Key, LiveCall] = {}
        self._locks: WeakValueDictionary[Key, asyncio.Lock] = WeakValueDictionary()
        self._opened = asyncio.Condition()
        self._closing = False

    def find(self, tenant: str, call_id: str) -> LiveCall | None:
        return self._calls.get((tenant, call_id))

    def of_tenant(self, tenant: str) -> list[LiveCall]:
        return [call for call in self._calls.values() if call.tenant == tenant]

    def rows(self) -> list[str]:
        return [call.row for call in self._calls.values()]

    @asynccontextmanager
    async def lock(self, tenant: str, call_id: str) -> AsyncIterator[None]:
        """For adding to a call that is over. Raises if it is live on another sidecar."""
        async with self._alone_with((tenant, call_id)):
            if await self._peers.other_holder(self._digest((tenant, call_id))):
                raise EarmarkError("call_in_progress", "That call is live. Send its turns over its socket.", 409)
            yield

    async def start(self, tenant: str, start: live.Start, listener: Listener) -> LiveCall:
        name, details = self._describe(tenant, start, await self._call_ids.as_stored(tenant, start.call_id or new_id()))
        key = (tenant, details.call_id)
        self._capacity.check_speech(start, details.language)
        self.check_open()
        async with self._alone_with(key):
            earlier = self._calls.get(key)  # its socket has died without a word
            if earlier or await self._peers.other_holder(self._digest(key)):
                await self._threads.read(self._store.journal.find, tenant, name, details.call_id, details.phone)
            if earlier:
                await earlier.end("replaced")
            reopening = await self._threads.read(self._store.open_calls.was_cut_off, self._digest(key))
            self._capacity.check_room(start, len(self._calls), reopening=reopening)
            try:
                opened = await self._open(key, name, details)
                self.check_open()
                # Others may have come in meanwhile.
                self._capacity.check_room(start, len(self._calls), reopening=True)
                call = self._calls[key] = self._new_call(tenant, start, opened, self._ended, self._after_last_call)
            except BaseException:
                await self._peers.release(self._digest(key))
                raise
            call.add_listener(Meter())
            self._count_calls()
        try:
            await self._join(call, listener, for_agent=True)
        except EarmarkError as error:
            call.fail(error)  # no socket owns it, so nothing else would end it
            raise
        if not self._policies.of(tenant).intake.stores(opened.call.language):
            message = (
                f"Nothing of this call will be stored: secrets spoken in {opened.call.language!r} can't be redacted. "
                "To store it anyway, set redaction.store_uncovered_languages."
            )
            call.report(EarmarkError("language_not_covered", message))
        await self._wake_followers()
        self._activity.publish(Happening("call_started", tenant, call_id=call.call_id))
        return call

    async def follow(self, tenant: str, follow: live.Follow, listener: Listener) -> LiveCall | str:
        """The call, or else the URL of the sidecar that has it."""
        key, loop = (tenant, await self._call_ids.as_stored(tenant, follow.call_id)), asyncio.get_running_loop()
        give_up_at = loop.time() + follow.wait_s
        while (call := self._calls.get(key)) is None:
            self.check_open()
            if url := await self._peers.other_holder(self._digest(key)):
                return url
            if loop.time() > give_up_at:
                raise EarmarkError("no_such_call", "No call with that call_id is in progress.", 404)
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_ELSEWHERE_EVERY_S), self._opened:
                    await self._opened.wait_for(lambda: self._closing or key in self._calls)
        await self._join(call, listener, for_agent=not listener.redacted)
        return call

    async def erased(self, tenant: str, caller_id: str | None) -> None:
        """After a forget or a change of consent. Returns once no sidecar can tell what it had prepared before."""
        if caller_id:
            self._memories.evict(caller_id)
        await self.drop_drafts(tenant)
        await self._peers.tell(tenant, caller_id)

    def lost(self, leases: Collection[str], reason: str) -> None:
        for key, call in self._calls.items() if leases else ():
            if self._digest(key) in leases:
                call.end(reason)

    def check_open(self) -> None:
        if self._closing:
            raise EarmarkError("shutting_down", "The sidecar is stopping. Reconnect shortly.", 503)

    async def refuse_new_calls(self) -> None:
        self._closing = True
        await self._wake_followers()

    async def end_all(self) -> None:
        await self.refuse_new_calls()
        await asyncio.gather(*(call.end("shutdown") for call in list(self._calls.values())))

    def _digest(self, key: Key) -> str:
        """The ledger's name for the call, and the name of its lease while it is live."""
        return self._store.vault.digest("call", *key)

    @asynccontextmanager
    async def _alone_with(self, key: Key) -> AsyncIterator[None]:
        async with (
            self._locks.setdefault(key, asyncio.Lock()),
            self._peers.holding(f"open:{self._digest(key)}"),
        ):
            yield

    async def _open(self, key: Key, name: str | None, details: Call) -> OpenCall:
        settings, store, write = self._settings, self._store, self._threads.write
        await self._peers.take_over(self._digest(key))
        opened = await write(store.journal.open, key[0], name, details, settings.policy_of(key[0]).identity.hold_s)
        try:
            await write(store.open_calls.opened, self._digest(key), opened.id, settings.limits.call_hours * 3600)
        except EarmarkError as error:
            if error.code == "call_forgotten":  # just now, so opening it has made it anew
                await write(store.erasure.discard, opened.id)
            raise
        return opened

    async def _join(self, call: LiveCall, listener: Listener, *, for_agent: bool) -> None:
        listener.send(await call.ready(for_agent=for_agent))
        call.add_listener(listener)

    async def _after_last_call(self, row: str) -> None:
        """Someone who calls straight back finds their last turn still on its way to the ledger."""
        if not (ending := {call.row: call for call in self._calls.values() if call.ending and call.row != row}):
            return
        with suppress(EarmarkError, TimeoutError):  # the opening primer goes out with what there is
            async with asyncio.timeout(WAIT_FOR_LAST_CALL_S):
                of_same_caller = self._store.open_calls.of_same_caller
                for earlier in await self._threads.read(of_same_caller, row, list(ending)):
                    await ending[earlier].filed.wait()

    def _describe(self, tenant: str, start: live.Start, call_id: str) -> tuple[str | None, Call]:
        """Who this is, if that is known, and the call's details."""
        identity = self._settings.policy_of(tenant).identity
        phone = caller_id.normalise(start.phone or "", identity.phone_region)
        trusted = identity.trust_caller_id and not start.outbound
        now = datetime.now(UTC)
        started_at = start.started_at or now
        return start.caller or (phone if trusted else None), Call(
            call_id=call_id,
            started_at=started_at,
            clock_offset_s=(started_at - now).total_seconds(),
            phone=self._store.vault.digest("phone", tenant, phone) if phone else None,
            language=start.language or self._settings.language,
            agent=start.agent,
            shadow=start.shadow,
        )

    async def _wake_followers(self) -> None:
        async with self._opened:
            self._opened.notify_all()

    async def _ended(self, call: LiveCall, wishes: live.End, may_reopen: bool) -> None:
        key = (call.tenant, call.call_id)
        digest = self._digest(key)
        try:
            with suppress(EarmarkError):  # the note expires by itself
                await self._threads.write(self._store.open_calls.closed, digest, call.row, may_reopen=may_reopen)
            owner = await self._threads.read(self._store.caller_of, call.row)
            discard = wishes.discard or (owner is not None and Refused.MEMORY in owner.refused)
            if discard and not await self._peers.other_holder(digest):
                await self._threads.write(self._store.erasure.discard, call.row)
            if owner and (owner.held or discard):
                self._memories.evict(owner.id)
        finally:
            await self._peers.release(digest)
            del self._calls[key]
            call.filed.set()
            self._count_calls()
            self._after_call.wake()
            self._activity.publish(Happening("call_ended", call.tenant, call_id=call.call_id))
        if wishes.wait:
            await self._after_call.fuse(call.row)

    def _count_calls(self) -> None:
        heard_here = sum(call.needs_recogniser for call in self._calls.values())
        self._capacity.count(len(self._calls), heard_here)
