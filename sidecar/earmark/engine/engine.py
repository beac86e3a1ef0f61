"""A running sidecar, less its sockets."""

import asyncio

from earmark.engine.feed.feed import ChangeFeed
from earmark.engine.live.switchboard import Switchboard
from earmark.engine.operations.admin import Admin
from earmark.engine.operations.crm_import import CrmImport
from earmark.engine.operations.hosted_calls import HostedCalls
from earmark.engine.operations.matters import Matters
from earmark.engine.operations.scratch import ScratchCallers
from earmark.engine.operations.verbs import Verbs
from earmark.engine.resources.services import Services
from earmark.engine.upkeep.after_call import AfterCall
from earmark.engine.upkeep.rereader import Rereader
from earmark.engine.upkeep.sleep import Sleeper


class Engine:
    def __init__(self, services: Services) -> None:
        self.services = services
        self.after_call = AfterCall(services, lambda: self.calls.rows())
        self.calls: Switchboard = Switchboard(services, self.after_call)
        self._sleeper = Sleeper(services, self.calls.rows, self.after_call.wake)
        self._rereader = Rereader(services, self.after_call.wake)
        self.verbs = Verbs(services, self.calls, self.after_call, self._sleeper)
        self.hosted_calls = HostedCalls(services, self.calls)
        self.matters = Matters(services)
        self.crm_import = CrmImport(services)
        self.feed = ChangeFeed(services, self.calls.rows)
        self.admin = Admin(services, self.calls, self.after_call, self.verbs)
        self.scratch = ScratchCallers(services, self.verbs)

    async def close(self) -> None:
        await self.calls.end_all()
        await self.scratch.close()
        await self.admin.close()
        await self.feed.close()
        await self._sleeper.close()
        await self._rereader.close()
        await self.after_call.close()
        if self.services.llm:
            await self.services.llm.close()
        await asyncio.to_thread(self.services.close)
