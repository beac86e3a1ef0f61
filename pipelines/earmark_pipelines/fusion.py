"""The work on a call that can wait until it is over: each episode's parts, its views and its engram."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earmark_pipelines.episodes import is_episode, part_passages, whole_passage
from earmark_pipelines.intake.noise import Noise, with_noise
from earmark_pipelines.lessons import steps_in
from earmark_pipelines.persona.arcs import state_of
from earmark_pipelines.persona.engrams import VoiceModel, engram_of, manner_of
from earmark_pipelines.persona.remarks import worth_a_note
from earmark_pipelines.ports import Embedder, Vector
from earmark_pipelines.records import Entry, Turn, View

NEIGHBOUR_WORDS = 16


@dataclass(frozen=True, slots=True)
class Scene:
    """An entry to fuse, with the turns on either side of it."""

    entry: Entry
    before: Turn | None
    after: Turn | None


def scenes(entries: Sequence[Entry], call: Sequence[Turn]) -> list[Scene]:
    """`call` is all the turns of the entries' call."""
    ordered: list[Turn | None] = [None, *sorted(call, key=lambda turn: turn.position), None]
    places = {turn.id: at for at, turn in enumerate(ordered) if turn}
    return [Scene(e, ordered[places[e.record.id] - 1], ordered[places[e.record.id] + 1]) for e in entries]


def fuse(
    work: Sequence[Scene], embedder: Embedder, voices: VoiceModel | None = None, noise: Noise | None = None
) -> list[Entry]:
    """With no model of `voices` there are no engrams or notes. Without noise, a second run gives the same result."""
    return [
        _fused(scene, with_noise(embedder, noise), voices, noise)
        if is_episode(scene.entry.record)
        else replace(scene.entry, fused=True)
        for scene in work
    ]


def _fused(scene: Scene, embedder: Embedder, voices: VoiceModel | None, noise: Noise | None) -> Entry:
    turn, vectors = scene.entry.record, scene.entry.vectors
    # Intake has embedded the whole turn already, unless the model has changed since.
    vectors = embedder.embed([whole_passage(turn)]) if vectors is None else vectors
    if len(vectors) == 1 and (parts := part_passages(turn)):
        vectors = np.concatenate([vectors, embedder.embed(parts)])
    views: dict[View, Vector] = {}
    if voices:
        turn = replace(turn, sounded=worth_a_note(turn))
        views["engram"] = engram_of(vectors[0], manner_of(turn.mood, turn.voice, voices), turn.screen, noise)
    passages = _view_passages(turn, scene.before, scene.after)
    views.update(zip(passages, embedder.embed(list(passages.values())), strict=True))
    return replace(scene.entry, record=turn, vectors=vectors, views=views, fused=True)


def _view_passages(turn: Turn, before: Turn | None, after: Turn | None) -> dict[View, str]:
    """An episode has only the views that it has something for."""
    passages: dict[View, str] = {}
    around = [
        *(before.text.split()[-NEIGHBOUR_WORDS:] if before else ()),
        *(after.text.split()[:NEIGHBOUR_WORDS] if after else ()),
    ]
    if around:
        passages["context"] = f"{turn.said_at:%A %B}: {' '.join(around)}"
    answer = after.text if after and after.speaker == "agent" else ""
    if steps := steps_in(turn.text) or steps_in(answer):
        passages["process"] = f"How we did it, step by step. {turn.text} {' Then '.join(steps)}"
    felt = dict.fromkeys(filter(None, (turn.mood.feeling if turn.mood else None, state_of(turn), turn.stance)))
    if felt.keys() - {"confident"}:
        passages["emotion"] = f"I felt {' and '.join(felt)}: {turn.text}"
    return passages
