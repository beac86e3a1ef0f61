"""The other people in a call, and whom a word for one stands for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from earmark_pipelines.language.pack import WORD, Gender, Pack, folded, packs, words_in


@dataclass(frozen=True, slots=True)
class Person:
    """With neither field, it is the speaker."""

    kin: str | None = None  # "daughter", or the kind of an animal
    name: str | None = None

    @property
    def gender(self) -> Gender:
        return _genders().get(self.kin or "", "either")


@cache
def _genders() -> dict[str, Gender]:
    return {kin: gender for pack in packs().values() for gender, table in pack.kin.items() for kin in table}


@cache
def _kin_of_word(language: str) -> dict[str, str]:
    return {word: kin for table in packs()[language].kin.values() for kin, words in table.items() for word in words}


def kin_in(text: str, pack: Pack) -> Iterator[tuple[int, int, str]]:
    """The offsets of each word for a relative, and whom it means."""
    known = _kin_of_word(pack.code)
    return ((*word.span(), known[word[0]]) for word in WORD.finditer(folded(text)) if word[0] in known)


def is_human(kin: str) -> bool:
    return _genders().get(kin, "animal") != "animal"


def pronoun_gender(mention: str, pack: Pack) -> Gender | None:
    words = [word for word in words_in(mention) if len(word) > 1]  # the "s" of "she's" is no word
    return next((gender for gender, own in pack.pronouns.items() if words and own.issuperset(words)), None)


def antecedent(gender: Gender, mentioned: Sequence[Person]) -> Person | None:
    """The last mentioned who can be meant, with their name if it has been said."""
    fitting = (person for person in reversed(mentioned) if {gender, person.gender} != {"female", "male"})
    if (person := next(fitting, None)) and not person.name:
        return next((other for other in reversed(mentioned) if other.kin == person.kin and other.name), person)
    return person
