"""One caller's memory, unsealed and indexed for recall."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter

import numpy as np

from earmark_pipelines.claims import Claim
from earmark_pipelines.episodes import is_episode, stated_and_asked
from earmark_pipelines.factual import Fact, Relations, beliefs, load_relations
from earmark_pipelines.matters.views import Matter
from earmark_pipelines.notes import Feedback, Note, Retirement
from earmark_pipelines.persona.prosody import Prosody
from earmark_pipelines.ports import Vector
from earmark_pipelines.recall.indexes.columns import NO_ROW, Columns, Rows
from earmark_pipelines.recall.indexes.dockets import Dockets
from earmark_pipelines.recall.indexes.graph import Graph
from earmark_pipelines.recall.indexes.insights import Insights, Transcripts
from earmark_pipelines.recall.indexes.note_index import NoteIndex
from earmark_pipelines.recall.indexes.sketches import Sketches
from earmark_pipelines.recall.indexes.word_index import WordIndex
from earmark_pipelines.records import Entry, Turn, View
from earmark_pipelines.words import plain_words, terms

BYTES_PER_TURN = 1900  # its objects, postings, columns and sketches, roughly
BYTES_PER_MENTION = 300  # of an episode, in a note
TURNS_TO_KNOW_A_CALLER = 64
_when = attrgetter("said_at")


@dataclass(slots=True)
class Episode:
    turn: Turn
    vectors: Vector | None
    views: dict[View, Vector] = field(default_factory=dict)


@dataclass(slots=True)
class CallRows:
    number: int
    rows: list[int] = field(default_factory=list)


class WorkingSet:
    """It only grows. When something is erased or reworded, a new one is made."""

    def __init__(self, relations: Relations | None = None) -> None:
        self.claims: list[Claim] = []
        self.turns: dict[str, Turn] = {}  # of both sides, episodes or not
        self.episodes: list[Episode] = []
        self.rows: dict[str, int] = {}
        self.calls: dict[str, CallRows] = {}  # those with an episode
        self.transcripts = Transcripts()
        self.note_index = NoteIndex()
        self.columns = Columns()
        self.sketches = Sketches()
        self.words = WordIndex()
        self.names: set[str] = set()
        self.voices: defaultdict[str | None, list[Prosody]] = defaultdict(list)  # by who spoke
        self.size_bytes = BYTES_PER_TURN
        self._dockets = Dockets()
        self._vector_sum = np.zeros(1, np.float32)
        self.relations = relations or load_relations()
        self.now: datetime | None = None  # set by whoever has a clock. Some facts end by themselves
        self._graph: tuple[int, datetime | None, Graph] | None = None  # from how many claims, and for which moment

    def update(self, entries: Iterable[Entry], imported: Iterable[Claim] = (), notes: Iterable[Note] = ()) -> None:
        self._add_claims(imported := list(imported))
        self._dockets.add((), imported)
        for entry in sorted(entries, key=lambda e: (e.record.said_at, e.record.position)):
            turn = entry.record
            if turn.id not in self.turns:
                self._add(turn)
            if (row := self.rows.get(turn.id)) is not None:
                self._set_fused(row, entry)
        for note in notes:
            self._add_note(note)

    def insights(self, at: datetime | None = None, live_call: str | None = None) -> Insights:
        return self.transcripts.insights(self.note_index.feedback, at, live_call)

    def matters(self, at: datetime | None = None) -> list[Matter]:
        return self._dockets.matters(at, self.now)

    def is_retired(self, fact: Fact, at: datetime | None) -> bool:
        """Once every turn that said it has retired, so saying it again brings it back."""
        return all(source.episode_id and self.note_index.retired_at(source.episode_id, at) for source in fact.sources)

    def view_similarities(self, rows: Rows, view: View, query: Vector) -> Vector:
        nothing = np.zeros_like(query)
        stacked: Vector = np.array([self.episodes[row].views.get(view, nothing) for row in rows.tolist()])
        return stacked @ query

    def graph(self, at: datetime | None = None) -> Graph:
        """What was believed then. It is folded again only when other claims count, or a fact's time has passed."""
        count = len(self.claims) if at is None else bisect_right(self.claims, at, key=_when)
        moment = at or self.now
        if self._graph:
            folded_from, folded_for, graph = self._graph
            if folded_from == count and graph.expired_by(folded_for) == graph.expired_by(moment):
                return graph
        claims = self.claims[:count]
        self._graph = (count, moment, Graph(beliefs(claims, self.relations, now=moment), claims, self.relations))
        return self._graph[2]

    def similarities(self, rows: Rows, query: Vector, sought: Vector | None = None) -> tuple[Vector, Vector]:
        """Cosines with `query` as they are, and with `sought` without what all this caller's turns have in common.

        Each is halfway between the whole turn's and its nearest part's.
        """
        nothing = np.zeros_like(query)[None]
        vectors = [nothing if (found := self.episodes[row].vectors) is None else found for row in rows.tolist()]
        starts = np.cumsum([0, *map(len, vectors[:-1])])
        usual = nothing[0] + self._usual
        stacked = np.concatenate(vectors)
        plain, apart = stacked @ query, (query if sought is None else sought) - usual
        distinct = (stacked @ apart - usual @ apart) / np.sqrt(1 - 2 * (stacked @ usual) + usual @ usual)
        first, second = ((np.maximum.reduceat(each, starts) + each[starts]) / 2 for each in (plain, distinct))
        return first, second

    def likeness_to_last(self, rows: Rows, turns: int) -> Vector:
        """Each one's cosine with the nearest of so many turns before it in its call, less what all have in common."""
        chain = [rows]
        for _ in range(turns):
            chain.append(self.columns.neighbours(chain[-1], "before"))
        read, places = np.unique(np.concatenate(chain), return_inverse=True)
        found, usual = (None if row == NO_ROW else self.episodes[row].vectors for row in read.tolist()), self._usual
        apart = np.array([usual if vectors is None else vectors[0] for vectors in found]) - usual
        apart /= np.sqrt(np.einsum("ij,ij->i", apart, apart))[:, None] + 1e-6
        own, *earlier = apart[places.reshape(len(chain), -1)]
        return np.asarray(np.max([np.einsum("ij,ij->i", own, each) for each in earlier], axis=0))

    @property
    def _usual(self) -> Vector:
        return np.asarray(self._vector_sum / (len(self.episodes) + TURNS_TO_KNOW_A_CALLER), np.float32)

    def _add_claims(self, claims: Iterable[Claim]) -> None:
        for claim in claims:
            insort(self.claims, claim, key=_when)
            self.size_bytes += BYTES_PER_TURN
            self._graph = None

    def _add_note(self, note: Note) -> None:
        self.note_index.add(note)
        self.size_bytes += BYTES_PER_MENTION * len(note.about)
        for episode_id in note.about if isinstance(note, Feedback | Retirement) else ():
            if (row := self.rows.get(episode_id)) is not None:
                since = self.note_index.retired_at(episode_id)
                self.columns["retired_at"][row] = since.timestamp() if since else np.inf

    def _add(self, turn: Turn) -> None:
        self.turns[turn.id] = turn
        self.transcripts.add(turn)
        self._dockets.add([turn], ())
        self._add_claims(turn.claims)
        self.size_bytes += BYTES_PER_TURN + 2 * len(turn.text)
        if turn.prosody and turn.speaker == "caller":
            self.voices[turn.name].append(turn.prosody)
        if not is_episode(turn):
            return
        call = self.calls.setdefault(turn.call_id, CallRows(len(self.calls)))
        self.names.update(plain_words(turn.name or ""))
        self.words.add(*map(terms, stated_and_asked(turn)))
        self.columns.add(turn, call.number, call.rows[-1] if call.rows else NO_ROW, self.names)
        self.rows[turn.id] = len(self.episodes)
        call.rows.append(len(self.episodes))
        self.episodes.append(Episode(turn, None))

    def _set_fused(self, row: int, entry: Entry) -> None:
        episode = self.episodes[row]
        if entry.record.sounded != episode.turn.sounded:
            episode.turn = self.turns[entry.record.id] = entry.record
            self.transcripts.swap(entry.record)
        self.size_bytes += sum(v.nbytes for v in entry.views.values()) - sum(v.nbytes for v in episode.views.values())
        episode.views = entry.views
        for sign, vectors in ((1, entry.vectors), (-1, episode.vectors)):
            if vectors is not None:
                self.size_bytes += sign * vectors.nbytes
                self._vector_sum = self._vector_sum + sign * vectors[0]
        if entry.vectors is not None:  # fusion adds the parts' vectors after the whole turn's
            self.sketches.add(row, entry.vectors[0 if episode.vectors is None else len(episode.vectors) :])
        episode.vectors = entry.vectors
        self.columns["unindexed"][row] = not entry.fused
