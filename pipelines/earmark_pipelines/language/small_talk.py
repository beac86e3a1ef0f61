"""Talk about the weather, the traffic and the line, which says nothing that will matter on another call."""

import re

from earmark_pipelines.records import UnderstoodTurn
from earmark_pipelines.words import content_terms, content_words, terms

_CHAT = """
    weather rain rainy sun sunny sunshine shine snow wind windy cloud cloudy grey gray cold chilly freezing hot warm
    mild humid storm drizzle pouring foggy forecast miserable awful terrible dreadful horrible gorgeous beautiful
    glorious outside spring summer autumn winter dark early weekend week night tonight monday friday lately days time
    year flies traffic parking park bus train road drive driving late busy quiet hectic tired long slow rush running
    stuck game match football score watch catch see hope glad pleasure chat talk speak catching check checking say
    call calling line signal hearing noise noisy loud background breaking speaker phone minute sec bit little lot
    quite pretty bad complain usual same old keeping things stuff everything anyway anyhow suppose guess mind worries
    problem coffee tea lunch kettle pen paper wait waiting bear looking look take care enjoy rest soon later ages
    believe get getting come coming turned last next still already always never finally around back way mean course
"""
_CHAT_TERMS = frozenset(terms(_CHAT))
_SAYS_WHOSE_OR_WHICH = re.compile(r"(?i:\b(?:my|our)\b)|\d|(?<=[a-z,] )(?!I\b)[A-Z]")
MOST_OTHER_WORDS = 0.25


def is_small_talk(turn: UnderstoodTurn) -> bool:
    """It errs towards no: small talk is soon forgotten."""
    if turn.claims or turn.intent != "fact" or _SAYS_WHOSE_OR_WHICH.search(turn.text):
        return False
    said = terms(" ".join(content_words(turn.text)))
    if turn.question and not content_terms(turn.question) <= _CHAT_TERMS:
        return False
    return sum(term not in _CHAT_TERMS for term in said) <= MOST_OTHER_WORDS * len(said)
