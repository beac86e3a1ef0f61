"""Takes in what helped and what was wrong: a note on each memory, and a step for the tenant's channel weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from earmark.engine.resources.activity import Happening
from earmark.engine.resources.services import Services
from earmark.errors import EarmarkError
from earmark.store.ledger.callers import Caller, new_id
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


async def take_feedback(services: Services, caller: Caller, verdict: Verdict) -> int:
    """Says how many memories it applied to. One that has been forgotten since the primer is passed over."""
    threads, store = services.threads, services.store
    notes, revived = await threads.intake(_notes, services, caller, verdict)
    if not notes:
        return 0
    if not await threads.write(store.notes.write, caller, notes):
        raise EarmarkError("memory_changed", "Some of this caller's memory was erased meanwhile. Send it again.", 409)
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
        await threads.intake(services.memories.learned, caller.tenant, afresh=True)
    ids = tuple(note.memory_id for note in notes)
    services.activity.publish(Happening("feedback", caller.tenant, caller.id, memory_ids=ids))
    return len(notes)


def _notes(services: Services, caller: Caller, verdict: Verdict) -> tuple[list[Feedback], list[str]]:
    """And the retired episodes that they bring back."""
    at = verdict.at or datetime.now(UTC)
    with services.memories.of(caller) as memory:
        # What is in every primer is not to blame for a wrong one.
        critical = {fact.id for fact in memory.graph().critical}
        told = [
            c.id for c in verdict.primer if c.fate == "told" and (verdict.helped or (c.why and c.id not in critical))
        ]
        items = [find(memory, memory_id) for memory_id in (told if verdict.memory_ids is None else verdict.memory_ids)]
        notes = [
            Feedback(
                id=new_id(), at=at, about=tuple(records_behind(memory, item)), memory_id=item.id, helped=verdict.helped
            )
            for item in items
            if item
        ]
        return notes, [
            each for note in notes for each in note.about if note.helped and memory.note_index.retired_at(each)
        ]
