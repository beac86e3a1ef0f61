"""The nouns and cue phrases that tell one matter from another."""

import re
from collections.abc import Iterable
from functools import cache

from earmark_pipelines.language.pack import Pack, folded, language_of, packs, words_in
from earmark_pipelines.words import content_terms


@cache
def kinds_of_nouns() -> dict[str, str]:
    """In every language, since a caller may ring back in another."""
    tables = (table for pack in packs().values() for table in (pack.matters.kinds, pack.matters.things))
    return {noun: kind for table in tables for kind, nouns in table.items() for noun in nouns}


@cache
def general_nouns() -> frozenset[str]:
    """Those for any matter of their kind: "booking", and not "table"."""
    return frozenset().union(*(nouns for pack in packs().values() for nouns in pack.matters.kinds.values()))


def nouns_in(text: str, pack: Pack) -> tuple[str, ...]:
    known = [*pack.matters.kinds.values(), *pack.matters.things.values()]
    return tuple(dict.fromkeys(word for word in words_in(text) if any(word in nouns for nouns in known)))


@cache
def phrase(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


def cues_in(text: str, pack: Pack) -> set[str]:
    plain = folded(text)
    return {cue for cue, pattern in pack.matters.cues.items() if phrase(pattern).search(plain)}


def kinds_of(nouns: Iterable[str]) -> list[str]:
    """A stored noun may since have left its pack, and then has none."""
    return [kinds_of_nouns()[noun] for noun in nouns if noun in kinds_of_nouns()]


def nouns_of(nouns: Iterable[str], *kinds: str) -> list[str]:
    return [noun for noun in nouns if kinds_of_nouns().get(noun) in kinds]


def things_in(nouns: Iterable[str]) -> list[str]:
    return [noun for noun in nouns if noun not in general_nouns()]


@cache
def repairers() -> frozenset[str]:
    return frozenset().union(*(pack.matters.repairers for pack in packs().values()))


def topic_terms(text: str) -> set[str]:
    """What it is about, less the words that any complaint or reminder has."""
    plain = folded(text)
    for pattern in language_of(text).matters.chasing.values():
        plain = phrase(pattern).sub(" ", plain)
    return content_terms(plain) - _vague_terms()


@cache
def _vague_terms() -> set[str]:
    return content_terms(" ".join(word for pack in packs().values() for word in pack.matters.vague))


def chased_in(text: str) -> set[str]:
    """The kinds of matter that it asks after without naming one. "Any news?" gives `any`."""
    plain = folded(text)
    return {
        kind for pack in packs().values() for kind, cue in pack.matters.chasing.items() if phrase(cue).search(plain)
    }
