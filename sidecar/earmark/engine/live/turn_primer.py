"""The primer for one live turn, from its words and how it sounded."""

from datetime import datetime

from earmark.engine.live.audio.sound import Sound
from earmark.store.ledger.callers import Caller
from earmark.store.store import Store
from earmark_pipelines.recall.primer import Primer, primer_for
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.working_set import WorkingSet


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
    advice = sound.heard(words, caller.refused, caller.id, memory.voices[sound.name]).advice if sound else None
    return primer_for(memory, query, max_tokens=max_tokens, now=now, advice=advice, with_opening=with_opening)
