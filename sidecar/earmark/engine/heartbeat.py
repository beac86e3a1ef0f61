"""Keeps this sidecar in its fleet, and acts on what the others have done."""

import asyncio
import logging
import time
from contextlib import suppress

from earmark.engine.live.switchboard import Switchboard
from earmark.engine.resources import metrics
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.peers import Peers
from earmark.engine.resources.threads import spawn
from earmark.engine.upkeep.after_call import AfterCall
from earmark.errors import EarmarkError
from earmark.store.fleet.membership import Membership, News
from earmark.store.keys.api_keys import ApiKeys

log = logging.getLogger(__name__)
BEAT_S = 0.25
SILENT = "No heartbeat was answered within fleet.lease_s. PostgreSQL, the network or this process has stalled."


class Heartbeat:
    def __init__(
        self,
        membership: Membership,
        url: str,
        lease_s: float,
        peers: Peers,
        api_keys: ApiKeys,
        memories: Memories,
        calls: Switchboard,
        after_call: AfterCall,
    ) -> None:
        self._membership = membership
        self._url = url
        self._lease_s = lease_s
        self._peers = peers
        self._api_keys = api_keys
        self._memories = memories
        self._calls = calls
        self._after_call = after_call
        self._keys_read_at = 0.0
        self._heeding: asyncio.Task[None] | None = None
        self._lapse: asyncio.TimerHandle | None = None  # for a beat that neither fails nor returns

    async def keep_up(self) -> None:
        try:
            while True:
                await asyncio.sleep(BEAT_S)
                try:
                    await self.beat()
                except Exception as error:
                    self._lose_touch(error)
        finally:
            self._cancel_lapse()

    async def beat(self) -> None:
        began = time.monotonic()
        news = await self._peers.thread(self._membership.beat, self._url)
        returning = news.joined or not self._peers.in_touch  # then anything may have been missed
        self._calls.lost(news.lost, "dropped" if returning else "replaced")
        # Now and then too, since a sidecar can die between changing a key and telling of it.
        if returning or news.notices or began > self._keys_read_at + self._lease_s:
            await self._peers.thread(self._api_keys.reload)
            self._keys_read_at = began
        if returning:
            await self._calls.drop_drafts(None)
        if news.notices and (self._heeding is None or self._heeding.done()):  # the next beat reads any others again
            self._heeding = spawn(self._heed(news))  # a slow worker must not hold up the beats
        self._stay_in_touch(began + self._lease_s)
        if news.deaths:
            self._after_call.wake()

    def _stay_in_touch(self, until: float) -> None:
        if (left_s := until - time.monotonic()) <= 0:
            return
        if not self._peers.in_touch:
            log.info("In the fleet, as %s", self._url)
            self._after_call.wake()
        self._peers.in_touch_until = until
        metrics.UP.labels("postgres").set(1)
        self._cancel_lapse()
        self._lapse = asyncio.get_running_loop().call_later(
            left_s, self._lose_touch, EarmarkError("no_heartbeat", SILENT)
        )

    def _lose_touch(self, error: Exception) -> None:
        if self._peers.in_touch_until:
            log.error("Out of touch with the fleet. Requests are refused until that ends.", exc_info=error)
        self._peers.in_touch_until = 0
        metrics.UP.labels("postgres").set(0)
        # The others no longer wait for this sidecar before they acknowledge a forget.
        spawn(self._calls.drop_drafts(None))

    def _cancel_lapse(self) -> None:
        if self._lapse:
            self._lapse.cancel()

    async def _heed(self, news: News) -> None:
        for notice in news.notices:
            if notice.caller:
                self._memories.evict(notice.caller)
            await self._calls.drop_drafts(notice.tenant)
            if notice.tenant_erased:
                for call in self._calls.of_tenant(notice.tenant):
                    call.end("ended")
        with suppress(EarmarkError):  # they are read again
            await self._peers.thread(self._membership.acknowledge, [notice.id for notice in news.notices])
