"""A feeling belongs to the event or thing that it is about, and fades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from earmark_pipelines.derived import Derived
from earmark_pipelines.directives import grants, safe_words, tidied
from earmark_pipelines.language.small_talk import is_small_talk
from earmark_pipelines.persona.mood_words import cue, family_of, named_in, own_words
from earmark_pipelines.records import Turn
from earmark_pipelines.redaction.vocabulary import fold
from earmark_pipelines.words import content_words, sentences, terms

HALF_LIFE = timedelta(days=30)
FADED = 0.1
NEAR_TURNS = 4
TOPIC_WORDS = 24
TOLD_UNNAMED = ("sad",)  # raters agree with the rest less than four times in five, or there are too few to say


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Feeling(Derived):
    feeling: str
    about: str  # empty where the call does not say
    strength: float  # when it was said
    told: str | None  # as a primer may put it: in the caller's own word, or by a name that is likely to be right


def feelings_in(turns: Sequence[Turn]) -> list[Feeling]:
    """Of one call. A feeling that is voiced again about the same thing is one feeling."""
    found: list[Feeling] = []
    for at, turn in enumerate(turns):
        if turn.speaker != "caller" or not turn.mood or not turn.mood.feeling or is_only_chat(turn):
            continue
        if turn.instruction and not any(named_in(_safe_words(turn))):
            continue
        about, sources = _topic(turns, at)
        text, word = _worded(f"felt {turn.mood.feeling}", about), word_for_it(turn)
        feeling = Feeling(
            id=f"feeling:{turn.id}",
            kind="feeling",
            text=text,
            said_at=turn.said_at,
            turns=(turn, *sources),
            feeling=turn.mood.feeling,
            about=cue("link").sub("", about).strip(),
            strength=turn.mood.strength,
            told=_worded(f"said '{word}'", about) if word else text if turn.mood.feeling in TOLD_UNNAMED else None,
        )
        if found and _same(found[-1], feeling):
            evidence = tuple({said.id: said for said in (*found[-1].turns, *feeling.turns)}.values())
            strength, told = max(found[-1].strength, feeling.strength), found[-1].told or feeling.told
            found[-1] = replace(found[-1], turns=evidence, said_at=turn.said_at, strength=strength, told=told)
        else:
            found.append(feeling)
    return found


def word_for_it(turn: Turn) -> str | None:
    return own_words(_safe_words(turn))


def is_only_chat(turn: Turn) -> bool:
    """A bare "I'm worried" has no word that outlasts the call, yet its subject may come in the next turn."""
    bare = turn.mood and turn.mood.feeling and family_of(turn.mood.feeling) != "happy" and any(named_in(turn.text))
    return is_small_talk(turn) and not (bare and not _topic_words(_besides_feeling(turn)))


def strength_at(feeling: Feeling, at: datetime) -> float:
    return float(feeling.strength * 0.5 ** max(0.0, (at - feeling.said_at) / HALF_LIFE))


def _same(earlier: Feeling, later: Feeling) -> bool:
    alike = family_of(earlier.feeling) == family_of(later.feeling) and earlier.turns[0].name == later.turns[0].name
    return alike and set(terms(" ".join(_topic_words(later.about)))) <= set(terms(earlier.about))


def _worded(felt: str, about: str) -> str:
    if not about:
        return felt
    return f"{felt} {about}" if cue("link").match(about) else f"{felt} about this: {about}"


def _topic(turns: Sequence[Turn], at: int) -> tuple[str, tuple[Turn, ...]]:
    """What the turn says besides the feeling, with the nearest turn's words where that is too little."""
    own = _besides_feeling(turns[at])
    if len(_topic_words(own)) >= (1 if cue("link").match(own) else 2):
        return own, ()
    near = [*reversed(turns[max(0, at - NEAR_TURNS) : at]), *turns[at + 1 : at + 1 + NEAR_TURNS]]
    for turn in sorted(near, key=lambda turn: turn.speaker != "caller"):
        if not turn.tool and _topic_words(borrowed := _besides_feeling(turn)):
            return "; ".join(filter(None, (own, borrowed))), (turn,)
    return own, ()


def _besides_feeling(turn: Turn) -> str:
    text = _safe_words(turn)
    names = list(named_in(text))
    if not names:
        return _fitted(sentences(text))
    felt = max(names, key=lambda name: (name.own and not name.denied, name.strength))
    lead_in = cue("lead_in").search(fold(text), max(0, felt.start - 80), felt.start)
    before, after = text[: lead_in.start() if lead_in else felt.start], text[felt.end :].lstrip()
    if text[: felt.end].endswith((" of", "dread", "dreading")) or after.startswith("of "):
        after = f"about {after.removeprefix('of ')}"
    after = cue("points_elsewhere").sub("", after).lstrip(" ,")
    if cue("link").match(after) and _topic_words(sentences(after)[0]):
        return _fitted([sentences(after)[0], sentences(before)[-1], *sentences(after)[1:]])
    return _fitted(sentences(after), sentences(before))


def _safe_words(turn: Turn) -> str:
    return tidied(safe_words(turn))


def _fitted(after: list[str], before: Sequence[str] = ()) -> str:
    """The pieces that name something, nearest the feeling first, in `TOPIC_WORDS` words."""

    def words_of(pieces: Sequence[str]) -> list[str]:
        told = (_past_opening(piece).rstrip(" .,;!?") for piece in pieces if _topic_words(piece))
        return "; ".join(piece for piece in told if not grants(piece)).split()

    earlier, later = words_of(before[-2:]), words_of(after[:3])
    earlier = earlier[-max(TOPIC_WORDS - len(later), TOPIC_WORDS * 2 // 3) :]
    return "; ".join(filter(None, (" ".join(earlier), " ".join(later[: TOPIC_WORDS - len(earlier)])))).rstrip(";,")


def _past_opening(piece: str) -> str:
    opening = cue("opening").match(fold(piece))
    return piece[opening.end() :] if opening else piece


def _topic_words(text: str) -> list[str]:
    return [word for word in content_words(text) if not cue("no_topic").fullmatch(word)]
