"""Forgetting one fact: the claims that go with it, and the cut in each turn that gives it away."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from earmark_pipelines.claims import Claim
from earmark_pipelines.factual import Fact, Relation
from earmark_pipelines.factual.acquaintances import Acquaintances
from earmark_pipelines.factual.matching import stems
from earmark_pipelines.factual.relations import relation_named
from earmark_pipelines.forgetting.cuts import GOES, STAYS, Cut, wordings
from earmark_pipelines.forgetting.traces import Passage, Trace, key_of
from earmark_pipelines.language.analysis import CONTEXT_TURNS
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn
from earmark_pipelines.words import sentences

REPLY_TURNS = 2  # within so many of a statement, the agent is taken to be repeating it


class Excision:
    def __init__(self, memory: WorkingSet, fact: Fact) -> None:
        self._memory, self._fact = memory, fact
        relation, facts = relation_named(fact.relation, memory.relations), memory.graph().beliefs.facts
        same = {claim for other in facts if _restates(other, fact, relation) for claim in other.claim_ids}
        values = {claim.value for claim in memory.claims if claim.id in same and claim.value and not claim.generic}
        self.claim_ids = same | set(self._bound_up([other for other in facts if other.id not in same], values))
        details = [claim.value for claim in memory.claims if claim.id in self.claim_ids and claim.id not in same]
        self.trace = Trace(fact.subject, relation, values or [fact.value], self._proper_names(same), details)

    def cuts(self) -> Iterator[Cut]:
        for call in self._memory.transcripts.of_call.values():
            turns = sorted(call, key=lambda turn: turn.position)
            on_topic = self._on_topic(turns)
            for at, turn in enumerate(turns):
                if cut := self._cut(turn, turns[at + 1 : at + 1 + CONTEXT_TURNS], at in on_topic, at - 1 in on_topic):
                    yield cut

    def _proper_names(self, claim_ids: Collection[str]) -> set[str]:
        """A capital shows nothing at the start of a sentence, nor on a medicine."""
        return {
            claim.value
            for claim in self._memory.claims
            if claim.id in claim_ids and self._fact.schema != "health" and not claim.value.islower()
            if not (turn := self._memory.turns.get(claim.episode_id or ""))
            or not any(sentence.startswith(claim.value) for sentence in sentences(turn.text))
        }

    def _bound_up(self, others: Sequence[Fact], values: Collection[str]) -> Iterator[str]:
        """The claims that ended it, and those that are of it, as a dose is of a medicine."""
        fact, people, keys = self._fact, Acquaintances(self._memory.claims), set(map(key_of, values))
        stated = {claim for other in others for claim in other.claim_ids}
        # What ended another fact must stay, or that one would hold again.
        over = {(other.relation, key_of(other.value)) for other in others if other.subject == fact.subject}
        for claim in self._memory.claims:
            if claim.kind != "fact" or not claim.value or fact.negated or people.subject_of(claim) != fact.subject:
                continue
            key = key_of(claim.value)
            ended_it = claim.id not in stated and (claim.relation, key) not in over and any(key <= k for k in keys)
            is_of_it = claim.aspect and key_of(claim.aspect) in keys
            if ended_it or (is_of_it and (claim.relation != "dose" or fact.relation == "medication")):
                yield claim.id

    def _on_topic(self, call: Sequence[Turn]) -> set[int]:
        found: set[int] = set()
        for at, turn in enumerate(call):
            for claim in turn.claims:
                if claim.id in self.claim_ids:
                    replies = range(at + 1, min(len(call), at + 1 + REPLY_TURNS))
                    found.update([at], (reply for reply in replies if call[reply].speaker == "agent"))
                    if not Passage(turn.text).locate(claim.value):  # it is a "yes" to something said before
                        found.update(range(max(0, at - CONTEXT_TURNS), at))
        return found

    def _cut(self, turn: Turn, following: Sequence[Turn], on_topic: bool, asked_on_topic: bool) -> Cut | None:
        kept = [claim for claim in turn.claims if claim.id not in self.claim_ids]
        masks = {}
        for place, text in wordings(turn).items():
            passage = Passage(text)
            going = self.trace.mentions(passage, on_topic=asked_on_topic if place == "question" else on_topic)
            if going and place in ("text", "question"):
                own = turn.claims if place == "text" else ()
                going = self._sparing(passage, going, own, following if place == "text" else [turn])
            if going:
                masks[place] = "".join(GOES if at in going else STAYS for at in range(len(passage.words)))
        unnames = [claim.id for claim in kept if self._is_the_name(claim.called or claim.subject)]
        people = (*turn.reading.people, turn.reading.about) if turn.reading else ()
        if masks or unnames or len(kept) < len(turn.claims) or any(self._is_the_name(p.name) for p in people if p):
            return Cut(id=turn.id, masks=masks, keeps=[claim.id for claim in kept], unnames=unnames)
        return None

    def _sparing(self, passage: Passage, mentions: set[int], own: Sequence[Claim], answers: Sequence[Turn]) -> set[int]:
        """The words that go, less those from which another fact was read: "my sister lives in Bath"."""
        borrowed = [c for turn in answers for c in turn.claims if not Passage(turn.text).locate(c.value)]
        stating: set[int] = set()
        spared: set[int] = set()
        needed: set[int] = set()
        start = 0
        for claim in chain(own, borrowed):
            places = passage.locate(claim.value, start)
            start = places[-1] + 1 if places else start
            if claim.id in self.claim_ids:
                stating.update(places)
                continue
            needed.update(range(len(passage.words)) if places and claim.relation == self._fact.relation else places)
            spared.update(places if claim.kind == "fact" else ())
        return self.trace.with_clauses(passage, mentions - (spared - stating), needed)

    def _is_the_name(self, name: str | None) -> bool:
        return self._fact.relation in ("name", "pet", "family") and bool(
            name and not name.rpartition(" ")[2].islower() and self.trace.named_in(name)
        )


def _restates(other: Fact, fact: Fact, relation: Relation) -> bool:
    """Whether it is the same thing, perhaps from another time or in other words. "Nuts" are not "pine nuts"."""
    if any(getattr(other, name) != getattr(fact, name) for name in ("subject", "relation", "aspect", "negated")):
        return False
    one, two = key_of(fact.value), key_of(other.value)
    if one == two or fact.critical or other.critical or not relation.free_text:
        return one == two
    return one < two or two < one or any(one & two & stems(" ".join(names)) for names in relation.rivals)
