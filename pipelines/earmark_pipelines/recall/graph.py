"""A caller's beliefs, linked by entity, relation and source, so that a query can be routed to them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from earmark_pipelines.claims import CALLER
from earmark_pipelines.factual import Beliefs, Fact, Promise, sound_key, sounds_alike
from earmark_pipelines.factual.relations import DEATH
from earmark_pipelines.language.pack import language_of
from earmark_pipelines.language.people import kin_in
from earmark_pipelines.records import Turn
from earmark_pipelines.words import content_terms

Belief = Fact | Promise
LATEST_PER_WORD = 32
MOST_NAMES = 8
SOUNDED_RELATIONS = ("name", "surname", "nickname", "doctor", "dentist", "pet", "family")


class Graph:
    def __init__(self, beliefs: Beliefs) -> None:
        self.beliefs = beliefs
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

    def facts_of(self, turn: Turn) -> list[Fact]:
        return list(dict.fromkeys(self._of_claim[claim.id] for claim in turn.claims if claim.id in self._of_claim))

    def outdated_in(self, turn: Turn) -> list[Fact]:
        """What the turn says is so, and no longer is, or may not be."""
        asserted = (self._of_claim.get(claim.id) for claim in turn.claims if claim.state in ("holds", "denied"))
        return [fact for fact in asserted if fact and (fact.status == "historical" or fact.revived)]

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
        for belief in touched:
            if isinstance(belief, Promise):
                # Search can't find the agent's promises, since the agent's turns are no episodes.
                yield belief, belief.by == "agent"
            elif belief in named or belief.subject in (subjects or {CALLER}):
                yield belief, belief in named and belief.value.istitle()
        for subject in sorted(subjects - {CALLER}):
            if subject.casefold() not in speakers:
                yield from ((fact, True) for fact in self._of_subject[subject][-LATEST_PER_WORD:])

    def _link(self, fact: Fact) -> None:
        self._of_slot[_slot(fact)].append(fact)
        self._of_subject[fact.subject].append(fact)
        for word in content_terms(f"{fact.text} {fact.relation} {fact.schema}") - self._terms_of[fact.subject]:
            self._of_word[word].append(fact)
        names = [fact.subject] * (fact.subject != CALLER) + fact.value.split() * (fact.relation in SOUNDED_RELATIONS)
        for name in names:
            self._of_sound[sound_key(name)].add(name)


def _slot(fact: Fact) -> tuple[str, str, str | None]:
    return fact.subject, fact.relation, fact.aspect
