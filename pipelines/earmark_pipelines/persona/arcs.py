"""The working states that a call went through, and what ended its troubles."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark_pipelines.derived import Derived
from earmark_pipelines.directives import grants, tidied
from earmark_pipelines.lessons.bounds import bypasses
from earmark_pipelines.lessons.wording import clipped
from earmark_pipelines.persona.engrams import MANNERS, UNSETTLED, manner_in_words
from earmark_pipelines.persona.mood_words import cue, family_of, says_it_eased
from earmark_pipelines.records import Mood, State, Turn, UnderstoodTurn
from earmark_pipelines.redaction.vocabulary import fold
from earmark_pipelines.words import content_terms, content_words, sentences

TROUBLES = ("frustrated", "confused")
SETTLED, AROUSED, RAISED = 0.4, 0.7, 1.3  # of arousal
SETTLED_WORDS = 3  # a shorter turn says too little of the voice
SUBJECT_WORDS = 3  # "still confused" names none
RESOLVED_WITHIN_TURNS = 12
TROUBLE_WORDS = 12
REMEDY_WORDS = 36


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Resolution(Derived):
    trouble: Turn
    state: State | None


def state_of(turn: UnderstoodTurn) -> State | None:
    """The words decide, except where the voice belies or heightens them, or they show nothing."""
    mood = turn.mood or Mood()
    aroused = (_arousal(turn) or 0.0) >= AROUSED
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
    """Of one call: a trouble, what the agent said after its last sign, and the caller's word or voice that it eased."""
    found: list[Resolution] = []
    trouble: Turn | None = None
    replies: list[Turn] = []
    last_sign = 0
    for at, turn in enumerate(turns):
        after_erased = at and turn.position > turns[at - 1].position + 1  # a reply would repeat what was erased
        if after_erased or at - last_sign > RESOLVED_WITHIN_TURNS:
            trouble = None
        if turn.speaker == "agent":
            replies.append(turn)
        elif turn.instruction:  # what the agent says next may only repeat it
            trouble = None
        elif _is_unsettled(turn):
            trouble, replies, last_sign = trouble if trouble and not _moves_on(turn, trouble, replies) else turn, [], at
        elif trouble and (outcome := _outcome(trouble, turn)) and (remedy := _remedy(replies)):
            if not (bypasses(remedy) or grants(remedy)):
                found.append(_resolution(trouble, f"{outcome}: {remedy}", (*replies, turn)))
            trouble = None
        elif trouble and not turn.question and _moves_on(turn, trouble, replies):
            trouble = None
    return found


def _moves_on(turn: Turn, trouble: Turn, replies: Sequence[Turn]) -> bool:
    """To another subject, whose answer is no remedy for this one."""
    said, before = content_terms(turn.text), content_terms(" ".join(each.text for each in (trouble, *replies)))
    return len(said) >= SUBJECT_WORDS and said.isdisjoint(before)


def _is_unsettled(turn: UnderstoodTurn) -> bool:
    if manner := manner_in_words(turn.mood):
        return manner in MANNERS[UNSETTLED]
    return (turn.stance == "stressed" or (_arousal(turn) or 0) >= RAISED) and not _eased(turn)


def _outcome(trouble: UnderstoodTurn, turn: UnderstoodTurn) -> str | None:
    if turn.name != trouble.name:
        return None
    if _eased(turn):
        return "it helped that the agent said"
    before, now = _arousal(trouble), _arousal(turn)
    settled = before is not None and now is not None and before >= RAISED and now <= SETTLED
    if settled and len(turn.text.split()) >= SETTLED_WORDS and not cue("not_eased").search(fold(tidied(turn.text))):
        return "their voice settled after the agent said"
    return None


def _arousal(turn: UnderstoodTurn) -> float | None:
    return (turn.prosody or {}).get("arousal")


def _eased(turn: UnderstoodTurn) -> bool:
    words = tidied(turn.text)
    glad = state_of(turn) in ("insight", "breakthrough") or manner_in_words(turn.mood) == "happy"
    return says_it_eased(words) or (glad and not cue("not_eased").search(fold(words)))


def _remedy(replies: list[Turn]) -> str:
    """The agent's last words that did or explained something."""
    said = [sentence for turn in replies if not turn.tool for sentence in sentences(tidied(turn.text))]
    doing = [
        s
        for s in said
        if content_words(s) and not s.endswith("?") and not cue("no_remedy").fullmatch(fold(s).rstrip(".!"))
    ]
    return clipped(" ".join(doing[-3:]), REMEDY_WORDS)


def _resolution(trouble: Turn, outcome: str, after: tuple[Turn, ...]) -> Resolution:
    """It quotes the trouble and does not name it, since a state is too often wrong."""
    return Resolution(
        id=f"resolution:{trouble.id}",
        kind="resolution",
        text=f"had said '{clipped(tidied(trouble.text), TROUBLE_WORDS)}'; {outcome}",
        said_at=after[-1].said_at,
        turns=(trouble, *after),
        trouble=trouble,
        state=state_of(trouble),
    )
