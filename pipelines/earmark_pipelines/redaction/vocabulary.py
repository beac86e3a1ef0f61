"""The words of every covered language, merged, because callers mix languages within a sentence."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from earmark_pipelines.redaction.lines import LANGUAGES


def fold(text: str) -> str:
    """Lower case without accents, character for character, so that offsets hold for the original."""
    return text.lower() if text.isascii() else "".join(map(_fold_character, text))


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "Pd":
        return "-"
    if category in ("Cf", "Zs"):
        return " "
    if character in "\u2018\u2019\u02bc":
        return "'"
    return unicodedata.normalize("NFKD", character)[0].lower()[0]


def any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})(?![a-z])")


class Vocabulary:
    """Each attribute is explained beside its entry in `words/en.toml`."""

    def __init__(self, languages: list[dict[str, Any]]) -> None:
        def words(name: str) -> frozenset[str]:
            return frozenset(word for language in languages for word in language["words"][name].split())

        def table(name: str) -> dict[str, Any]:
            return {word: value for language in languages for word, value in language[name].items()}

        def phrases(name: str) -> re.Pattern[str]:
            return any_of(pattern for language in languages for pattern in language["phrases"][name])

        self.numbers: dict[str, int] = table("numbers")
        self.repeats: dict[str, int] = table("repeats")
        self.plurals: dict[str, int] = table("plurals")
        self.misheard: dict[str, int] = table("misheard")
        self.ordinals: dict[str, int] = table("ordinals")
        self.symbols: dict[str, str] = table("symbols")
        self.doubtful_numbers = words("doubtful_numbers")
        self.number_joiners = words("number_joiners")
        self.fillers = words("fillers")
        self.separators = words("separators")
        self.units = words("units")
        self.labels = words("labels")
        self.portions = words("portions")
        self.approximations = words("approximations")
        self.months = words("months")
        self.births = words("births")
        self.millions = words("millions")
        self.date_joiners = words("date_joiners")
        self.deadlines = words("deadlines")
        self.alphabet = words("alphabet")
        self.doubtful_letters = words("doubtful_letters")
        self.glue = words("glue") | self.fillers | self.separators
        self.clause_starts = words("clause_starts")
        self.relatives = words("relatives")
        self.common = words("common") | self.glue | self.clause_starts
        self.password_states = words("password_states")
        self.before_a_password = words("hedges") | self.glue
        self.changes = words("changes")
        self.attempts = words("attempts")
        self.stand_ins = words("stand_ins")
        self.alternatives = words("alternatives")
        self.additions = words("additions") | self.alternatives | self.fillers
        self.at_signs = words("at_signs")
        self.mail_providers = words("mail_providers")
        self.domain_endings = words("domain_endings")
        self.streets_after = words("streets_after")
        self.doubtful_streets = words("doubtful_streets")
        self.buildings = words("buildings")
        self.streets_before = words("streets_before")
        self.name_joiners = words("name_joiners")
        self.dwellings = words("dwellings")
        self.compass = words("compass")
        self.request = phrases("request")
        self.amount = phrases("amount")
        self.question = phrases("question")
        self.security_question = phrases("security_question")
        self.repetition = phrases("repetition")
        self.introduction = phrases("introduction")
        self.link = phrases("link")
        self.link_back = phrases("link_back")

        cues = [
            (topic, strength == "cues", pattern)
            for strength in ("cues", "hints")
            for language in languages
            for topic, patterns in language[strength].items()
            for pattern in patterns
        ]
        self.any_cue = any_of(pattern for _, strong, pattern in cues if strong)
        self.any_hint = any_of(pattern for _, strong, pattern in cues if not strong)
        self.cues = [(topic, strong, any_of([pattern])) for topic, strong, pattern in cues]


@cache
def vocabulary() -> Vocabulary:
    folder = files(__package__) / "words"
    return Vocabulary([tomllib.loads((folder / f"{code}.toml").read_text("utf-8")) for code in LANGUAGES])
