"""The dealing in one turn's analysis. It holds nothing of the turns around it, so it goes whole when its turn does."""

import re
from collections.abc import Sequence
from typing import Literal

from earmark_pipelines.dealings import Dealing
from earmark_pipelines.language.analysis import Analysis
from earmark_pipelines.language.clock import find_times
from earmark_pipelines.language.matter_words import cues_in, nouns_in
from earmark_pipelines.language.spans import MARKED, Span
from earmark_pipelines.language.values import EDGES, MARKUP
from earmark_pipelines.matters.slots import slots_of
from earmark_pipelines.words import sentences

ACTS = {
    "agent": ("offer", "booking", "refusal", "cancellation", "resolution", "advice"),
    "caller": ("accept", "decline", "problem", "follow_up", "no_luck", "worked", "request"),
}
NEGLIGIBLE = 0.1
ASIDES = ("call", "send", "pay", "task")  # a day that goes with one of these promises is not the matter's
OF_HEALTH = ("ailment", "condition", "allergy", "medication")
LONGEST_VALUE = 48  # characters


def dealing_in(analysis: Analysis) -> Dealing | None:
    turn, pack = analysis.turn, analysis.pack
    if turn.instruction or any(before.instruction for before in analysis.turns[-2:]):
        return None
    acts = {act: round(chance, 2) for act in ACTS[turn.speaker] if (chance := analysis.acts.get(act, 0)) >= NEGLIGIBLE}
    if _marked(analysis, *OF_HEALTH):
        acts.pop("problem", None)
    aside = _asides(analysis, stated=acts.get("booking", 0) > acts.get("offer", 0))
    today = turn.said_at.date()
    days = [d for d in analysis.dates if d.precision == "day" and d.day >= today and d.end - 1 not in aside]
    times = [each for each in find_times(turn.text, pack) if each.start not in aside]
    found = Dealing(
        acts=acts,
        slots=slots_of(turn.text, days, times, pack),
        nouns=nouns_in(turn.text, pack),
        cues=tuple(sorted(cues_in(turn.text, pack) & {"move", "another", "either"})),
        references=tuple(each for each in _values(analysis, "reference") if re.search(r"\d|\w \w+ \w", each)),
        amounts=_values(analysis, "amount"),
        refund=_refund(_marked(analysis, "refund")),
    )
    return None if found == Dealing(cues=found.cues) and "move" not in found.cues else found


def _marked(analysis: Analysis, *kinds: str) -> list[Span]:
    return [span for span in analysis.of_kind(*kinds) if analysis.is_own(span) and span.chance_of(*kinds) >= MARKED]


def _refund(deeds: Sequence[Span]) -> Literal["promised", "paid"] | None:
    states = {deed.state for deed in deeds}
    return "promised" if "holds" in states else "paid" if "past" in states else None


def _values(analysis: Analysis, kind: str) -> tuple[str, ...]:
    """Each is widened to whole words, since part of a number is a wrong number."""
    words = list(re.finditer(r"\S+", analysis.turn.text))
    values = (
        " ".join(word[0] for word in words if word.start() < span.end and span.start < word.end()).strip(EDGES)
        for span in _marked(analysis, kind)
    )
    return tuple(dict.fromkeys(each for each in values if 0 < len(each) <= LONGEST_VALUE and not MARKUP.search(each)))


def _asides(analysis: Analysis, *, stated: bool) -> set[int]:
    """The offsets from a promise to the end of its sentence. Beside a booking, "anything else today?" is one too."""
    text, promises, end = analysis.turn.text, _marked(analysis, *ASIDES), 0
    aside: set[int] = set()
    parts = sentences(text)
    for sentence in parts:
        start = text.index(sentence, end)
        end = start + len(sentence)
        if stated and sentence.endswith("?") and len(parts) > 1:
            aside.update(range(start, end))
        elif promise := next((span for span in promises if start <= span.start < end), None):
            aside.update(range(promise.start, end))
    return aside
