"""Any memory by its id, and the records that it rests on."""

from collections.abc import Iterator

from earmark_pipelines.derived import Derived
from earmark_pipelines.recall.memories import Item
from earmark_pipelines.recall.summarised import as_memory
from earmark_pipelines.recall.wording.asides import note_of
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn


def find(memory: WorkingSet, memory_id: str) -> Item | None:
    def every() -> Iterator[Item | None]:
        yield memory.turns.get(memory_id)
        believed = memory.graph().beliefs
        yield from believed.facts
        yield from believed.promises
        if summary := memory.note_index.summaries.get(memory_id):
            yield as_memory(memory, summary, None)
        if turn := memory.turns.get(memory_id.removesuffix("-note")):
            yield note_of(turn)
        insights = memory.insights()
        yield from (*insights.lessons, *insights.feelings, *insights.traits, *insights.resolutions)

    return next((item for item in every() if item and item.id == memory_id), None)


def records_behind(memory: WorkingSet, item: Item) -> list[str]:
    """Turns, and imported claims."""
    if isinstance(item, Turn):
        return [item.id]
    if isinstance(item, Derived):
        return [turn.id for turn in item.turns]
    return list(dict.fromkeys(claim.episode_id or claim.id for claim in memory.claims if claim.id in item.claim_ids))
