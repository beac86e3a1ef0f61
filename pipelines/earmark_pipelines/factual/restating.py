"""Other wordings of a fact, which must not outlive it: as another fact, or as a turn from which none was read."""

import re
from collections.abc import Iterator

from earmark_pipelines.claims import CALLER
from earmark_pipelines.factual.conflicts import is_a_choice
from earmark_pipelines.factual.held import Key
from earmark_pipelines.factual.matching import stems
from earmark_pipelines.factual.relations import ASPECT, VALUE, Relation
from earmark_pipelines.factual.views import Fact
from earmark_pipelines.language.pack import language_of
from earmark_pipelines.language.people import kin_in
from earmark_pipelines.words import FUNCTION_WORDS, content_words, sentences

_CLAUSE_END = re.compile(r"[,;:]|\b(?:and|but|because|so|y|pero|porque)\b", re.IGNORECASE)
_DENIES = re.compile(r"n['\u2019]t\b|\b(?:not|no|never|nunca)\b", re.IGNORECASE)
_FUNCTION = stems(" ".join(FUNCTION_WORDS))
_STILL = stems("still always usually remember said told todavia siempre sigo")


def same_choice(one: Fact, other: Fact, relation: Relation) -> bool:
    """As "morning appointments" and "to be seen in the morning" are."""
    slots = {(each.subject, each.relation, each.aspect, each.negated) for each in (one, other)}
    choice = _choice_in(one, relation)
    return len(slots) == 1 and not one.critical and bool(choice) and choice == _choice_in(other, relation)


def restates(text: str, fact: Fact, relation: Relation) -> bool:
    """Whether a clause says it of the same person: its value, with the relation's own words or with no others."""
    value = stems(fact.value) - _FUNCTION
    choice, whose = _choice_in(fact, relation), frozenset[str]() if fact.subject == CALLER else stems(fact.subject)
    templates = " ".join([relation.text, *relation.examples]).replace(VALUE, "").replace(ASPECT, "")
    cues = stems(templates) - _FUNCTION - value
    for clause in _statements(text):
        said = stems(clause)
        kin = stems(" ".join(kin for _, _, kin in kin_in(clause, language_of(clause))))
        if bool(_DENIES.search(clause)) != fact.negated or not (whose & (said | kin) if whose else kin <= value):
            continue
        bare = stems(" ".join(content_words(clause))) <= value | whose | kin | _STILL
        if (value and value <= said and (bare or said & cues)) or (choice and choice <= said and said & cues):
            return True
    return False


def _choice_in(fact: Fact, relation: Relation) -> Key:
    """Its words that have rivals, as "morning" has in "afternoon"."""
    key = stems(fact.value)
    rivals = stems(" ".join(name for names in relation.rivals for name in names))
    return key & rivals if is_a_choice(key) else frozenset()


def _statements(text: str) -> Iterator[str]:
    for sentence in sentences(text):
        if not sentence.endswith("?"):
            yield from _CLAUSE_END.split(sentence)
