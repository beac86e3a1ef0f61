"""The feelings that a turn names, and whose they are. These are rules over `mood.toml`, not a trained model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

from earmark_pipelines.directives import phrases_in, word_file
from earmark_pipelines.redaction.vocabulary import fold

_WORD_FILE = "persona/mood.toml"
_TOKEN = re.compile(r"[\w']+|[,;:]")
_ME = re.compile(r"(?<=ed) (?:me|us)\b")
_LOOK_BACK = 120  # characters in which a subject is looked for
_NEAR_WORDS = 4
_BY_DEGREE = 0.15
_strength = attrgetter("strength")


@dataclass(frozen=True, slots=True)
class Named:
    feeling: str
    strength: float
    start: int
    end: int
    own: bool  # the speaker's, and not only supposed
    denied: bool


def cue(name: str) -> re.Pattern[str]:
    return phrases_in(name, _WORD_FILE)


def family_of(feeling: str) -> str:
    return _feelings().get(feeling, (feeling, 0.0))[0]


def named_in(text: str) -> Iterator[Named]:
    """`text` is tidied."""
    folded = cue("no_feeling").sub(lambda found: "_" * len(found[0]), fold(text))
    for found in _names().finditer(folded):
        feeling, _, kind = str(found.lastgroup).partition("_")
        before = re.split(r"[.?!]", folded[max(0, found.start() - _LOOK_BACK) : found.start()])[-1]
        subject, between = _subject(before)
        if kind == "felt" and _ME.match(folded, found.end()):  # "the letter worried me"
            own = True
        elif kind == "felt":
            own = _is_speaker(subject, before)
        else:
            own = not cue("others_view").search(before) and not cue("for_others").match(folded, found.end() + 1)
            between = f"{subject} {between}" if subject == "nothing" else between
        denied = bool(cue("negation").search(between)) and not cue("despite_negation").search(between)
        near = " ".join(between.split()[-_NEAR_WORDS:])
        degree = -1 if cue("weaker").search(near) else bool(cue("stronger").search(near))
        strength = min(1.0, round(_feelings()[feeling][1] + _BY_DEGREE * degree, 2))
        yield Named(feeling, strength, *found.span(), own and not cue("supposed").search(before), denied)


def own_words(text: str) -> str | None:
    """Those in which the speaker names their strongest feeling. `text` is tidied."""
    felt = max((name for name in named_in(text) if name.own and not name.denied), key=_strength, default=None)
    return text[felt.start : felt.end].lower() if felt else None


def sounds_glad(text: str) -> bool:
    """`text` is tidied."""
    if families := {family_of(name.feeling) for name in named_in(text) if name.own and not name.denied}:
        return families == {"happy"}
    return says_it_eased(text)


def says_it_eased(text: str) -> bool:
    return bool(cue("eased").search(fold(text)) and not cue("not_eased").search(fold(text)))


def _subject(before: str) -> tuple[str, str]:
    """The last word that is more than "am really not", and the words after it."""
    tokens = _TOKEN.findall(before)
    subject, between = _past_glue([token for token in tokens if token != ","])  # "I don't, feel, anxious"
    return (subject, between) if cue("own").fullmatch(subject) else _past_glue(tokens)


def _past_glue(tokens: list[str]) -> tuple[str, str]:
    at = len(tokens)
    while at and cue("glue").fullmatch(tokens[at - 1]):
        at -= 1
    return tokens[at - 1] if at else "", " ".join(tokens[at:])


def _is_speaker(subject: str, before: str) -> bool:
    if cue("own").fullmatch(subject) or cue("opener").fullmatch(subject):
        return True
    if subject.strip(",;:") and not cue("joiner").fullmatch(subject):
        return False
    # "She is at home and really worried" has the sentence's subject, and "so annoyed with this" has the speaker.
    earlier = list(cue("subject").finditer(before))
    if earlier:
        return bool(earlier[-1]["own"])
    return not cue("joiner").fullmatch(subject) or bool(_names().search(before))


@cache
def _feelings() -> dict[str, tuple[str, float]]:
    families = word_file(_WORD_FILE)["feelings"]
    return {name: (family, row[0]) for family, rows in families.items() for name, row in rows.items()}


@cache
def _names() -> re.Pattern[str]:
    rows = [row for family in word_file(_WORD_FILE)["feelings"].values() for row in family.items()]
    groups = (f"(?P<{name}_cause>{cause})|(?P<{name}_felt>{felt})" for name, (_, felt, cause) in rows)
    return re.compile(rf"\b(?:{'|'.join(groups)})(?!\w)")
