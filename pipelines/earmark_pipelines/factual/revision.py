"""Each claim adds a fact, repeats one, replaces one, ends one or puts one in dispute."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime

from earmark_pipelines.claims import Claim
from earmark_pipelines.factual import conflicts
from earmark_pipelines.factual.acquaintances import Acquaintances
from earmark_pipelines.factual.held import Belief, Held, Key
from earmark_pipelines.factual.matching import stems
from earmark_pipelines.factual.relations import ASPECT, CORRECTION, DEATH, Relations, relation_named
from earmark_pipelines.language.people import is_human

SURE_ENOUGH_TO_END_CRITICAL = 0.7
TIME_PASSED = "Its time passed"
CONFIRMED = "Confirmed"
OUTLIVE_A_DEATH = ("name", "surname", DEATH)
TIES = ("pet", "household", "family")
SPOUSES = ("husband", "wife", "partner")


class Revision:
    """Give it fact claims in spoken order."""

    def __init__(self, relations: Relations, people: Acquaintances) -> None:
        self.all: list[Belief] = []
        self._relations = relations
        self._held = Held()
        self._history: dict[tuple[object, ...], Belief] = {}
        self._records: dict[str, tuple[Claim, Belief | None]] = {}
        self._people = people
        self._ended_in_turn: dict[tuple[str | None, str], Belief] = {}
        self._enders: defaultdict[Key, list[str]] = defaultdict(list)
        for relation in relations.values():
            for words in relation.ended_by:
                self._enders[stems(words)].append(relation.name)

    def apply(self, claim: Claim) -> None:
        self.expire(claim.said_at)
        if claim.amends:
            self._amend(claim)
        elif claim.record_id:
            self._import(claim, claim.record_id)
        elif claim.relation == CORRECTION and CORRECTION not in self._relations:
            self._correct(claim)
        elif claim.relation == "pet" and (kin := self._people.kin_called(claim.value)):
            if claim.state == "past" and not is_human(kin):  # a person is never a pet
                self._end(self._candidate(replace(claim, value=kin)))
        elif claim.state == "holds":
            self._affirm(self._candidate(claim))
        else:
            self._end(self._candidate(claim))

    def expire(self, now: datetime) -> None:
        for belief in self._held.passing():
            if belief.expires_at and belief.expires_at <= now:
                self._close(belief, replace(belief.claims[-1], said_at=belief.expires_at), TIME_PASSED)

    def _candidate(self, claim: Claim) -> Belief:
        subject, relation, aspect = (
            self._people.subject_of(claim),
            relation_named(claim.relation, self._relations),
            claim.aspect,
        )
        if claim.state == "holds" and (old := self._ended_in_turn.get((claim.episode_id, claim.relation))):
            # In "I went from A to B", B is the same kind of thing that A was.
            relation, aspect = (old.relation, old.aspect) if old.relation is not relation else (relation, aspect)
        elif relation.stands_for and claim.state == "holds":
            held = [old for name in relation.stands_for for old in self._held.of_relation(subject, name)]
            if len(held) > 1:
                held = next(filter(None, (self._held.of_relation(subject, name) for name in claim.maybe)), [])
            if len(held) == 1:
                relation, aspect = held[0].relation, held[0].aspect
        elif not aspect and ASPECT in relation.text:
            aspects = {old.aspect for old in self._held.of_relation(subject, relation.name)}
            aspect = aspects.pop() if len(aspects) == 1 else None
        return Belief(subject, relation, aspect, [claim])

    def _correct(self, claim: Claim) -> None:
        """It says nothing unless the wrong value is held, and only once."""
        held = [
            old
            for old in self._held.with_key(self._people.subject_of(claim), stems(claim.aspect or ""))
            if not old.negated
        ]
        if len(held) == 1:
            old = held[0]
            new = self._affirm(Belief(old.subject, old.relation, old.aspect, [claim]))
            if new is not old and not old.ended_at:
                self._overrule(old, new, claim, "Corrected")

    def _affirm(self, new: Belief) -> Belief:
        claim = new.claims[0]
        same = conflicts.repeated(new, self._held)
        named_the_old = (claim.episode_id, claim.relation) in self._ended_in_turn
        others = [] if named_the_old and new.relation.many else conflicts.displaced(new, self._held)
        belief = self._keep(new, same)
        if same and claim.hedged:
            return belief
        if same and (same.contenders or same.questioned):
            same.questioned, same.reason = False, CONFIRMED
        for old in dict.fromkeys([*others, *belief.contenders]):
            if old is not belief:
                self._overrule(
                    old, belief, claim, f"Replaced by {belief.value}" if old.key != belief.key else "Reversed"
                )
        for relation in self._enders.get(new.key, ()):
            for old in self._held.of_relation(new.subject, relation):
                if old is not belief and not old.negated:
                    self._overrule(old, belief, claim, f"Ended: {belief.value}")
        if new.relation.name == DEATH:
            self._mourn(belief.subject, claim)
        return belief

    def _mourn(self, subject: str, claim: Claim) -> None:
        """What was so of the dead is over, and so are the speaker's ties to them."""
        speaker, kin = self._people.tie_of(subject)
        ended = [old for old in self._held.about(subject) if old.relation.name not in OUTLIVE_A_DEATH]
        ended += [old for old in self._held.with_key(speaker, stems(kin)) if old.relation.name in TIES]
        ended += self._held.with_key(speaker, stems("married")) if kin in SPOUSES else []
        for old in ended:
            if not old.negated:
                self._overrule(old, None, claim, "Died")

    def _end(self, new: Belief) -> Belief | None:
        claim = new.claims[0]
        targets = conflicts.ended(new, self._held)
        if claim.quote:  # it may have meant the opposite
            for old in targets:
                self._overrule(old, None, claim, "")
            return None if targets else self._affirm(replace(new, claims=[replace(claim, state="holds")]))
        denial = self._keep(new, conflicts.repeated(new, self._held)) if new.negated else None
        reason = {"denied": "Denied", "past": "Said to be over"}.get(claim.state, "Corrected")
        for old in targets:
            self._overrule(old, denial, claim, reason)
            if old.ended_at:
                old.struck = claim.state == "retracted"
                self._ended_in_turn[claim.episode_id, claim.relation] = old
        vague = new.relation.stands_for or conflicts.is_generic(new)
        if claim.state == "past" and not targets and not vague:
            earlier = self._history.setdefault((new.slot, new.key), new)
            if earlier is new:
                new.ended_at, new.reason = claim.said_at, "Told as past"
                self.all.append(new)
            else:
                earlier.claims.append(claim)
        return denial

    def _keep(self, new: Belief, same: Belief | None) -> Belief:
        if same:
            self._held.remove(same)
            same.repeat(new)
            self._held.add(same)
            return same
        self.all.append(new)
        self._held.add(new)
        return new

    def _overrule(self, old: Belief, new: Belief | None, claim: Claim, reason: str) -> None:
        """Close the old belief if this claim may, and dispute it if not."""
        on_record = old.critical and old.records and not claim.record_id
        doubtful = claim.hedged or (old.critical and not _is_clear(claim, old))
        if not on_record and not doubtful:
            self._close(old, claim, reason)
            return
        old.reason = "The caller contradicts the record" if on_record else "Contradicted, but not firmly"
        if new is None:
            old.questioned = True
        elif new not in old.contenders:
            new.reason = old.reason
            old.contenders.append(new)
            new.contenders.append(old)

    def _close(self, belief: Belief, claim: Claim, reason: str) -> None:
        if belief.ended_at:
            return
        belief.ended_at, belief.reason = claim.said_at, reason
        self._held.remove(belief)
        if not belief.negated:
            self._history[belief.slot, belief.key] = belief
            for dependent in self._held.with_aspect(belief.subject, belief.key):  # a medicine's dose
                if dependent.relation.schema == belief.relation.schema:
                    self._overrule(dependent, None, claim, reason)
        for contender in belief.contenders:
            contender.contenders.remove(belief)
            if not contender.contenders and contender.reason != CONFIRMED:
                contender.reason = "What disputed it has ended"
        belief.contenders = []

    def _amend(self, ruling: Claim) -> None:
        """An operator's word is final, and outlives the claims that it was about."""
        confirms, held = ruling.state in ("holds", "denied"), [each for each in self.all if not each.ended_at]
        belief = next((each for each in held if any(said.id == ruling.amends for said in each.claims)), None)
        wrong = [each for each in held if any(said.id in ruling.ends for said in each.claims)]
        if belief:
            wrong += belief.contenders if confirms else [belief]
        for old in wrong:
            old.struck = True
            self._close(old, ruling, "An operator chose the other side" if confirms else "Corrected by an operator")
        if confirms and belief:
            belief.claims.append(ruling)
        elif confirms and ruling.value:
            new = Belief(ruling.subject, relation_named(ruling.relation, self._relations), ruling.aspect, [ruling])
            belief = self._end(new) if new.negated else self._affirm(new)
        if confirms and belief:
            belief.questioned, belief.reason = False, "Confirmed by an operator"

    def _import(self, claim: Claim, record_id: str) -> None:
        last, belief = self._records.get(record_id, (None, None))
        if last and _content(last) == _content(claim):
            return  # a nightly re-import must not undo what the caller has said since
        if belief:
            belief.records.pop(record_id, None)
            spoken = any(not earlier.record_id for earlier in belief.claims)
            if not belief.records and not spoken:
                self._close(belief, claim, "Record retracted" if claim.state == "retracted" else "Record updated")
        current = None
        if claim.state != "retracted":
            new = self._candidate(claim)
            current = self._affirm(new) if claim.state == "holds" else self._end(new)
        if current:
            current.records[record_id] = None
        self._ended_in_turn.clear()  # records belong to no turn
        self._records[record_id] = claim, current


def _content(claim: Claim) -> tuple[object, ...]:
    return claim.subject, claim.relation, claim.aspect, claim.value, claim.state


def _is_clear(claim: Claim, critical: Belief) -> bool:
    """Whether it is a clear statement about that same thing. "I'm over it" does not say which allergy."""
    unnamed = claim.generic and critical.relation.many
    # A slip takes back what was said in this call, and not what another call had established.
    slip = claim.state == "retracted" and claim.switched and critical.claims[0].call_id != claim.call_id
    return claim.confidence >= SURE_ENOUGH_TO_END_CRITICAL and not unnamed and not slip
