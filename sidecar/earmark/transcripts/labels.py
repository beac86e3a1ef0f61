"""Whether the words that open a line are a speaker's label. Taken for speech, a label gives its turn to another."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum

from earmark.transcripts.rows import Unreadable, key_of, shown, words_of
from earmark.transcripts.speakers import is_role

CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d{1,6})?(?: ?[AaPp]\.?[Mm]\.?)?"
_STAMP = rf"(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}[T, ]{{1,2}})?{CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
_BEFORE = (
    r"(?:[-*>\u2022] |\d{1,4}[.)] )?"
    rf"(?:(?:[\[(](?P<bracketed>(?=[^\])]{{0,40}}\d)[^\])]{{4,40}})[\])]|(?P<bare>{_STAMP}))[\s|-]{{0,4}})?"
)
_AFTER = rf"(?:\s{{0,2}}[\[(](?P<after>{_STAMP})[\])]|\s{{1,4}}(?P<loose>{CLOCK}))?"
_SPEAKER = _BEFORE + r"[*_]{0,2}(?P<label>[^\s:\uff1a*_][^:\uff1a]{0,79}?)[*_]{0,2}" + _AFTER

Layout = re.Pattern[str]
COLON = re.compile(_SPEAKER + r"[*_]{0,2}\s{0,2}[:\uff1a](?!//|(?<=\d:)\d\d)(?:\*\*|__)?(?P<text>.*)")
TIME_THEN_WORDS_BELOW = re.compile(_SPEAKER + r"(?(after)|(?(loose)|(?!)))(?P<text>)")
DASH = re.compile(_SPEAKER + r"(?: [-\u2013\u2014] |\t)(?P<text>.+)")
BRACKETS = re.compile(_BEFORE + r"(?P<label>\[[^\[\]:]{1,80}\])" + _AFTER + r"(?P<text>(?: .*)?)")
PARENTHESES = re.compile(_BEFORE + r"(?P<label>\([^():]{1,80}\))" + _AFTER + r"(?P<text>)")

_NAME = re.compile(r"[^\W\d_][\w .'\u2019&/@#-]{0,40}(?:, [^\W\d_][\w .'-]{0,20})?")
_NUMBER = re.compile(r"\+?[\d(][\d ().*x-]{5,20}\d")
_ABOUT_THE_NAME = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\|.*")
_NAME_JOINERS = ("de", "del", "la", "van", "von", "der", "al", "bin", "da")
_IN_NO_NAME = frozenset(
    words_of(
        "i you he she we they it that this these those here there what which my your our his her their me us am is are "
        "was were be have has had do does did can could would should say says said need want like and but or so if as "
        "to not yes yeah well okay please following follows thing things example "
        "es son era fue esta que pero como si mi su tu yo le me dijo siguiente"
    )
)
_ENDS_NO_NAME = words_of("at by until till around about from before after for on in past of with the a las")
_SOUNDS = frozenset(
    words_of(
        "music laughter laughs laugh laughing chuckles applause inaudible unintelligible indistinct crosstalk silence "
        "pause noise noises background cough coughs coughing sighs sigh beep tone ringing rings static clears blank "
        "sic hold typing redacted removed pii pin name number address card secret musica risas silencio ruido"
    )
)


class Likeness(IntEnum):
    SPEECH = 0
    DOUBTFUL = 1
    LABEL = 2


@dataclass(frozen=True, slots=True)
class Opening:
    """How a line would read if it began a turn."""

    label: str
    text: str
    time: str | None
    likeness: Likeness

    @property
    def fields(self) -> dict[str, str]:
        return {"speaker": self.label, "text": self.text} | ({"time": self.time} if self.time else {})


class Cast:
    """A file's speakers. One like "ada byron", who could be the start of a sentence, needs more to go on."""

    def __init__(self, lines: Iterable[tuple[str, Opening | None]], named: Collection[str]) -> None:
        """`lines` are those of speech, each with its opening. `named` are the names that the user gave."""
        self._named = [set(words_of(name)) for name in named]
        self._turns, self._in_mid_sentence, self._sure = Counter[str](), set[str](), set[str]()
        above = "."
        for written, opening in lines:
            if opening:
                self._turns[key := key_of(opening.label)] += 1
                if opening.likeness is Likeness.LABEL:
                    self._sure.add(key)
                if not ends_a_sentence(above):
                    self._in_mid_sentence.add(key)
            above = written

    def has(self, label: str) -> bool:
        return key_of(label) in self._sure or set(words_of(label)) in self._named

    def check(self, opening: Opening, line: int) -> None:
        key, words = key_of(opening.label), set(words_of(opening.label))
        signs = (self._turns[key] > 1, key not in self._in_mid_sentence, len(self._sure) < 2)
        if not (self.has(opening.label) or sum(signs) > 1 or any(name and name <= words for name in self._named)):
            cause = f"it is not clear whether {shown(opening.label)} is a speaker, or part of what was said"
            raise Unreadable(line, f'{cause}. Write a speaker as "Ada Byron:", or join the line to the one above')


def opening_of(written: str, *layouts: Layout) -> Opening | None:
    """In the first of the layouts in which the line may open a turn."""
    for layout in layouts:
        if found := layout.fullmatch(written):
            label = found["label"].strip()
            if enclosed := re.fullmatch(r"\[([^\[\]]+)\]|\(([^()]+)\)", label):
                label = (enclosed[1] or enclosed[2]).strip()
            likeness = _likeness_of_aside(label) if layout in (BRACKETS, PARENTHESES) else _likeness(label)
            if likeness:
                time = found["bracketed"] or found["bare"] or found["after"] or found["loose"]
                return Opening(label, found["text"].strip(), time, likeness)
    return None


def ends_a_sentence(text: str) -> bool:
    return text.rstrip("\"'\u201d\u2019)]*").endswith((".", "?", "!", "\u2026"))


def is_a_name(text: str) -> bool:
    """As "Maria de la Cruz", "Ada's iPhone", "ada" or a phone number."""
    words = text.split()
    capitals = all(not word.islower() or not word[0].isalpha() or word in _NAME_JOINERS for word in words)
    return bool(_NUMBER.fullmatch(text) or (_NAME.fullmatch(text) and len(words) <= 5 and (capitals or not words[1:])))


def reads_as_speech(words: str) -> bool:
    return _likeness(words) is Likeness.SPEECH


def _likeness(label: str) -> Likeness:
    """Of "Ada Byron | Acme" and "Ada (on the train)", the name decides."""
    if _NUMBER.fullmatch(label):
        return Likeness.LABEL
    name = _ABOUT_THE_NAME.sub("", label).strip()
    words = words_of(name)
    if re.search(r'[?!"\u201c]', name) or len(words) > 10 or name.rpartition(" ")[2] in _ENDS_NO_NAME:
        return Likeness.SPEECH
    if is_role(name) or is_a_name(name) or (len(words) == 2 and (words[1].isdigit() or words[0] == "speaker")):
        return Likeness.LABEL
    return Likeness.DOUBTFUL if _IN_NO_NAME.isdisjoint(words) else Likeness.SPEECH


def _likeness_of_aside(label: str) -> Likeness:
    """Brackets also hold sounds, and what was redacted."""
    words = words_of(label)
    if is_role(label):
        return Likeness.LABEL
    if not words or not _SOUNDS.isdisjoint(words) or (label.islower() and re.search(r"(?:s|ing|ly)\b", label)):
        return Likeness.SPEECH
    return min(_likeness(label), Likeness.DOUBTFUL) if label.islower() else _likeness(label)
