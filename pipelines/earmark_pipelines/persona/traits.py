"""What a caller is usually like. It takes several calls to show, and later calls can take it back."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args
from uuid import NAMESPACE_OID, uuid5

from earmark_pipelines.derived import Derived
from earmark_pipelines.persona.feelings import is_only_chat, word_for_it
from earmark_pipelines.persona.mood_words import family_of
from earmark_pipelines.records import Stance, Turn

FEWEST_CALLS = 3
QUOTED_CALLS = 5
DROPPED_UNDER = 0.45
SILENT_CALL = 0.2  # a call that shows nothing either way counts this much against
PER_LATER_CALL = 0.95  # a call's weight, for each call that came after it

# A sign is a family of feelings or a stance. Each has its wording, and the signs that tell against it.
_TRAITS = {
    "worried": ("tends to be anxious; reassure, and say what will happen next", {"not worried"}),
    "frustrated": ("is often frustrated on calls; acknowledge it and get to the point", {"not frustrated", "happy"}),
    "sad": ("has often been sad or low; be gentle", {"not sad", "happy"}),
    "embarrassed": ("is easily embarrassed; be matter-of-fact", {"not embarrassed"}),
    "happy": ("is usually cheerful", {"not happy", "sad", "frustrated"}),
    "hesitant": ("often sounds hesitant; allow time, and confirm decisions", {"confident"}),
    "stressed": ("often sounds stressed; keep it calm and brief", {"confident", "not worried"}),
    "distracted": ("often sounds distracted; recap what matters", {"confident"}),
    "confident": ("usually sounds sure of their decisions", {"hesitant", "stressed", "distracted"}),
}
Signs = dict[str, Turn]  # what one call showed, with the first turn that did


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Trait(Derived):
    confidence: float
    calls: int  # that agree; `turns` has one turn of each
    against: tuple[Turn, ...]
    told: str | None  # for a primer, which gets only what the caller said: no trait has been checked against people


def traits(calls: Sequence[Sequence[Turn]]) -> list[Trait]:
    """The surest first. Where several people share a line, each has their own."""
    shown: dict[str | None, list[Signs]] = defaultdict(list)
    for call in sorted(filter(None, calls), key=lambda call: call[0].said_at):
        speakers: dict[str | None, list[Turn]] = defaultdict(list)
        for turn in call:
            if turn.speaker == "caller":
                speakers[turn.name].append(turn)
        for name, turns in speakers.items():
            shown[name].append(_signs(turns))
    found = (_trait(sign, history) for history in shown.values() for sign in _TRAITS)
    return sorted(filter(None, found), key=lambda trait: -trait.confidence)


def _signs(turns: list[Turn]) -> Signs:
    signs: Signs = {}
    for turn in turns:
        if turn.mood and turn.mood.feeling and not is_only_chat(turn):
            signs.setdefault(family_of(turn.mood.feeling), turn)
        elif turn.mood and turn.mood.denies:
            signs.setdefault(f"not {turn.mood.denies}", turn)
    # Anyone hesitates once in a call, so a stance must be that of most turns that have one.
    stances = Counter(turn.stance for turn in turns if turn.stance)
    for stance, count in stances.most_common(1):
        if 2 * count > stances.total():
            signs[stance] = next(turn for turn in turns if turn.stance == stance)
    return signs


def _trait(sign: str, history: list[Signs]) -> Trait | None:
    agreeing = tuple(signs[sign] for signs in history if sign in signs)
    if len(agreeing) < FEWEST_CALLS:
        return None
    text, opposites = _TRAITS[sign]
    against: list[Turn] = []
    support = doubt = 0.0
    for signs in history:
        support, doubt = support * PER_LATER_CALL, doubt * PER_LATER_CALL
        if sign in signs:
            support += 1
        elif contrary := [turn for shown, turn in signs.items() if shown in opposites]:
            against.append(contrary[0])
            doubt += 1
        else:
            doubt += SILENT_CALL
    confidence = support / (support + doubt + 1)
    if confidence < DROPPED_UNDER:
        return None
    return Trait(
        id=uuid5(NAMESPACE_OID, f"{sign}/{agreeing[0].id}").hex,  # opaque: later turns keep it after an erasure
        kind="trait",
        text=text,
        said_at=agreeing[-1].said_at,
        turns=agreeing,
        confidence=round(confidence, 3),
        calls=len(agreeing),
        against=tuple(against),
        told=None if sign in get_args(Stance) else _observed(agreeing[-QUOTED_CALLS:], text),
    )


def _observed(turns: Sequence[Turn], text: str) -> str | None:
    words = [f"'{word}'" for turn in turns if (word := word_for_it(turn))]
    if len(words) < FEWEST_CALLS:
        return None
    _, semicolon, advice = text.partition(";")
    return f"said {' or '.join(dict.fromkeys(words))} in {len(words)} calls{semicolon}{advice}"
