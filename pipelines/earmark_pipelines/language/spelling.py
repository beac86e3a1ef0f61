"""A name that is spelled out beats what the recogniser made of its sound."""

import re

from earmark_pipelines.language.pack import WORD

SPELLED = re.compile(r"(?<![\w'])(?:double )?[a-z](?:[ ,.-]+(?:double )?[a-z](?![\w'])){2,}", re.IGNORECASE)
LETTER_BY_EXAMPLE = re.compile(r"(?<![\w'])([a-z]),? (?:as in|for|like) \1\w+", re.IGNORECASE)
ABSENT_LETTER = re.compile(r"\b(?:no|without(?: an?| the)?) [a-z](?![\w']),? ?", re.IGNORECASE)
LOOK_AHEAD = 80  # characters


def _word_spelled(text: str) -> str | None:
    """The aids to spelling go first: "B for bravo" is "B", and "no E" is nothing."""
    found = SPELLED.search(ABSENT_LETTER.sub("", LETTER_BY_EXAMPLE.sub(r"\1", text)))
    return "".join(WORD.findall(re.sub(r"(?i)double (\w)", r"\1 \1", found[0]))).title() if found else None


def as_spelled(name: str, rest_of_turn: str) -> str:
    if not (spelled := _word_spelled(name + rest_of_turn[:LOOK_AHEAD])):
        return name
    if len(WORD.findall(name)[0]) == 1:
        return spelled
    words = [word for word in SPELLED.sub("", name).strip(" ,").split() if len(word) > 1] or [name]
    nearest = max(words, key=lambda word: (word[0].lower() == spelled[0].lower(), len(set(word) & set(spelled))))
    return " ".join(spelled if word is nearest else word for word in words)
