"""Takes in what helped and what was wrong: a note on each memory, and a step for the tenant's channel weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from earmark.engine.resources.activity import Activity, Happening
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.threads import Threads
from earmark.errors import EarmarkError
from earmark.store.ledger.callers import Caller, new_id
from earmark.store.store import Store
from earmark_pipelines.notes import Feedback
from earmark_pipelines.recall.lookup import find, records_behind
from earmark_pipelines.recall.search.channels import Posterior
from earmark_pipelines.records import Considered


@dataclass(frozen=True, slots=True)
class Verdict:
    helped: bool
    primer: Sequence[Considered] = ()  # the candidates, if it is known which primer is meant
    memory_ids: Sequence[str] | None = None  # None for all that the primer told
    at: datetime | None = None


class FeedbackTaker:
    def __init__(self, store: Store, threads: Threads, memories: Memories, activity: Activity) -> None:
        self._store = store
        self._threads = threads
        self._memories = memories
        self._activity = activity

    async def take(self, caller: Caller, verdict: Verdict) -> int:
        """Says how many memories it applied to. One that has been forgotten since the primer is passed over."""
        threads, store = self._threads, self._store
        notes, revived = await threads.intake(self._notes, caller, verdict)
        if not notes:
            return 0
        if not await threads.write(store.notes.write, caller, notes):
            message = "Some of this caller's memory was erased meanwhile. Send it again."
            raise EarmarkError("memory_changed", message, 409)
        if revived:
            await threads.write(store.learning.restore_vectors, caller, revived)
        searched = {each.id: each.why for each in verdict.primer if "meaning" in each.why}
        judged = [searched[note.memory_id] for note in notes if note.memory_id in searched]

        def revise(posterior: Posterior) -> Posterior:
            for told in judged:
                posterior = posterior.after(told, list(searched.values()), verdict.helped)
            return posterior

        if judged:
            await threads.write(store.learning.learn, caller.tenant, revise)
            await threads.intake(self._memories.learned, caller.tenant, afresh=True)
        ids = tuple(note.memory_id for note in notes)
        self._activity.publish(Happening("feedback", caller.tenant, caller.id, memory_ids=ids))
        return len(notes)

    def _notes(self, caller: Caller, verdict: Verdict) -> tuple[list[Feedback], list[str]]:
        """And the retired episodes that they bring back."""
        at = verdict.at or datetime.now(UTC)
        with self._memories.of(caller) as memory:
            # What is in every primer is not to blame for a wrong one.
            critical = {fact.id for fact in memory.graph().critical}
            told = [
                c.id
                for c in verdict.primer
                if c.fate == "told" and (verdict.helped or (c.why and c.id not in critical))
            ]
            items = [
                find(memory, memory_id) for memory_id in (told if verdict.memory_ids is None else verdict.memory_ids)
            ]
            notes = [
                Feedback(
                    id=new_id(),
                    at=at,
                    about=tuple(records_behind(memory, item)),
                    memory_id=item.id,
                    helped=verdict.helped,
                )
                for item in items
                if item
            ]
            return notes, [
                each for note in notes for each in note.about if note.helped and memory.note_index.retired_at(each)
            ]
