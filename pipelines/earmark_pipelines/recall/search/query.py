"""What is being asked, and the weights that suit it."""

import calendar
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import Literal

from earmark_pipelines.ports import Lexicon, Vector
from earmark_pipelines.recall.search.channels import USUAL, Weights
from earmark_pipelines.records import Mood, View
from earmark_pipelines.words import content_terms, plain_words, terms

Mode = Literal["auto", "hybrid", "semantic", "temporal", "priority"]
LONGEST_QUERY_WORDS = 80
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_name) if name}
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:{_DAY} (?:of )?)?(?!may (?:i|we|be|have|not)\b)(?<!\bi )(?<!\bwe )(?<!\bit )(?<!\byou )"
    rf"({'|'.join(_MONTHS)})\b(?: (?:the )?{_DAY}\b)?(?:,? ?(\d{{4}})\b)?",
    re.ASCII,
)
_LATELY = re.compile(r"\b(?:last (?:time|call)|latest|yesterday|the other day|just (?:said|told))\b", re.IGNORECASE)
_ONLY_FRAMES = frozenset(terms("kind type sort mention say said tell told remember remind likely according"))
_ASKS_WHEN = re.compile(
    r"\b(?:when (?:did|was|were|is|are|do|does|will|has|have)|how long|(?:what|which) (?:year|month|day|date))\b",
    re.IGNORECASE,
)
_ASKS_ADVICE = re.compile(
    r"\b(?:recommend(?:ations?)?|suggest(?:ions?)?|advi[cs]e|ideas?|tips|options|best|must-\w+|looking (?:for|to)"
    r"|(?:should|could) (?:i|we)|(?:i|we) (?:should|could)|how (?:can|do) (?:i|we)|what (?:can|do) (?:i|we)"
    r"|(?:are|me|some|any|a) (?:some|good|great)|(?:find|get|book) (?:me|us)|help (?:me|us) \w+|planning"
    r"|(?:can|could) you (?:provide|explain|describe|teach|plan|find)|recom(?:ie|e)nd[ae]\w*|sugi?er\w+)\b",
    re.IGNORECASE,
)
_VIEW_CUES: dict[View, re.Pattern[str]] = {
    "context": re.compile(
        r"\b(?:(?:i|we) (?:\w+ )?(?:say|said|saying|tell|talk|discuss|ask|mention|bring up)\w*|came up|happened)\b"
        r".{0,40}?\b(?P<side>before|after|when|while) (?=(?:i|we|you|the|my|that)\b)",
        re.IGNORECASE,
    ),
    "process": re.compile(
        r"\b(?:steps|procedure|walk me through|in (?:what|which) order|what did (?:we|you) do"
        r"|how (?:did|do) (?:i|we|you) (?:\w+ )?(?:fix|solve|sort|reset|set|get|do))\b",
        re.IGNORECASE,
    ),
    "emotion": re.compile(
        r"\b(?:how (?:did|was|have) i (?:\w+ )?(?:feel|felt|sound|seem|react)\w*|my mood"
        r"|(?:was i|did i (?:get|sound|seem)|made me)(?: \w+)?"
        r" (?:upset|angry|annoyed|frustrated|worried|nervous|anxious|scared|happy|sad|unsure|hesitant))\b",
        re.IGNORECASE,
    ),
}


@dataclass(frozen=True, slots=True)
class Recipe:
    """The weight of each signal. A score that is 1 higher about doubles the odds that a turn is the one wanted."""

    meaning: float = 0.75  # in standard deviations of the caller's own scores
    words: float = 1.05  # the query's words or ones like them, by their rarity
    nearby_words: float = 0.8  # those that only its neighbours have
    question_words: float = 0.9  # those that only the question before it has
    call_words: float = 0.15  # its call, as one text, has the query's words
    from_question: float = 0.2  # an answer often says nothing like its question
    next_to: float = 0.0  # of the score of the turn that it comes before or after, whichever is asked
    same_call: float = 0.6  # of the best score in its call
    named_speaker: float = 3.5
    named_month: float = 4.5
    named_day: float = 2.25
    answers_when: float = 3.0  # the query asks when, and the turn tells
    specifics: float = 1.1  # by the logarithm of its names and numbers
    new_topic: float = 1.4  # it is unlike the turns just before it
    news: float = 0.5  # for each sign: it opens its call, is about the speaker, tells when, or ends in a statement
    preference: float = 0.0  # twice this for a firm one
    critical: float = 0.0
    recency: float = 0.03  # by the logarithm of its age: enough to break a tie, until feedback asks for more
    latest: float = 0.0  # it halves with each fortnight
    view: float = 1.5  # where the question is about an episode's context, process or emotion
    feedback: float = 0.75  # for each doubling of the times that it helped, or was wrong


