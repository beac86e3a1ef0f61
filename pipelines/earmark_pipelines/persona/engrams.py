"""A turn's words, voice and screen as one vector, and the note that it decodes to."""

import re
import zlib
from itertools import takewhile
from typing import Protocol

import numpy as np

from earmark_pipelines.persona.baseline import NORMS
from earmark_pipelines.persona.stance import CAUTION, ELSEWHERE, is_approval
from earmark_pipelines.ports import Vector
from earmark_pipelines.records import Stance, Turn, UnderstoodTurn
from earmark_pipelines.words import content_words

STANCES: tuple[Stance | None, ...] = (None, "confident", "hesitant", "distracted", "stressed")
INTERACTIONS = ("viewing", "editing", "idle")
APP_BITS = 8
SURE = 0.6
QUOTED_WORDS = 10
# After a preposition it is seldom the matter in hand: "move it to the savings account".
_THING = re.compile(
    r"(?<!\bto )(?<!\bfrom )(?<!\bin )(?<!\bat )\b(the|an?|my|your)\b(?=((?: [^\W_]+(?:['-][^\W_]+)*){1,3}))",
    re.IGNORECASE,
)


class EngramModel(Protocol):
    def encode(self, text: Vector, signals: Vector) -> Vector:
        """One unit vector for each row of text embeddings and of `signals_of`."""

    def decode(self, engrams: Vector) -> Vector:
        """A row of probabilities for each, in the order of `STANCES`."""


def signals_of(turn: UnderstoodTurn) -> Vector:
    """All that the model takes besides the text's embedding. A missing voice or screen is masked with zeros."""
    voice = [0.0] * (1 + len(NORMS))
    if turn.voice:
        voice = [1.0, *(turn.voice.get(name, 0.0) for name in NORMS)]
    screen = [0.0] * (1 + len(INTERACTIONS) + APP_BITS)
    if turn.screen:
        app = zlib.crc32((turn.screen.get("app") or "").casefold().encode())
        screen = [
            ELSEWHERE in turn.cues,
            *(turn.screen.get("interaction") == name for name in INTERACTIONS),
            *(1 if app >> bit & 1 else -1 for bit in range(APP_BITS)),
        ]
    return np.array([is_approval(turn.text, turn.question), *voice, *screen], np.float32)


def engram_of(turn: Turn, text_vector: Vector, model: EngramModel) -> Vector:
    engram: Vector = model.encode(text_vector[None], signals_of(turn)[None])[0]
    return engram


def decoded(engram: Vector, model: EngramModel) -> Stance | None:
    probabilities = model.decode(engram[None])[0]
    return STANCES[int(probabilities.argmax())] if probabilities.max() >= SURE else None


def note_on(turn: Turn) -> str | None:
    """It holds the caller's words, so escape it as you would those."""
    if turn.sounded is None or not (turn.voice or turn.screen):  # words alone don't sound like anything
        return None
    approval = is_approval(turn.text, turn.question)
    note = f"sounded {turn.sounded} {_occasion(turn, approval)} on {turn.said_at.day} {turn.said_at:%B}"
    return f"{note}; {CAUTION[turn.sounded]}" if approval and turn.sounded in CAUTION else note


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
