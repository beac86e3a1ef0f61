"""One caller's sleep, as the notes to write. Run again at the same moment, it finds nothing to do."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import NAMESPACE_OID, uuid5

from earmark_pipelines.notes import Cluster, Note, Retirement
from earmark_pipelines.persona.feelings import strength_at
from earmark_pipelines.recall.wording.asides import sounded
from earmark_pipelines.recall.working_set import Episode, WorkingSet
from earmark_pipelines.sleep.clusters import clusters
from earmark_pipelines.sleep.decay import FLOOR, Decay
from earmark_pipelines.sleep.summaries import summarise

RECENT, RECENT_CALLS = timedelta(days=7), 2
STILL_FELT = 0.5
STILL_UNSURE = timedelta(days=30)
OFTEN_USEFUL = 2


@dataclass(frozen=True, slots=True)
class Outcome:
    notes: list[Note]
    removed: list[str]  # clusters that no longer hold
    summarised: int
    retired: int
    bare: list[str]  # retired episodes that still have their vectors


def sleep(memory: WorkingSet, at: datetime) -> Outcome:
    """It changes `memory` as it goes, so give it one of its own."""

    def new_id(name: str) -> str:
        return uuid5(NAMESPACE_OID, f"{name}/{at.timestamp()}").hex  # two sleeps at once then write the same rows

    decay, note_index = Decay(memory, at), memory.note_index
    awake = [
        episode
        for episode in memory.episodes
        if episode.turn.said_at <= at and not note_index.retired_at(episode.turn.id)
    ]
    retired = [episode.turn.id for episode in awake if decay.of_episode(episode.turn) < FLOOR]
    notes: list[Note] = [Retirement(id=new_id(f"retired/{retired[0]}"), at=at, about=tuple(retired))] if retired else []
    memory.update([], notes=notes)

    whole = decay.lasting | set(retired) | _important(memory, awake, at)
    routine = [
        e for e in awake if e.turn.id not in whole and e.vectors is not None and not note_index.summary_of(e.turn.id)
    ]
    summaries = summarise(memory, routine, at, new_id)
    summarised = sum(not note_index.summary_of(episode_id) for summary in summaries for episode_id in summary.about)

    known = {cluster.fact_ids: cluster.id for cluster in note_index.clusters.values() if cluster.at <= at}
    for facts in clusters(memory, at):
        fact_ids = tuple(fact.id for fact in facts)
        if known.pop(fact_ids, None) is None and all(
            fact_ids != later.fact_ids for later in note_index.clusters.values()
        ):
            first_said = tuple(fact.sources[0].episode_id or fact.id for fact in facts)
            notes.append(Cluster(id=new_id(f"cluster/{fact_ids}"), at=at, about=first_said, fact_ids=fact_ids))
    bare = [e.turn.id for e in memory.episodes if e.vectors is not None and note_index.retired_at(e.turn.id, at)]
    return Outcome([*notes, *summaries], list(known.values()), summarised, len(retired), bare)


def _important(memory: WorkingSet, episodes: list[Episode], at: datetime) -> set[str]:
    """What stays whole, beside what never decays: the recent, the emotional and the often useful."""
    turns = sorted((episode.turn for episode in episodes), key=lambda turn: turn.said_at)
    last_calls = list(dict.fromkeys(turn.call_id for turn in reversed(turns)))[:RECENT_CALLS]
    felt = [feeling for feeling in memory.insights(at).feelings if strength_at(feeling, at) >= STILL_FELT]
    unsure = sounded([turn for turn in turns if at - turn.said_at <= STILL_UNSURE])
    return {
        *(turn.id for turn in turns if turn.call_id in last_calls and at - turn.said_at <= RECENT),
        *(each.turns[0].id for each in (*felt, *unsure)),
        *(turn.id for turn in turns if memory.note_index.usefulness(turn.id, at) >= OFTEN_USEFUL),
        *(turn.id for turn in turns if turn.instruction),  # which no summary may quote
    }
