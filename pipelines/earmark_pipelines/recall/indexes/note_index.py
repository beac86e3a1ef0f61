"""A caller's notes, indexed: what is summarised, retired or clustered, and what feedback has said."""

from collections import defaultdict
from datetime import datetime

from earmark_pipelines.notes import Cluster, Feedback, Member, Note, Retirement, Summary

DISCREDITED = -2  # the net feedback at which a memory leaves the primers


class NoteIndex:
    """Every `at` means "as it stood then", and None means after everything."""

    def __init__(self) -> None:
        self.summaries: dict[str, Summary] = {}
        self.clusters: dict[str, Cluster] = {}
        self.feedback: list[Feedback] = []
        self._memberships: dict[str, tuple[str, Member]] = {}
        self._retired_at: dict[str, datetime] = {}
        self._feedback_on: defaultdict[str, list[Feedback]] = defaultdict(list)

    def add(self, note: Note) -> None:
        match note:
            case Summary():
                self.summaries[note.id] = note
                self._memberships |= {member.episode_id: (note.id, member) for member in note.members}
            case Retirement():
                for episode_id in note.about:
                    self._retired_at[episode_id] = max(note.at, self._retired_at.get(episode_id, note.at))
            case Cluster():
                self.clusters[note.id] = note
            case Feedback():
                self.feedback.append(note)
                for memory_id in {note.memory_id, *note.about}:
                    self._feedback_on[memory_id].append(note)

    def feedback_on(self, memory_id: str, at: datetime | None = None) -> list[Feedback]:
        return [note for note in self._feedback_on.get(memory_id, ()) if _by(note.at, at)]

    def usefulness(self, memory_id: str, at: datetime | None = None) -> int:
        """The times that it helped, less the times that it was wrong."""
        return sum(1 if note.helped else -1 for note in self.feedback_on(memory_id, at))

    def retired_at(self, episode_id: str, at: datetime | None = None) -> datetime | None:
        """None if it has not retired, or has helped since."""
        since = self._retired_at.get(episode_id)
        if since is None or not _by(since, at):
            return None
        return None if any(n.helped and n.at >= since for n in self.feedback_on(episode_id, at)) else since

    def summary_of(self, episode_id: str, at: datetime | None = None) -> Summary | None:
        found = self._memberships.get(episode_id)
        return self.summaries[found[0]] if found and _by(found[1].since, at) else None

    def recalled_with(self, fact_id: str, at: datetime | None = None) -> list[str]:
        own = (cluster for cluster in self.clusters.values() if fact_id in cluster.fact_ids and _by(cluster.at, at))
        return [other for cluster in own for other in cluster.fact_ids if other != fact_id]


def _by(moment: datetime, at: datetime | None) -> bool:
    return at is None or moment <= at
