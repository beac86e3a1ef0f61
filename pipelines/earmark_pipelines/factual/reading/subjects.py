"""Whom each value in a turn is about."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from earmark_pipelines.language.analysis import Analysis
from earmark_pipelines.language.pack import words_in
from earmark_pipelines.language.people import Person, antecedent, kin_in, pronoun_gender
from earmark_pipelines.language.spans import MARKED, Span, nearest
from earmark_pipelines.language.values import value_of
from earmark_pipelines.records import Turn

SPEAKER = Person()
MENTIONS = ("who", "for", "pet", "family")
LONGEST_MENTION = 4  # words


class Subjects:
    """`earlier` holds the call's latest turns, each with its reading."""

    def __init__(self, analysis: Analysis, earlier: Sequence[Turn]) -> None:
        self._analysis = analysis
        readings = [turn.reading for turn in earlier if turn.reading]
        self.about = readings[-1].about if readings else None
        self._earlier = [*filter(None, [self.about]), *(person for each in readings for person in each.people)]
        self._spans: list[Span] = []
        self._people: dict[tuple[int, int], Person] = {}
        for span in sorted([*analysis.of_kind(*MENTIONS), *self._unmarked_kin()], key=lambda span: span.place):
            if person := self._person(span):
                self._spans.append(span)
                self._people[span.place] = person
        for name in analysis.of_kind("name"):
            if name.owner == "other" and name.state == "holds" and name.marked >= MARKED:
                self._give_name(name)
        for span in self._spans:
            if span.chance_of("for") >= MARKED:
                self.about = None if self._people[span.place] == SPEAKER else self._people[span.place]

    @property
    def mentioned(self) -> tuple[Person, ...]:
        own = (self._people[span.place] for span in self._spans if self._analysis.is_own(span))
        return tuple(person for person in own if person != SPEAKER)

    def of(self, value: Span) -> Person | None:
        """None where it is someone else's, and nothing shows whose."""
        if value.owner != "other":
            return (value.owner == "unsaid" and self.about) or SPEAKER
        if mention := self._mention_for(value):
            return self._people[mention.place]
        return antecedent("either", self._earlier)

    def _mention_for(self, value: Span) -> Span | None:
        others = [span for span in self._spans if span.place != value.place and self._people[span.place] != SPEAKER]
        if value.kind != "name":  # in "my aunt and her dog live in Hull", the model says which is meant
            others = [span for span in others if span.chance_of("who", "for") >= MARKED] or others
        return nearest(value, others)

    def _unmarked_kin(self) -> Iterable[Span]:
        """A relative who is only mentioned can still be what a later "she" means."""
        line, text = len(self._analysis.turns) - 1, self._analysis.turn.text
        marked = [span for span in self._analysis.of_kind(*MENTIONS) if span.line == line]
        for start, end, _ in kin_in(text, self._analysis.pack):
            if all(span.end <= start or end <= span.start for span in marked):
                yield Span.unmarked(line, start, end, text, "who")

    def _person(self, span: Span) -> Person | None:
        pack, text = self._analysis.pack, self._analysis.turns[span.line].text
        if span.kind == "for" and pack.speaker.intersection(words_in(span.words)[-1:]):
            return SPEAKER
        if gender := pronoun_gender(span.words, pack):
            return antecedent(gender, [*self._earlier, *(p for p in self._people.values() if p != SPEAKER)])
        words = (value_of(span, text, pack) or "").replace("\u2019", "'").removesuffix("'s")
        if not 0 < len(words.split()) <= LONGEST_MENTION:
            return None
        if "'s " not in words and (kin := next(kin_in(words, pack), None)):
            return Person(kin=kin[2])
        before = words_in(text[max(0, span.start - 20) : span.start])[-1:]
        if span.kind in ("pet", "family") or (words.islower() and pack.determiners.intersection(before)):
            return Person(kin=words.lower())
        return Person(name=words.title() if words.islower() else words)

    def _give_name(self, name: Span) -> None:
        value = value_of(name, self._analysis.turns[name.line].text, self._analysis.pack)
        if value and (mention := self._mention_for(name)) and (unnamed := self._people[mention.place]).kin:
            # A pronoun that follows means the same person, and a second "daughter" may not.
            for span in self._spans:
                same = span is mention or pronoun_gender(span.words, self._analysis.pack)
                if same and self._people[span.place] == unnamed:
                    self._people[span.place] = replace(unnamed, name=value)
