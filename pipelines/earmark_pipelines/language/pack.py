"""The words of one language that code has to know. A file in `packs/` adds a language."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

ENGLISH = "en"
WORD = re.compile(r"[^\W_]+(?:-in-law)?")
Words = Annotated[tuple[str, ...], BeforeValidator(str.split)]
WordSet = Annotated[frozenset[str], BeforeValidator(str.split)]
Gender = Literal["female", "male", "either", "animal"]
_UNACCENTED = {code: unicodedata.normalize("NFD", chr(code))[0].lower() for code in range(0x41, 0x250)}


class Phrases(BaseModel):
    resolver: str  # one of `dates.RESOLVERS`
    patterns: list[str]


class Calendar(BaseModel):
    weekdays: Words
    weekend: str
    months: Words
    habitual: WordSet  # before a day's name, they make it no one day
    units: dict[str, Words]
    counts: dict[str, int]  # those that are not number words
    near: dict[str, int]  # in days from today
    which: dict[str, int]  # next, this or last
    phrases: list[Phrases]


class ClockWords(BaseModel):
    patterns: list[str]  # in order of precedence
    shifts: dict[str, int]  # in minutes from the hour
    noon: Words
    before_noon: WordSet
    after_noon: WordSet
    greeting: WordSet  # before a part of the day, they make it no time


class MatterWords(BaseModel):
    kinds: dict[str, WordSet]  # the nouns for any matter of a kind
    things: dict[str, WordSet]  # the nouns for one sort of it
    repairers: WordSet  # their visit belongs to the fault
    meals: WordSet  # booked for the evening, unless it is said otherwise
    cues: dict[Literal["move", "another", "either", "not_then", "bound"], str]
    chasing: dict[str, str]  # by the kind that they ask after
    vague: WordSet  # beside those, they name no other subject
    tools: dict[str, str] = {}  # by act, the names of the tools that do it


class Pack(BaseModel):
    code: str
    common: WordSet  # they tell this language from the others
    fillers: WordSet
    determiners: WordSet
    empty: WordSet
    noes: WordSet
    qualifiers: WordSet  # they narrow the noun before them
    dangling: WordSet  # a value that ends on one was cut short
    speaker: WordSet
    half: WordSet
    deeds: Words
    pronouns: dict[Gender, WordSet]
    kin: dict[Gender, dict[str, WordSet]]
    lists: dict[str, WordSet]
    glossary: dict[str, WordSet] = {}  # by the English word that they mean, so that a value is one in both
    calendar: Calendar
    clock: ClockWords
    matters: MatterWords


@cache
def packs() -> dict[str, Pack]:
    found = {path.name.removesuffix(".toml"): path for path in (files(__package__) / "packs").iterdir()}
    return {code: Pack(code=code, **tomllib.loads(found[code].read_text("utf-8"))) for code in sorted(found)}


def folded(text: str) -> str:
    """In lower case and without accents, and as long as it was, so that offsets hold."""
    return text.translate(_UNACCENTED)


def words_in(text: str) -> list[str]:
    return WORD.findall(folded(text))


def language_of(text: str, usual: str = ENGLISH) -> Pack:
    """The language whose common words it has most of. `usual` settles a tie."""
    words = words_in(text)

    def evidence(pack: Pack) -> tuple[int, bool, bool]:
        return sum(word in pack.common for word in words), pack.code == usual, pack.code == ENGLISH

    return max(packs().values(), key=evidence)
