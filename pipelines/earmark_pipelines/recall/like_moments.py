"""An earlier moment that was like a live turn in topic and in manner, and what helped then."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from earmark_pipelines.persona.arcs import Resolution
from earmark_pipelines.persona.engrams import Screen, VoiceModel, engram_of, is_comparable, is_unsettled, manner_of
from earmark_pipelines.ports import Vector
from earmark_pipelines.recall.indexes.insights import LATEST_COMPARED
from earmark_pipelines.recall.memories import Recollection, stated
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.wording.asides import nearness, still_hold
from earmark_pipelines.recall.working_set import WorkingSet

TOPIC_ALIKE, MANNER_ALIKE = 0.45, 0.8
Nearest = Callable[[Vector], Collection[str] | None]  # the turns with the nearest engrams; None if it can't say


@dataclass(frozen=True, slots=True)
class Delivery:
    """What a live turn has besides its words."""

    name: str | None = None
    voice: Mapping[str, float] | None = None
    screen: Screen | None = None


def like_moment(
    memory: WorkingSet, query: Query, delivery: Delivery, model: VoiceModel, nearest: Nearest
) -> Recollection | None:
    """The index only proposes, and each moment is judged from its own record. Most turns never ask the index."""
    manner = manner_of(query.mood, delivery.voice, model)
    if not is_unsettled(manner):
        return None
    resolutions = memory.insights(query.at, query.call_id).resolutions
    moments = [each for each in resolutions if each.trouble.name == delivery.name and each.trouble.id in memory.rows]
    if not moments:
        return None
    proposed = nearest(engram_of(query.vector, manner, delivery.screen))
    unsearched = [each for each in moments if proposed is None or not _has_engram(memory, each)][-LATEST_COMPARED:]
    alike = []
    for moment in still_hold(memory, query, [*unsearched, *(m for m in moments if m.trouble.id in (proposed or ()))]):
        topic = nearness(memory, [moment.trouble], query)
        likeness = float(manner @ manner_of(moment.trouble.mood, moment.trouble.voice, model))
        if topic >= TOPIC_ALIKE and likeness >= MANNER_ALIKE:
            alike.append(stated(moment, similarity=round(topic, 3), manner=round(likeness, 3)))
    return max(reversed(alike), key=lambda each: sum(each.why.values()), default=None)


def _has_engram(memory: WorkingSet, moment: Resolution) -> bool:
    return is_comparable(memory.episodes[memory.rows[moment.trouble.id]].views.get("engram"))
