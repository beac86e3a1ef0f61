"""The primer for one live turn, from its words and how it sounded."""

from datetime import datetime
from functools import partial

from earmark.engine.live.audio.sound import Heard, Sound
from earmark.engine.resources.memory_cache import index_suits
from earmark.store.index.embedded import IndexUnavailableError
from earmark.store.ledger.callers import Caller
from earmark.store.store import Store
from earmark_models.engram import VoiceManners
from earmark_pipelines.consent import Refused
from earmark_pipelines.ports import Vector
from earmark_pipelines.recall.like_moments import Delivery, like_moment
from earmark_pipelines.recall.primer import Primer, primer_for
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.working_set import WorkingSet

NEAREST_MOMENTS = 24
_VOICES = VoiceManners()


def turn_primer(
    store: Store,
    caller: Caller,
    memory: WorkingSet,
    query: Query,
    sound: Sound | None,
    max_tokens: int | None,
    now: datetime,
    with_opening: bool,
    words: str,
) -> Primer:
    heard = sound.heard(words, caller.refused, caller.id, memory.voices[sound.name]) if sound else Heard()
    moment = None
    if sound and Refused.ENGRAMS not in caller.refused:  # a draft has no sound, and does not know who is speaking
        delivery = Delivery(sound.name, heard.voice, heard.screen)
        moment = like_moment(memory, query, delivery, _VOICES, partial(_nearest, store, caller, memory))
    return primer_for(
        memory, query, max_tokens=max_tokens, now=now, advice=heard.advice, with_opening=with_opening, moment=moment
    )


def _nearest(store: Store, caller: Caller, memory: WorkingSet, engram: Vector) -> list[str] | None:
    if not index_suits(store, memory):
        return None
    try:
        return store.nearest(caller, "persona", engram, NEAREST_MOMENTS, "engram")
    except IndexUnavailableError:
        return None
