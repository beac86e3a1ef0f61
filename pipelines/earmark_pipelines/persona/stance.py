"""How a turn was said, as a stance with its cues and a line of advice. These are rules."""

import re
from typing import NamedTuple

from earmark_pipelines.directives import tidied
from earmark_pipelines.persona.approval import asks, is_approval
from earmark_pipelines.persona.mood_words import sounds_glad
from earmark_pipelines.records import Stance

__all__ = ["CAUTION", "Reading", "advice", "is_approval", "is_notable", "read_stance"]

Screen = dict[str, str | None]

ELSEWHERE = "screen on another app"
PAUSES = "long pauses"
ENOUGH = 2.0  # more than any one cue weighs
CUES_NAMED = 3
# How many cues make a turn that approves nothing worth a line of the primer.
NOTABLE: dict[Stance, int] = {"hesitant": 3, "distracted": 3, "stressed": 2}
# A stance is a guess, so it may ask for more care and never for less.
CAUTION: dict[Stance, str] = {
    "hesitant": "confirm first",
    "distracted": "come back to it later",
    "stressed": "confirm first",
}
_HEDGE = re.compile(
    r"\b(?:i guess|i suppose|i think so|maybe|perhaps|probably|not sure|if you say so|supongo|quizás?|tal vez)\b",
    re.IGNORECASE,
)


class Reading(NamedTuple):
    stance: Stance | None = None
    cues: tuple[str, ...] = ()  # fixed phrases, never the caller's words


def read_stance(
    text: str, voice: dict[str, float] | None, screen: Screen | None, first_screen: Screen | None
) -> Reading:
    """`voice` is from `against_usual`. The app on the call's first screen is taken as the one the call is about."""
    voice = voice or {}
    evidence: dict[Stance, dict[str, float]] = {
        "hesitant": _hesitation(text, voice),
        "distracted": _distraction(text, voice, screen or {}, first_screen or {}),
        "stressed": _stress(voice),
    }
    weights = {stance: sum(cues.values()) for stance, cues in evidence.items()}
    stance = max(weights, key=weights.__getitem__)
    if weights[stance] >= ENOUGH and stance == "stressed" and sounds_glad(tidied(text)):
        return Reading()  # delight is as loud and as high, and only the words tell it from stress
    if weights[stance] >= ENOUGH:
        return Reading(stance, tuple(evidence[stance]))
    if ELSEWHERE in evidence["distracted"]:
        return Reading(None, (ELSEWHERE,))
    calm = not evidence["stressed"] and evidence["hesitant"].keys() <= {PAUSES}  # a firm "yes, go ahead" has one
    if calm and "pace" in voice and voice.get("rise", 1) < 0.6 and not asks(text):
        return Reading("confident", ("steady voice", "no rise in pitch"))
    return Reading()


def advice(reading: Reading, approval: bool) -> str | None:
    """It names the cues and never the stance, since no stance is known to be right four times in five."""
    stance, cues = reading
    if not (stance and is_notable(reading, approval)):
        return None
    noticed = f"Noticed in this {'approval' if approval else 'turn'} ({', '.join(cues[:CUES_NAMED])})"
    return f"{noticed}: {CAUTION[stance]}." if approval and stance in CAUTION else f"{noticed}."


def is_notable(reading: Reading, approval: bool) -> bool:
    stance, cues = reading
    return bool(stance and (approval or (stance in NOTABLE and len(cues) >= NOTABLE[stance])))


def _hesitation(text: str, voice: dict[str, float]) -> dict[str, float]:
    return _that_hold(
        ("slower than usual", 1.3 if voice.get("pace", 0) < -2.5 else 1.0, voice.get("pace", 0) < -1.1),
        ("rising pitch", 1.0, voice.get("rise", 0) > 1 and not asks(text)),
        ("filled pause", 1.3, voice.get("fillers", 0) > 0.7),
        ("hedged words", 1.3, bool(_HEDGE.search(text))),
        ("drawn-out syllable", 0.8, voice.get("drawn_out", 0) > 0.7),
        ("slow to answer", 0.7, voice.get("delay", 0) > 2),
        (PAUSES, 0.7, voice.get("pauses", 0) > 2.5),
    )


def _distraction(text: str, voice: dict[str, float], screen: Screen, first_screen: Screen) -> dict[str, float]:
    app, first_app = ((shown.get("app") or "").casefold() for shown in (screen, first_screen))
    elsewhere = bool(app and first_app and app != first_app)
    hurry = 1.0 if len(text.split()) >= 3 else 0.6  # a firm "yes" is often quick and level too
    return _that_hold(
        (ELSEWHERE, 1.5, elsewhere),
        ("flat pitch", hurry, voice.get("melody", 0) < -1.5),
        ("faster than usual", hurry, voice.get("pace", 0) > 1.1),
        # The screen alone settles it only when there is no voice to say otherwise.
        ("editing there", 0.4 if voice else 0.5, elsewhere and screen.get("interaction") == "editing"),
        ("screen idle", 0.4, screen.get("interaction") == "idle"),
        ("slow to answer", 0.5, voice.get("delay", 0) > 2),
    )


def _stress(voice: dict[str, float]) -> dict[str, float]:
    return _that_hold(
        ("higher pitch than usual", 1.0, voice.get("pitch", 0) > 2),
        ("sharper tone than usual", 1.0, voice.get("brightness", 0) > 2 and voice.get("effort", 2) > 1.5),
        ("louder than usual", 1.0, voice.get("loudness", 0) > 2),
    )


def _that_hold(*cues: tuple[str, float, bool]) -> dict[str, float]:
    return {phrase: weight for phrase, weight, holds in cues if holds}
