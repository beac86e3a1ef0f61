"""Taking words and claims out of a turn that is kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from earmark_pipelines.claims import Claim
from earmark_pipelines.dealings import Dealing
from earmark_pipelines.factual.acquaintances import Acquaintances
from earmark_pipelines.intake.classify import intent_of
from earmark_pipelines.language.clock import find_times
from earmark_pipelines.language.dates import find_dates
from earmark_pipelines.language.pack import language_of, words_in
from earmark_pipelines.language.people import Person
from earmark_pipelines.recall.wording.quoting import shorten
from earmark_pipelines.records import HeardTurn, Turn, UnderstoodTurn
from earmark_pipelines.words import content_words, plain_words

FORGOTTEN = "[FORGOTTEN]"
GOES, STAYS = "x", "."
QUOTE_WORDS = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Cut:
    """It holds no words, so the audit log can keep it, and a restore can make it again."""

    id: str  # of the turn, or of a ruling
    masks: dict[str, str] = field(default_factory=dict)  # a mark for each word, by the keys of `wordings`
    keeps: Sequence[str] = ()  # claims. Any other goes, since a backup may hold an earlier reading
    unnames: Sequence[str] = ()  # claims that lose the name of whom they are about


def wordings(turn: UnderstoodTurn) -> dict[str, str]:
    """Each place where a turn holds a run of words."""
    found = {"text": turn.text, "question": turn.question, "title": (turn.screen or {}).get("title")}
    found |= {claim.id: claim.value for claim in turn.claims if claim.kind == "promise"}
    return {place: words for place, words in found.items() if words}


def masked(text: str, mask: str) -> str:
    left: list[str] = []
    for mark, run in groupby(zip(text.split(), mask, strict=True), key=lambda pair: pair[1]):
        words = [word for word, _ in run]
        left += words if mark == STAYS else [FORGOTTEN + words[-1][len(words[-1].rstrip(",;:.!?")) :]]
    return " ".join(left)


def after_cut(turn: Turn, cut: Cut, people: Acquaintances) -> Turn | None:
    """None if its words are not those that the cut was made for. `people` are known from before the cut."""
    words = wordings(turn)
    for place in words.keys() & cut.masks.keys():
        if len(words[place].split()) != len(cut.masks[place]):
            return None
        words[place] = masked(words[place], cut.masks[place])
    text, question = words.get("text", ""), words.get("question", "")
    claims = (
        replace(
            _unnamed(claim, people) if claim.id in cut.unnames else claim,
            value=words.get(claim.id, claim.value),
            quote=claim.quote and shorten(text, claim.value, QUOTE_WORDS),
        )
        for claim in turn.claims
        if claim.id in cut.keeps
    )
    reading = turn.reading and replace(
        turn.reading,
        dates=tuple((phrase, day) for phrase, day in turn.reading.dates if phrase in text),
        people=tuple(filter(None, (_as_named_in(text, person) for person in turn.reading.people))),
        about=turn.reading.about and _as_named_in(text, turn.reading.about),
        dealing=turn.reading.dealing and _still_said(turn.reading.dealing, turn, text),
    )
    left = replace(
        turn,
        text=text,
        question=question if content_words(question) else None,
        screen=turn.screen and turn.screen | {place: words[place] for place in words.keys() & {"title"}},
        claims=tuple(claims),
        reading=reading,
    )
    return replace(left, intent=intent_of(left)) if turn.speaker == "caller" else left


def wordless(ruling: Claim) -> Claim:
    """What is left of a confirmation once its fact is forgotten: the other side stays struck out."""
    blank = Claim(id=ruling.id, relation="", value="", said_at=ruling.said_at, record_id=ruling.record_id)
    return replace(blank, state="retracted", amends=ruling.amends, ends=ruling.ends)


def unasked(answer: Turn) -> Turn:
    """Once its question is erased, an answer keeps its own words, and loses what was read from the question."""
    question, own = (answer.question or "").casefold(), answer.text.casefold()
    claims = (c for c in answer.claims if c.value.casefold() in own or c.value.casefold() not in question)
    return replace(answer, question=None, claims=tuple(claims))


def as_cut(sent: Sequence[Turn], stored: Sequence[Turn]) -> list[Turn]:
    """A turn that is sent again has only the words that a cut left it, so that none after it copies the rest."""
    left = {turn.id: turn.text for turn in stored if FORGOTTEN in turn.text}
    return [
        replace(turn, text=left[turn.id])
        if turn.id in left and set(plain_words(left[turn.id])) <= set(plain_words(turn.text))
        else turn
        for turn in sent
    ]


def _unnamed(claim: Claim, people: Acquaintances) -> Claim:
    kin = claim.subject if claim.called else people.kin_called(claim.subject)
    if kin is None:
        return replace(claim, subject="someone else")
    # Of two daughters, the one who has lost her name must not be taken for her sister.
    return replace(claim, subject=kin if people.subject_of(claim) == kin else f"other {kin}", called=None)


def _still_said(dealing: Dealing, turn: HeardTurn, text: str) -> Dealing:
    pack, words = language_of(turn.text), set(words_in(text))
    days = {named.day for named in find_dates(text, turn.said_at, pack)}
    times = {named.minutes for named in find_times(text, pack)}
    slots = (
        replace(s, day=s.day if s.day in days else None, minutes=s.minutes if s.minutes in times else None)
        for s in dealing.slots
    )
    return replace(
        dealing,
        slots=tuple(slot for slot in slots if slot.day or slot.minutes is not None),
        nouns=tuple(noun for noun in dealing.nouns if noun in words),
        references=tuple(each for each in dealing.references if each in text),
        amounts=tuple(each for each in dealing.amounts if each in text),
    )


def _as_named_in(text: str, person: Person) -> Person | None:
    if person.name is None or person.name.casefold() in text.casefold():
        return person
    return Person(kin=person.kin) if person.kin else None
