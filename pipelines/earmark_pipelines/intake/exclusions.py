"""Turns that must not be kept at all: what the caller took off the record, and the agent's own echo."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from difflib import SequenceMatcher

from earmark_pipelines.directives import OffTheRecord, goes_back_on_record, says_nothing, telling_terms
from earmark_pipelines.episodes import is_episode, question_answered
from earmark_pipelines.intake.so_far import Secrecy, SoFar
from earmark_pipelines.records import HeardTurn, Turn
from earmark_pipelines.words import content_terms, content_words, plain_words, terms

Remembered = Callable[[], list[Turn]]  # seldom needed, and not free to load
SHORTEST_ECHO_WORDS = 5
ECHO_SHARE = 0.9


def is_echo(turn: HeardTurn, so_far: SoFar) -> bool:
    """A whole clause, word for word. A caller who repeats a choice back ("Tuesday at three") says less than that."""
    words, previous = plain_words(turn.text), so_far.context[-1:]
    if not previous or previous[0].speaker != "agent" or not SHORTEST_ECHO_WORDS <= len(words) <= 200:
        return False
    spoken = plain_words(previous[0].text)[-400:]
    run = SequenceMatcher(None, words, spoken, autojunk=False).find_longest_match()
    return run.size >= ECHO_SHARE * len(words) and run.size >= min(len(spoken), 2 * SHORTEST_ECHO_WORDS - 2)


def secrecy_after(turn: HeardTurn, wish: OffTheRecord | None, before: Secrecy | None) -> Secrecy | None:
    """A caller's turn is off the record unless this is None."""
    if turn.speaker == "agent":
        return before
    if before == "rest" and (wish or not goes_back_on_record(turn.text)):
        return "rest"
    if wish:
        return "rest" if wish.whole_call or wish.rest_of_call else "next" if wish.refers_forward else "reply"
    if before == "next":  # an "okay, so" after the announcement is not yet the secret
        return "next" if says_nothing(turn.text) else "reply"
    return None


def repeats_what_is_private(turn: HeardTurn, so_far: SoFar) -> bool:
    private = so_far.unkept.terms
    return turn.speaker == "agent" and bool(private) and not content_terms(turn.text).isdisjoint(private)


def with_private(so_far: SoFar, turns: Iterable[Turn]) -> SoFar:
    """Notes the words that only these turns gave the agent."""
    private = set[str]().union(*(telling_terms(turn.text) for turn in turns if turn.speaker == "caller"))
    if private:
        private = private.difference(*(content_terms(turn.text) for turn in so_far.kept))
    return replace(so_far, unkept=so_far.unkept.with_terms(private))


def with_public(so_far: SoFar, turn: HeardTurn) -> SoFar:
    """What the caller says on the record, the agent may say too."""
    if turn.speaker == "agent" or not so_far.unkept.terms:
        return so_far
    said = content_terms(turn.text)
    return replace(so_far, unkept=replace(so_far.unkept, terms=tuple(t for t in so_far.unkept.terms if t not in said)))


class Erasable:
    """All that a caller could take back. Each turn is indexed once at most, however many wishes come."""

    def __init__(self, remembered: Remembered) -> None:
        self._remembered: Remembered | None = remembered
        self._turns: dict[str, Turn] = {}
        self._gone: set[str] = set()
        self._by_call: defaultdict[str, set[str]] = defaultdict(set)
        self._by_term: defaultdict[str, set[str]] = defaultdict(set)
        self._unindexed: list[Turn] = []

    def add(self, turn: Turn) -> None:
        self._turns[turn.id] = turn
        self._by_call[turn.call_id].add(turn.id)
        self._unindexed.append(turn)

    def take_back(self, turn: Turn, wish: OffTheRecord, so_far: SoFar) -> list[Turn]:
        """What this turn asks us to forget: the caller's last turn, the call, or every mention of a topic."""
        found = {each.id: each for each in _just_said(so_far)} if wish.refers_back else {}
        if wish.whole_call or wish.topic:
            self._load()
            ids = self._by_call.pop(turn.call_id, set()) if wish.whole_call else self._naming(wish.topic or "", turn)
            found |= {each: self._turns[each] for each in ids - self._gone}
        self._gone.update(found)
        return sorted(found.values(), key=lambda each: (each.said_at, each.position))

    def _load(self) -> None:
        for turn in self._remembered() if self._remembered else ():
            if turn.id not in self._turns:
                self.add(turn)
        self._remembered = None

    def _naming(self, topic: str, asking: HeardTurn) -> set[str]:
        for turn in self._unindexed:
            for term in terms(" ".join([turn.question or "", turn.text, *(claim.value for claim in turn.claims)])):
                self._by_term[term].add(turn.id)
        self._unindexed.clear()
        if not (mentions := sorted((self._by_term[term] for term in set(terms(topic))), key=len)):
            return set()
        ids = {each for each in set.intersection(*mentions) if self._turns[each].said_at <= asking.said_at}
        for each in mentions:
            each -= ids
        return ids


def _just_said(so_far: SoFar) -> list[Turn]:
    """The caller's last words and all since, with the question if they were a bare answer. Never across a gap, or
    asking twice would erase twice."""
    run = [turn for turn in so_far.kept if turn.position > so_far.gap_at]
    for at in reversed(range(len(run))):
        if run[at].speaker == "caller" and (is_episode(run[at]) or content_words(run[at].text) or "[" in run[at].text):
            asked = [before for before in range(at) if not run[before].tool][-1:] if question_answered(run[at]) else []
            return run[min([*asked, at]) :]
    return []
