"""How a new statement stands to what is held: which beliefs it repeats, which it displaces and which it ends."""

from earmark_pipelines.factual.held import Belief, Held, Key
from earmark_pipelines.factual.matching import sounds_alike, stems
from earmark_pipelines.factual.relations import VALUE
from earmark_pipelines.language.numbers import quantity
from earmark_pipelines.words import FUNCTION_WORDS

LONGEST_RIVAL = 3  # words: "morning appointments" is a choice of time, and "a long walk in the morning sun" is not
_FUNCTION = stems(" ".join(FUNCTION_WORDS))


def is_a_choice(key: Key) -> bool:
    """Whether a value is short enough for a rival word in it to be its point."""
    return len(key - _FUNCTION) <= LONGEST_RIVAL


def _comparable(one: Belief, other: Belief) -> bool:
    """Of one slot; or both matters of taste, where "I can't stand it" ends "I prefer it"."""
    tastes = one.relation.schema == other.relation.schema and one.relation.independent and other.relation.independent
    return one.slot == other.slot or tastes


def is_generic(new: Belief) -> bool:
    return new.claims[0].generic or new.key in map(stems, new.relation.generic)


def _is_one_state(new: Belief) -> bool:
    """Its words differ and it stays one thing, which is so or is not: a pregnancy, a death."""
    return VALUE not in (new.relation.negated_text or VALUE)


def _counted(belief: Belief) -> Key:
    """What a value such as "two kids" counts, or nothing if it is not a count."""
    things = frozenset(word for word in belief.key if quantity(word) is None)
    return things if things != belief.key else frozenset()


def repeated(new: Belief, held: Held) -> Belief | None:
    for old in held.with_key(new.subject, new.key):
        if old.slot == new.slot and old.negated == new.negated and old.claims[0].on == new.claims[0].on:
            return old
    if new.relation.many or new.negated or new.claims[0].on or new.relation.numeric:
        return None
    if _is_one_state(new):
        return next(iter(held.in_slot_of(new)), None)
    call = new.claims[0].call_id
    for old in held.in_slot_of(new):
        if call and old.claims[-1].call_id == call and old.key < new.key:  # "Jack", and then "Jack Reed"
            return old
    # With one value to a slot, a shorter form or a mishearing is likelier than a change.
    return next((old for old in held.in_slot_of(new) if new.key < old.key or sounds_alike(new.value, old.value)), None)


def displaced(new: Belief, held: Held) -> list[Belief]:
    """What cannot stay true beside a value that holds."""
    relation, claim = new.relation, new.claims[0]
    alike = held.of_relation(new.subject, relation.name) if _is_one_state(new) else held.with_key(new.subject, new.key)
    found = [old for old in alike if old.negated and _comparable(new, old)]
    rivals = [words for words in (stems(" ".join(names)) for names in relation.rivals) if words & new.key]
    if not relation.many:
        found += held.in_slot_of(new)
    elif rivals and is_a_choice(new.key):
        found += [
            old
            for words in rivals
            for old in held.with_any_word(new.subject, words - new.key)
            if _comparable(new, old) and not old.negated and is_a_choice(old.key) and not old.key & words & new.key
        ]
    elif things := _counted(new):
        recounted = (old for old in held.with_all_words(new.subject, things) if _counted(old) == things)
        found += [old for old in recounted if old.slot == new.slot and not old.critical and not old.negated]
    elif claim.switched and not relation.independent and len(only := held.in_slot_of(new)) == 1:
        found += [old for old in only if not old.critical and old.key != new.key]
    # Values given in one breath are meant together: "mornings or evenings".
    return [
        old for old in dict.fromkeys(found) if not claim.episode_id or old.claims[-1].episode_id != claim.episode_id
    ]


def ended(new: Belief, held: Held) -> list[Belief]:
    """What a denial, or a statement that something is over, speaks of."""
    named = [
        old
        for old in held.with_all_words(new.subject, new.key)
        # A critical fact must be named in full: "nuts" does not end "pine nuts".
        if not old.negated and (old.key == new.key or not old.critical)
    ]
    found = [old for old in named if _comparable(new, old) and (old.key == new.key or not new.relation.independent)]
    if not found and (is_generic(new) or _is_one_state(new)):
        only = held.in_slot_of(new)
        return only if len(only) == 1 else []
    if not found and not new.relation.many and not new.relation.numeric:
        found = [old for old in held.in_slot_of(new) if old.key < new.key or sounds_alike(new.value, old.value)]
    if found or new.relation.independent or new.negated:
        return found
    # "I left Dunmore" does not say whether that was a town, a job or a pharmacy. What is held does.
    return [old for old in named if old.key == new.key and not old.relation.independent and not old.relation.critical]
