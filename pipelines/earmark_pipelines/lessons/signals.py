"""Feedback that a caller gives without being asked."""

from earmark_pipelines.directives import tidied
from earmark_pipelines.lessons.wording import cue
from earmark_pipelines.records import HeardTurn, UnderstoodTurn
from earmark_pipelines.redaction.vocabulary import fold
from earmark_pipelines.words import content_words, terms

FEWEST_REPEATED_WORDS = 3
SAME_SHARE = 0.8


def corrects(turn: UnderstoodTurn) -> bool:
    """Whether the caller says that the agent had something wrong. A plain "no" to a question does not."""
    if turn.speaker != "caller":
        return False
    words = fold(tidied(turn.text))
    checked = turn.question and cue("checks_a_belief").search(fold(turn.question))
    return bool(cue("wrong").search(words) or (checked and cue("no").match(words)))


def repeats(turn: HeardTurn, earlier: HeardTurn) -> bool:
    """Whether the caller has to say again what they said in `earlier`."""
    if turn.speaker != "caller" or earlier.speaker != "caller" or turn.id == earlier.id:
        return False
    words = fold(tidied(turn.text))
    now, before = _said(cue("said_before").sub(" ", words)), _said(earlier.text)
    shared = len(now & before)
    if cue("said_before").search(words):
        return shared > 0 and 2 * shared >= min(len(now), len(before))
    return shared >= FEWEST_REPEATED_WORDS and shared >= SAME_SHARE * max(len(now), len(before))


def _said(text: str) -> set[str]:
    return set(terms(" ".join(content_words(text))))
