"""A caller's beliefs, linked by entity, relation and source, so that a query can be routed to them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime

from earmark_pipelines.claims import CALLER, Claim
from earmark_pipelines.factual import Beliefs, Fact, Promise, sound_key, sounds_alike
from earmark_pipelines.factual.matching import stems
from earmark_pipelines.factual.relations import DEATH, Relations, relation_named
from earmark_pipelines.factual.restating import restates
from earmark_pipelines.language.pack import language_of
from earmark_pipelines.language.people import kin_in
from earmark_pipelines.records import Turn, UnderstoodTurn
from earmark_pipelines.words import content_terms

Belief = Fact | Promise
LATEST_PER_WORD = 32
MOST_NAMES = 8
SOUNDED_RELATIONS = ("name", "surname", "nickname", "doctor", "dentist", "pet", "family")


class Graph:
    def __init__(self, beliefs: Beliefs, claims: Sequence[Claim], relations: Relations) -> None:
        self.beliefs, self.claims, self._relations = beliefs, claims, relations
        self.current = current = [fact for fact in beliefs.facts if fact.status != "historical"]
        # The caller's own come first, should they not all fit.
        self.critical = sorted((fact for fact in current if fact.critical), key=lambda fact: fact.subject != CALLER)
        names = (fact.value for fact in current if fact.relation in (*SOUNDED_RELATIONS, "pharmacy"))
        self.names = list(dict.fromkeys(name for name in names if name.istitle() and len(name) <= 40))[-MOST_NAMES:]
        self._news = [fact for fact in current if fact.news_until and not fact.negated]
        self.open_promises = [promise for promise in beliefs.promises if promise.status == "open"]
        self.disputes = {fact_id: dispute for dispute in beliefs.disputes for fact_id in dispute.fact_ids}
        self.facts = {fact.id: fact for fact in beliefs.facts}
        self._of_claim = {claim_id: fact for fact in beliefs.facts for claim_id in fact.claim_ids}
        self._of_slot: defaultdict[tuple[str, str, str | None], list[Fact]] = defaultdict(list)
        self._of_subject: defaultdict[str, list[Fact]] = defaultdict(list)
        self._terms_of = {subject: content_terms(subject) for subject in {fact.subject for fact in beliefs.facts}}
        self._of_word: defaultdict[str, list[Belief]] = defaultdict(list)
        self._of_sound: defaultdict[str, set[str]] = defaultdict(set)
        self._ended_with: defaultdict[str, list[Fact]] = defaultdict(list)  # by each stem of their values
        for fact in beliefs.facts:
            self._link(fact)
        for promise in self.open_promises:
            for word in content_terms(promise.text):
                self._of_word[word].append(promise)

    def expired_by(self, moment: datetime | None) -> int:
        return bisect_right(self.beliefs.expiries, moment) if moment else 0

    def news(self, now: datetime | None) -> list[Fact]:
        """What any call should be handled in the light of, for a while."""
        return [fact for fact in self._news if now and fact.news_until and now < fact.news_until]

    def deaths_in(self, facts: Iterable[Fact]) -> list[Fact]:
        subjects = dict.fromkeys(fact.subject for fact in facts)
        deaths = (death for subject in subjects for death in self._of_slot.get((subject, DEATH, None), ()))
        return [death for death in deaths if death.status != "historical" and not death.negated]

    def dose_of(self, medicine: Fact) -> Fact | None:
        doses = self._of_slot.get((medicine.subject, "dose", medicine.value.lower()), ())
        return next((dose for dose in doses if dose.status == "active" and not dose.negated), None)

    def subjects_named(self, words: set[str]) -> set[str]:
        """By their kin word or their name. A question about Maria does not mean "Maria's dog"."""
        subjects = {subject for subject, own in self._terms_of.items() if subject != CALLER and own and own <= words}
        facts = (belief for word in words for belief in self._of_word.get(word, ()) if isinstance(belief, Fact))
        return subjects | {f.subject for f in facts if f.relation == "name" and content_terms(f.value) & words}

    def facts_of(self, turn: UnderstoodTurn) -> list[Fact]:
        return list(dict.fromkeys(self._of_claim[claim.id] for claim in turn.claims if claim.id in self._of_claim))

    def outdated_in(self, turn: Turn) -> list[Fact]:
        """What the turn says is so, and no longer is, or may not be."""
        asserted = (self._of_claim.get(claim.id) for claim in turn.claims if claim.state in ("holds", "denied"))
        read = [fact for fact in asserted if fact and (fact.status == "historical" or fact.revived)]
        return [*read, *self._restated_in(turn)]

    def successors(self, fact: Fact) -> list[Fact]:
        """What holds in a historical fact's place."""
        current = (other for other in self._of_slot[_slot(fact)] if other.status != "historical")
        return [other for other in current if fact.valid_to is None or other.last_said_at >= fact.valid_to][-2:]

    def predecessors(self, fact: Fact) -> list[Fact]:
        return [other for other in self._of_slot[_slot(fact)] if other.status == "historical" and not other.struck][-2:]

    def words_of(self, text: str) -> set[str]:
        """Its terms, and those of any remembered name that it may be a mishearing of."""
        written = re.findall(r"[^\W\d]{4,}", text)
        heard = [word for word in written if word.istitle() or text.islower()]
        names = (name for word in heard for name in self._of_sound.get(sound_key(word), ()) if sounds_alike(name, word))
        kin = (kin for _, _, kin in kin_in(text, language_of(text)))  # "mum" and "mamá" are "mother"
        return content_terms(" ".join([text, *names, *kin]))

    def route(self, words: set[str], speakers: Collection[str]) -> Iterator[tuple[Belief, bool]]:
        """The beliefs that share a word with the query, and whether it names their entity outright.

        `speakers` are the names of those on the caller's side: to name one of them is not to ask about all they said.
        """
        spoken_by = content_terms(" ".join(speakers))
        touched = dict.fromkeys(
            b for word in sorted(words - spoken_by) for b in self._of_word.get(word, [])[-LATEST_PER_WORD:]
        )
        facts = [belief for belief in touched if isinstance(belief, Fact)]
        named = {fact for fact in facts if (value := content_terms(fact.value)) and value <= words - spoken_by}
        subjects = self.subjects_named(words)
        others = spoken_by - words if words & spoken_by else set()  # to ask about one is not to ask about another
        for belief in touched:
            if isinstance(belief, Fact) and others & self._terms_of[belief.subject]:
                continue
            if isinstance(belief, Promise):
                # Search can't find the agent's promises, since the agent's turns are no episodes.
                yield belief, belief.by == "agent"
            elif belief in named or belief.subject in (subjects or {CALLER}):
                yield belief, belief in named and belief.value.istitle()
        for subject in sorted(subjects - {CALLER}):
            if subject.casefold() not in speakers:
                yield from ((fact, True) for fact in self._of_subject[subject][-LATEST_PER_WORD:])

    def _restated_in(self, turn: UnderstoodTurn) -> Iterator[Fact]:
        """Facts that ended after the turn had said them again, in words from which no claim was read."""
        if not self._ended_with:
            return
        read = {claim.relation for claim in turn.claims}
        ended = (self._ended_with.get(stem, [])[-LATEST_PER_WORD:] for stem in sorted(stems(turn.text)))
        for fact in dict.fromkeys(fact for facts in ended for fact in facts):
            if fact.relation in read or not (fact.valid_to and turn.said_at < fact.valid_to):
                continue
            held = (other for other in self._of_slot[_slot(fact)] if other.status != "historical")
            holds_again = any((stems(f.value), f.negated) == (stems(fact.value), fact.negated) for f in held)
            if not holds_again and restates(turn.text, fact, relation_named(fact.relation, self._relations)):
                yield fact

    def _link(self, fact: Fact) -> None:
        for stem in stems(fact.value) if fact.status == "historical" else ():
            self._ended_with[stem].append(fact)
        self._of_slot[_slot(fact)].append(fact)
        self._of_subject[fact.subject].append(fact)
        for word in content_terms(f"{fact.text} {fact.relation} {fact.schema}") - self._terms_of[fact.subject]:
            self._of_word[word].append(fact)
        names = [fact.subject] * (fact.subject != CALLER) + fact.value.split() * (fact.relation in SOUNDED_RELATIONS)
        for name in names:
            self._of_sound[sound_key(name)].add(name)


def _slot(fact: Fact) -> tuple[str, str, str | None]:
    return fact.subject, fact.relation, fact.aspect