HYBRID = Recipe()
_NO_WORDS_AROUND = {"nearby_words": 0, "question_words": 0, "call_words": 0}
_NO_KIND = {"specifics": 0, "new_topic": 0, "news": 0, "answers_when": 0}
_ALONE = replace(HYBRID, **_NO_WORDS_AROUND, **_NO_KIND, from_question=0, same_call=0)
# A taste holds whatever was said around it and whenever, and a request seldom shares its words.
ADVICE = replace(_ALONE, meaning=1.0, words=0.2, preference=1.5)
# What was said around something is wanted, and not the thing itself.
AROUND = replace(_ALONE, meaning=0, words=0, next_to=1, view=2)
RECIPES: dict[Mode, Recipe] = {
    "hybrid": HYBRID,
    "semantic": replace(HYBRID, **_NO_WORDS_AROUND, meaning=1.4, words=0, recency=0),
    "temporal": replace(HYBRID, latest=3.0),
    "priority": replace(HYBRID, critical=4.0, preference=2.0),
}


@dataclass(frozen=True, slots=True)
class NamedDate:
    month: int
    day: int | None
    year: int | None

    def ordinal(self, year_if_unsaid: int) -> int | None:
        with suppress(ValueError):  # the 31st of June
            return date(self.year or year_if_unsaid, self.month, self.day or 0).toordinal()
        return None


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str
    vector: Vector
    reworded: Vector | None = None  # of what is wanted, where the text also says whose it is or what it came before
    lexicon: Lexicon | None = None
    proposed: frozenset[str] | None = None  # the nearest in both collections, which may be stale; None if not asked
    mode: Mode = "auto"
    at: datetime | None = None  # nothing said after this counts
    call_id: str | None = None  # the live call that asks
    turn_number: int | None = None  # the turn being answered, which is no memory of itself
    mood: Mood | None = None
    weights: Weights = field(default_factory=lambda: USUAL)

    @property
    def sought(self) -> Vector:
        return self.vector if self.reworded is None else self.reworded

    def terms_beside(self, speakers: Iterable[str]) -> list[str]:
        """What a turn should have. To name a speaker is to ask for what they said, and not for their name."""
        return sorted(set(terms(self.around[1])) - _ONLY_FRAMES - set(terms(" ".join(speakers))))

    @cached_property
    def words(self) -> set[str]:
        return set(plain_words(self.text))

    @cached_property
    def terms(self) -> set[str]:
        return content_terms(self.text)

    @cached_property
    def recipe(self) -> Recipe:
        if self.mode != "auto":
            return RECIPES[self.mode]
        if self.view == "context":
            return AROUND
        if _LATELY.search(self.text):
            return RECIPES["temporal"]
        return ADVICE if self.asks_advice else HYBRID

    @cached_property
    def view(self) -> View | None:
        return next((view for view, cues in _VIEW_CUES.items() if cues.search(self.text)), None)

    @cached_property
    def around(self) -> tuple[str | None, str]:
        """For "what did I say before we discussed the fee?", "before" and what follows it. Otherwise, all the text."""
        cue = _VIEW_CUES["context"].search(self.text)
        return (cue["side"].lower(), self.text[cue.end() :]) if cue else (None, self.text)

    @cached_property
    def asks_advice(self) -> bool:
        """The answer is a choice, so the caller's tastes bear on it. "What did you suggest?" is about the past."""
        return bool(_ASKS_ADVICE.search(self.text)) and not re.search(r"\bdid\b", self.text, re.IGNORECASE)

    @cached_property
    def asks_when(self) -> bool:
        return bool(_ASKS_WHEN.search(self.text))

    @cached_property
    def dates(self) -> list[NamedDate]:
        return [
            NamedDate(_MONTHS[month], int(day or day_after or 0) or None, int(year) if year else None)
            for day, month, day_after, year in _DATE.findall(self.text.lower())
        ]


def last_words(text: str) -> str:
    """The reply to a long turn is about how it ended."""
    return " ".join(text.split()[-LONGEST_QUERY_WORDS:])
