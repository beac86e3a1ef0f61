"""The other sidecars of a fleet, as the engine needs them. With no fleet, every lease is ours and nobody is told."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from earmark.engine.resources.threads import Pool
from earmark.errors import EarmarkError
from earmark.store.fleet.membership import Membership

POLL_S = 0.05
HAND_OVER_S = 1  # for a call's old sidecar to see its socket close, and store the turns that it has


def out_of_touch() -> EarmarkError:
    message = "This sidecar cannot reach the fleet's PostgreSQL, and is trying again. Its log says why."
    return EarmarkError("storage_unavailable", message, 503)


class Peers:
    """A lease keeps out other sidecars, not other tasks of this one."""

    def __init__(self, membership: Membership | None) -> None:
        self.membership = membership
        self.thread = Pool("fleet", 1)  # its own, so that no queue of writes can make this sidecar look dead
        self.in_touch_until = 0.0

    @property
    def in_touch(self) -> bool:
        """False once the others may have stopped waiting for this sidecar. Its caches are then not to be trusted."""
        return self.membership is None or time.monotonic() < self.in_touch_until

    def close(self) -> None:
        self.thread.close()
        if self.membership:
            with suppress(EarmarkError):  # its leases run out instead
                self.membership.leave()

    @asynccontextmanager
    async def attempt(self, name: str) -> AsyncIterator[bool]:
        """Gives whether this sidecar has the lease for the block."""
        try:
            yield await self._claim(name)
        finally:
            await self.release(name)

    @asynccontextmanager
    async def holding(self, name: str) -> AsyncIterator[None]:
        """Waits until whoever has the lease is done, or dead."""
        try:
            while not await self._claim(name):  # noqa: ASYNC110 - the holder is in another process
                await asyncio.sleep(POLL_S)
            yield
        finally:
            await self.release(name)

    async def take_over(self, name: str) -> None:
        patient_until = time.monotonic() + HAND_OVER_S
        while not await self._claim(name, by_force=time.monotonic() > patient_until):  # noqa: ASYNC110
            await asyncio.sleep(POLL_S)

    async def release(self, name: str) -> None:
        if self.membership:
            with suppress(EarmarkError):  # the next heartbeat that gets through does it
                await asyncio.shield(self.thread(self.membership.release, name))

    async def other_holder(self, name: str) -> str | None:
        return await self.thread(self.membership.other_holder, name) if self.membership else None

    async def tell(self, tenant: str, caller_id: str | None = None) -> None:
        """Returns once each other sidecar has read the keys again and dropped stale caches, or is taken for dead."""
        if self.membership:
            sent = await self.thread(self.membership.send, tenant, caller_id)
            while sent:
                if not await self.thread(self.membership.any_unread, sent):
                    break
                await asyncio.sleep(POLL_S)

    async def _claim(self, name: str, *, by_force: bool = False) -> bool:
        if self.membership is None:
            return True
        if not self.in_touch:
            raise out_of_touch()
        return await self.thread(self.membership.claim, name, by_force=by_force)
