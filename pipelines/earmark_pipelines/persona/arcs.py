"""The working states that a call went through, and what ended its troubles."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark_pipelines.derived import Derived
from earmark_pipelines.directives import tidied
from earmark_pipelines.lessons.bounds import bypasses
from earmark_pipelines.lessons.wording import clipped
from earmark_pipelines.persona.mood_words import cue, family_of
from earmark_pipelines.records import Mood, State, Turn, UnderstoodTurn
from earmark_pipelines.redaction.vocabulary import fold
from earmark_pipelines.words import content_words, sentences

TROUBLES = ("frustrated", "confused")
AROUSED = 0.7
RESOLVED_WITHIN_TURNS = 12
TROUBLE_WORDS = 18
REMEDY_WORDS = 36


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Resolution(Derived):
    trouble: Turn
    state: State


def state_of(turn: UnderstoodTurn) -> State | None:
    """The words decide, except where the voice belies or heightens them, or they show nothing."""
    mood = turn.mood or Mood()
    aroused = ((turn.prosody or {}).get("arousal") or 0.0) >= AROUSED
    if turn.stance == "hesitant" and mood.state in (None, "confident"):
        return "uncertain"
    if turn.stance == "stressed" and mood.state in (None, "confident"):
        if mood.feeling:
            return "uncertain" if family_of(mood.feeling) == "worried" else None
        return "frustrated" if aroused else None
    if mood.state == "insight" and aroused:
        return "breakthrough"
    return mood.state or ("confident" if turn.stance == "confident" else None)


def arc(turns: Sequence[Turn]) -> list[tuple[Turn, State]]:
    """Each turn of one call at which the caller's state changed."""
    changes: list[tuple[Turn, State]] = []
    for turn in turns:
        if turn.speaker == "caller" and (state := state_of(turn)) and not (changes and changes[-1][1] == state):
            changes.append((turn, state))
    return changes


def resolutions(turns: Sequence[Turn]) -> list[Resolution]:
    """Of one call: a trouble, what the agent said after its last sign, and the caller's word that it was over."""
    found: list[Resolution] = []
    trouble: tuple[Turn, State] | None = None
    replies: list[Turn] = []
    last_sign = 0
    for at, turn in enumerate(turns):
        if at - last_sign > RESOLVED_WITHIN_TURNS:
            trouble = None
        if turn.speaker == "agent":
            replies.append(turn)
        elif (state := state_of(turn)) and state in TROUBLES and not turn.instruction:
            trouble, replies, last_sign = trouble or (turn, state), [], at
        elif trouble and _eased(turn, state) and (remedy := _remedy(replies)):
            if not bypasses(remedy):
                found.append(_resolution(*trouble, remedy, (*replies, turn)))
            trouble = None
    return found


def _eased(turn: UnderstoodTurn, state: State | None) -> bool:
    words = fold(tidied(turn.text))
    if cue("not_eased").search(words):
        return False
    glad = turn.mood and turn.mood.feeling and family_of(turn.mood.feeling) == "happy"
    return bool(state in ("insight", "breakthrough") or glad or cue("eased").search(words))


def _remedy(replies: list[Turn]) -> str:
    """The agent's last words that did or explained something."""
    said = [sentence for turn in replies if not turn.tool for sentence in sentences(tidied(turn.text))]
    doing = [
        s
        for s in said
        if content_words(s) and not s.endswith("?") and not cue("no_remedy").fullmatch(fold(s).rstrip(".!"))
    ]
    return clipped(" ".join(doing[-3:]), REMEDY_WORDS)


def _resolution(trouble: Turn, state: State, remedy: str, after: tuple[Turn, ...]) -> Resolution:
    return Resolution(
        id=f"resolution:{trouble.id}",
        kind="resolution",
        text=f"was {state} ({clipped(tidied(trouble.text), TROUBLE_WORDS)}); it helped that the agent said: {remedy}",
        said_at=after[-1].said_at,
        turns=(trouble, *after),
        trouble=trouble,
        state=state,
    )
