"""A caller's whole memory at one moment, as `inspect` shows it."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from earmark.engine.answers import views
from earmark.wire import inspection as shown
from earmark.wire.base import Memory, Prosody
from earmark_pipelines.derived import Derived
from earmark_pipelines.factual import Fact, Promise
from earmark_pipelines.matters.summary import Line, Summaries
from earmark_pipelines.persona.arcs import arc, state_of
from earmark_pipelines.persona.feelings import strength_at
from earmark_pipelines.recall.memories import Item
from earmark_pipelines.recall.summarised import as_memory
from earmark_pipelines.recall.wording.asides import note_of
from earmark_pipelines.recall.working_set import Episode, WorkingSet
from earmark_pipelines.records import Call, HeardTurn, Turn
from earmark_pipelines.sleep.decay import Decay


def inspection(memory: WorkingSet, calls: list[Call], at: datetime | None) -> shown.Inspection:
    now = at or max([datetime.now(UTC), *(turns[-1].said_at for turns in memory.transcripts.of_call.values())])
    graph, insights, decay = memory.graph(at), memory.insights(at), Decay(memory, at or now)
    said = sorted((e for e in memory.episodes if _by(e.turn, at)), key=lambda e: (e.turn.said_at, e.turn.position))
    episodes = {episode.turn.id: _episode(memory, episode, decay, at) for episode in said}
    summaries = (as_memory(memory, summary, at) for summary in memory.note_index.summaries.values())
    of_calls = Summaries(graph.beliefs, memory.matters(at))
    return shown.Inspection(
        episodes=[*episodes.values(), *(_summary(summary, episodes) for summary in summaries if summary)],
        facts=[fact(memory, each, decay, at) for each in graph.beliefs.facts],
        promises=[promise(each) for each in graph.beliefs.promises],
        matters=[views.matter(each) for each in memory.matters(at)],
        traits=[shown.Trait(**_fields(trait, shown.Trait, against=len(trait.against))) for trait in insights.traits],
        feelings=[
            shown.Feeling(**_fields(feeling, shown.Feeling), salience=round(strength_at(feeling, now), 3))
            for feeling in insights.feelings
        ],
        lessons=[shown.Lesson(**_fields(lesson, shown.Lesson)) for lesson in insights.lessons],
        clusters=[
            shown.Cluster(id=cluster.id, since=cluster.at, fact_ids=list(cluster.fact_ids))
            for cluster in memory.note_index.clusters.values()
            if at is None or cluster.at <= at
        ],
        calls=[
            _call(call, turns, of_calls.of(turns))
            for call in sorted(calls, key=lambda call: call.started_at)
            if (turns := [turn for turn in memory.transcripts.of_call.get(call.call_id, ()) if _by(turn, at)])
        ],
    )


def fact(memory: WorkingSet, held: Fact, decay: Decay | None, at: datetime | None) -> shown.Fact:
    """`decay` may be left out for a critical one, which never decays."""
    dispute = memory.graph(at).disputes.get(held.id)
    return shown.Fact(
        **_fields(held, shown.Fact),
        group=held.schema,
        confirmed_at=held.last_said_at if held.last_said_at > held.said_at else None,
        salience=round(decay.of_fact(held), 3) if decay else 1,
        retired=memory.is_retired(held, at),
        disputed_with=[other for other in dispute.fact_ids if other != held.id] if dispute else [],
    )


def promise(made: Promise) -> shown.Promise:
    return shown.Promise(**_fields(made, shown.Promise))


def _by(turn: HeardTurn, at: datetime | None) -> bool:
    return at is None or turn.said_at <= at


def _fields(item: Item, shape: type[Memory], **others: object) -> dict[str, Any]:
    same_name = {name: getattr(item, name) for name in shape.model_fields if hasattr(item, name)}
    return same_name | views.memory_fields(item) | others


def _episode(memory: WorkingSet, episode: Episode, decay: Decay, at: datetime | None) -> shown.Episode:
    turn = episode.turn
    summary, note = memory.note_index.summary_of(turn.id, at), note_of(turn)
    return shown.Episode(
        **_fields(turn, shown.Episode),
        status="retired" if memory.note_index.retired_at(turn.id, at) else "summarised" if summary else "active",
        salience=round(decay.of_episode(turn), 3),
        summary_id=summary.id if summary else None,
        state=state_of(turn),
        note=note.text if note else None,
        views=sorted(episode.views),
    )


def _summary(summary: Derived, episodes: dict[str, shown.Episode]) -> shown.Episode:
    beneath = [episodes[turn.id] for turn in summary.turns]
    return shown.Episode(
        **_fields(summary, shown.Episode),
        status="retired" if all(episode.status == "retired" for episode in beneath) else "active",
        salience=max(episode.salience for episode in beneath),
        intent=beneath[0].intent,
        trust=min(episode.trust for episode in beneath),
    )


def _call(call: Call, turns: list[Turn], summary: list[Line]) -> shown.StoredCall:
    return shown.StoredCall(
        call_id=call.call_id,
        started_at=call.started_at,
        language=call.language,
        agent=call.agent,
        shadow=call.shadow,
        llm_error=call.llm_error,
        summary=views.summary(summary),
        arc=[state for _, state in arc(turns)],
        turns=[
            shown.StoredTurn(
                id=turn.id,
                turn_id=turn.turn_id,
                number=turn.number,
                speaker=turn.speaker,
                name=turn.name,
                text=turn.text,
                said_at=turn.said_at,
                interrupted=turn.interrupted,
                prosody=Prosody.model_validate(turn.prosody) if turn.prosody else None,
                screen=turn.screen,
                tool=asdict(turn.tool) if turn.tool else None,
                stance=turn.stance,
                cues=list(turn.cues),
                state=state_of(turn),
                recalled=list(turn.recalled),
                considered=[shown.Candidate(**asdict(each)) for each in turn.considered],
            )
            for turn in turns
        ],
    )
