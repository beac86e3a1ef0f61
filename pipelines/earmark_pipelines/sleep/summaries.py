"""Groups related episodes across calls, and picks the few words that stand for each group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from earmark_pipelines.episodes import embedded_parts
from earmark_pipelines.notes import Member, Summary
from earmark_pipelines.ports import Vector
from earmark_pipelines.recall.wording.quoting import shorten
from earmark_pipelines.recall.working_set import Episode, WorkingSet
from earmark_pipelines.words import content_words

RELATED = 0.5  # a cosine with the group's centre
MOST_GROUPS = 80  # the bar falls as the groups near this number, so that it is never passed
QUOTED_SHARE, MOST_QUOTED_WORDS, SENTENCE_WORDS = 0.08, 40, 16
NOTHING_NEW = 0.6  # a sentence this near to one already quoted
LATEST_READ = 200


@dataclass(slots=True)
class _Group:
    summary: Summary | None
    episodes: list[Episode] = field(default_factory=list)
    grew: bool = False


def summarise(
    memory: WorkingSet, routine: Sequence[Episode], at: datetime, new_id: Callable[[str], str]
) -> list[Summary]:
    """The summaries that are new or have grown. An episode that is related to no other stays as it is."""
    groups = []
    for summary in sorted(memory.note_index.summaries.values(), key=lambda summary: summary.id):
        episodes = [memory.episodes[memory.rows[member.episode_id]] for member in summary.members]
        if unretired := [
            e for e in episodes if e.vectors is not None and not memory.note_index.retired_at(e.turn.id, at)
        ]:
            groups.append(_Group(summary, unretired))
    # Until nothing more joins, so that a second sleep finds nothing to do.
    while len(alone := _place(groups, routine)) < len(routine):
        routine = alone
    graph = memory.graph(at)
    return [
        _summary(group, [e for e in group.episodes[-LATEST_READ:] if not graph.outdated_in(e.turn)], at, new_id)
        for group in groups
        if group.grew
    ]


def _place(groups: list[_Group], episodes: Sequence[Episode]) -> list[Episode]:
    """Adds each episode to the nearest group, or starts one. Gives back those that are left on their own."""
    sums = [np.sum([_whole(episode) for episode in group.episodes], axis=0) for group in groups]
    centres = [total / np.linalg.norm(total) for total in sums]
    for episode in episodes:
        nearness = np.array(centres).reshape(-1, len(_whole(episode))) @ _whole(episode)
        crowding = len(groups) / MOST_GROUPS
        if len(groups) and (crowding >= 1 or nearness.max() >= RELATED * (1 - crowding**2)):
            at = int(nearness.argmax())
            groups[at].episodes.append(episode)
            groups[at].grew = True
            sums[at] = sums[at] + _whole(episode)
            centres[at] = sums[at] / np.linalg.norm(sums[at])
        else:
            groups.append(_Group(None, [episode]))
            sums.append(_whole(episode))
            centres.append(_whole(episode))
    alone = [group.episodes[0] for group in groups if not (group.summary or group.grew)]
    groups[:] = [group for group in groups if group.summary or group.grew]
    return alone


def _summary(group: _Group, quotable: list[Episode], at: datetime, new_id: Callable[[str], str]) -> Summary:
    since = {member.episode_id: member.since for member in group.summary.members} if group.summary else {}
    since |= {episode.turn.id: since.get(episode.turn.id, at) for episode in group.episodes}
    quotes = _quotes(group.episodes, quotable)
    members = tuple(Member(episode_id, joined, quotes.get(episode_id)) for episode_id, joined in since.items())
    return Summary(
        id=group.summary.id if group.summary else new_id(f"summary/{members[0].episode_id}"), members=members
    )


def _quotes(episodes: list[Episode], quotable: list[Episode]) -> dict[str, str]:
    """By episode: the sentences nearest to the centre that say something and don't repeat each other."""
    centre = np.mean([_whole(episode) for episode in episodes], axis=0)
    budget = min(QUOTED_SHARE * sum(len(episode.turn.text.split()) for episode in episodes), MOST_QUOTED_WORDS)
    sentences = [(episode.turn.id, text, vector) for episode in quotable for text, vector in _sentences(episode)]
    sentences.sort(key=lambda each: -(each[2] @ centre) * min(len(content_words(each[1])) + 1, 6) ** 0.5)
    quotes: dict[str, str] = {}
    told: list[Vector] = []
    for episode_id, text, vector in sentences:
        short = shorten(text, most_words=SENTENCE_WORDS)
        is_new = episode_id not in quotes and all(vector @ other < NOTHING_NEW for other in told)
        if is_new and (not quotes or len(short.split()) <= budget):
            quotes[episode_id] = short
            told.append(vector)
            budget -= len(short.split())
    return quotes


def _sentences(episode: Episode) -> list[tuple[str, Vector]]:
    assert episode.vectors is not None
    parts = list(zip(embedded_parts(episode.turn), episode.vectors[1:], strict=False))
    return parts or [(episode.turn.text, episode.vectors[0])]


def _whole(episode: Episode) -> Vector:
    assert episode.vectors is not None
    whole: Vector = episode.vectors[0]
    return whole
