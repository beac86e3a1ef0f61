"""Salience, from 0 to 1: a pure function of time and evidence. Being recalled is no evidence."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from earmark_pipelines.factual import Fact
from earmark_pipelines.language.small_talk import is_small_talk
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn
from earmark_pipelines.words import content_words

FLOOR = 0.15
# Half-lives, in days.
SMALL_TALK, ONE_WORD, FULLEST_TURN, FACT = 7.0, 60.0, 180.0, 365.0
SAME_CALL_WORTH = 0.1  # of a repeat in the same call, against one in another
_NAMES_SOMETHING = re.compile(r"\d|(?<=[a-z,] )(?!I\b)[A-Z]")

Evidence = tuple[str, datetime]  # the occasion, such as a call, and when


def salience(evidence: Sequence[Evidence], half_life_days: float, at: datetime, wrong: int = 0) -> float:
    """It halves with each half-life since the latest evidence, and each doubling of the evidence adds a half-life."""
    occasions = Counter(occasion for occasion, _ in evidence)
    amount = sum(1 + SAME_CALL_WORTH * math.log2(count) for count in occasions.values())
    days = max(0.0, (at - max(moment for _, moment in evidence)).total_seconds() / 86400)
    return float(0.5 ** (days / (half_life_days * (1 + math.log2(amount))) + 1.5 * wrong))


class Decay:
    """One caller's memories at one moment."""

    def __init__(self, memory: WorkingSet, at: datetime) -> None:
        self._memory, self._at = memory, at
        graph = memory.graph(at)
        promised = {source.episode_id for promise in graph.open_promises for source in promise.sources}
        critical = {source.episode_id for fact in graph.critical for source in fact.sources}
        # Safety content counts even where no fact could be read from it.
        unread = (episode.turn for episode in memory.episodes if episode.turn.intent == "critical")
        self.vital = promised | critical | {turn.id for turn in unread if not graph.facts_of(turn)}
        self.lasting = self.vital | {t.id for lesson in memory.insights(at).active_lessons for t in lesson.turns}
        self.lasting |= {turn.id for matter in memory.matters(at) if matter.leads(at) for turn in matter.turns}
        self._latest_telling: dict[str | None, float] = {}
        for fact in graph.beliefs.facts:
            if fact.status != "historical":
                latest = fact.sources[-1].episode_id
                self._latest_telling[latest] = max(self.of_fact(fact), self._latest_telling.get(latest, 0))

    def of_fact(self, fact: Fact) -> float:
        if fact.status != "historical" and (fact.critical or any(source.record_id for source in fact.sources)):
            return 1.0
        said = (self._memory.turns.get(source.episode_id or "") for source in fact.sources)
        evidence = [(turn.call_id, turn.said_at) for turn in said if turn] or [("", fact.last_said_at)]
        return self._with_feedback(fact.id, evidence, FULLEST_TURN if fact.status == "historical" else FACT)

    def of_episode(self, turn: Turn) -> float:
        """The latest turn to state a fact lasts as long as the fact does."""
        if turn.id in self.lasting:
            return 1.0
        own = self._with_feedback(turn.id, [(turn.call_id, turn.said_at)], _half_life(turn))
        return max(own, self._latest_telling.get(turn.id, 0))

    def _with_feedback(self, memory_id: str, evidence: list[Evidence], half_life_days: float) -> float:
        notes = self._memory.note_index.feedback_on(memory_id, self._at)
        helped = [(note.at.date().isoformat(), note.at) for note in notes if note.helped]
        return salience([*evidence, *helped], half_life_days, self._at, max(0, len(notes) - 2 * len(helped)))


def _half_life(turn: Turn) -> float:
    if turn.intent in ("preference", "bio"):
        return FACT
    if is_small_talk(turn):
        return SMALL_TALK
    if _NAMES_SOMETHING.search(turn.text):
        return FULLEST_TURN
    return min(ONE_WORD * math.sqrt(max(1, len(content_words(turn.text)))), FULLEST_TURN)
