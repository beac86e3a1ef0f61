"""The note on how a past turn was said."""

import re
from itertools import takewhile

from earmark_pipelines.persona.stance import CAUTION, CUES_NAMED, Reading, is_approval, is_notable
from earmark_pipelines.records import Stance, Turn, UnderstoodTurn
from earmark_pipelines.words import content_words

QUOTED_WORDS = 10
# After a preposition it is seldom the matter in hand: "move it to the savings account".
_THING = re.compile(
    r"(?<!\bto )(?<!\bfrom )(?<!\bin )(?<!\bat )\b(the|an?|my|your)\b(?=((?: [^\W_]+(?:['-][^\W_]+)*){1,3}))",
    re.IGNORECASE,
)


def worth_a_note(turn: UnderstoodTurn) -> Stance | None:
    notable = turn.stance and is_notable(Reading(turn.stance, turn.cues), is_approval(turn.text, turn.question))
    return turn.stance if notable else None


def note_on(turn: Turn) -> str | None:
    """It names the cues and not the stance. It holds the caller's words, so escape it as you would those."""
    if turn.sounded is None or turn.sounded != turn.stance or not turn.cues:
        return None
    approval, cues = is_approval(turn.text, turn.question), ", ".join(turn.cues[:CUES_NAMED])
    note = f"{'answered' if approval else 'spoke'} {_occasion(turn, approval)} on {turn.said_at.day} {turn.said_at:%B}"
    return f"{note} ({cues}); {CAUTION[turn.sounded]}" if approval and turn.sounded in CAUTION else f"{note} ({cues})"


def _occasion(turn: UnderstoodTurn, approval: bool) -> str:
    question = turn.question if approval or not content_words(turn.text) else None
    if thing := _thing_in(turn.text) or _thing_in(question or ""):
        return f"about {thing}"
    return f'when asked "{_shortened(question)}"' if question else f'saying "{_shortened(turn.text)}"'


def _thing_in(text: str) -> str | None:
    for article, following in _THING.findall(text):
        if words := list(takewhile(content_words, following.split())):
            return " ".join(["their" if article.lower() in ("my", "your") else article.lower(), *words])
    return None


def _shortened(text: str) -> str:
    words = text.split()
    return " ".join(words[:QUOTED_WORDS]) + ("..." if len(words) > QUOTED_WORDS else "")
