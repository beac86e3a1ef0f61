"""Settles the spelling of a call's id. Locks and leases go by it too, so this comes before anything else."""

from earmark.engine.resources.threads import Pool
from earmark.store.calls.journal import Journal
from earmark.store.ledger.spellings import spellings


class CallIds:
    def __init__(self, journal: Journal, read: Pool) -> None:
        self._journal = journal
        self._read = read

    async def as_stored(self, tenant: str, written: str) -> str:
        if len(spellings(written)) == 1:
            return written
        return await self._read(self._journal.call_as_stored, tenant, written)
