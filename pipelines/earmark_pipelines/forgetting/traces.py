"""The words of a text that give a fact away."""

from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate, groupby, pairwise

from earmark_pipelines.factual import Relation, sounds_alike
from earmark_pipelines.factual.held import Key
from earmark_pipelines.factual.matching import WORD, stems
from earmark_pipelines.factual.relations import ASPECT, VALUE
from earmark_pipelines.language.numbers import quantity
from earmark_pipelines.language.values import PLACEHOLDER
from earmark_pipelines.words import FUNCTION_WORDS, SMALL_TALK, content_words, plain_words, sentences

PEOPLE = ("name", "surname", "nickname", "doctor", "dentist")  # any one word of their name is enough
JOINS = frozenset(["and", "but", "so", "because", "y", "pero", "porque"])
SUBJECTS = frozenset(["i", "we", "you", "he", "she", "they", "it", "my", "our", "your", "yo", "mi"])
ADDS_NOTHING = stems("still always usually already noted todavia siempre")
SHORTEST_SPELLING = 3
_FUNCTION, _SMALL_TALK = stems(" ".join(FUNCTION_WORDS)), stems(" ".join(SMALL_TALK))


def key_of(value: str) -> Key:
    return stems(value) - _FUNCTION or stems(value)


class Passage:
    """A text by its words, as `str.split` gives them."""

    def __init__(self, text: str) -> None:
        self.words = text.split()
        self.stems = [stems(PLACEHOLDER.sub("", word)) for word in self.words]
        self.has_capitals = not text.islower()
        ends = accumulate(len(sentence.split()) for sentence in sentences(text))
        self.sentences = [range(*bounds) for bounds in pairwise([0, *ends])]
        self._read_spellings()

    def stems_in(self, places: Iterable[int]) -> Key:
        return frozenset[str]().union(*(self.stems[at] for at in places))

    def clauses(self, sentence: range) -> list[range]:
        starts = (at for at in sentence[1:] if self.words[at].lower() in JOINS or self.words[at - 1][-1] in ",;:")
        return [range(*bounds) for bounds in pairwise([sentence.start, *starts, sentence.stop])]

    def locate(self, value: str, start: int = 0) -> list[int]:
        """The words of the first saying of a value, from `start` on if there is one."""
        key = key_of(value)
        places = [at for at, own in enumerate(self.stems) if own & key]
        for first in sorted(places, key=lambda at: at < start):
            run = [at for at in places if first <= at <= first + len(value.split())]
            for count in range(1, len(run) + 1):
                if key <= self.stems_in(run[:count]):
                    return run[:count]
        return []

    def stands_alone(self, clause: range) -> bool:
        """It needs no clause before it, as the end of "allergic to nuts and eggs" does."""
        text = " ".join(self.words[at] for at in clause)
        return not content_words(text) or next(word for word in plain_words(text) if word not in JOINS) in SUBJECTS

    def _read_spellings(self) -> None:
        letters = [WORD.findall(word) for word in self.words]
        for is_spelled, run in groupby(range(len(letters)), lambda at: set(map(len, letters[at])) == {1}):
            places = list(run)
            if is_spelled and len(word := "".join(c for at in places for c in letters[at])) >= SHORTEST_SPELLING:
                for at in places:
                    self.stems[at] |= stems(word)


class Trace:
    """`values` are all the ways in which a fact was put, and `names` those of them that are proper names.

    `details` go with it, as a dose does with its medicine, and tell it only where it is the topic.
    """

    def __init__(
        self,
        subject: str,
        relation: Relation,
        values: Collection[str],
        names: Collection[str],
        details: Collection[str],
    ) -> None:
        self._details = frozenset[str]().union(*map(key_of, details))
        templates = " ".join([relation.name, relation.text, relation.past_text, *relation.examples])
        self._cues = stems(templates.replace(VALUE, "").replace(ASPECT, "")) - _FUNCTION - _SMALL_TALK
        self._framing = self._cues | stems(subject) | ADDS_NOTHING
        self._names = {word for name in names for word in WORD.findall(name) if word.istitle()}
        self._proper = stems(" ".join(self._names))
        self._keys = set(map(key_of, values))
        for aliases in relation.aliases:
            if not self._keys.isdisjoint(map(key_of, aliases)):
                self._keys.update(map(key_of, aliases))
        if relation.name in PEOPLE:
            self._keys.update(frozenset([stem]) for value in values for stem in key_of(value))
        if relation.negated_text and VALUE not in relation.negated_text:  # to name the state is to tell it
            self._keys.update(frozenset([word]) for word in key_of(f"{relation.name} {relation.negated_text}"))
        self._amounts = {quantity(value) for value in values if relation.numeric} - {None}
        everyday = _FUNCTION | _SMALL_TALK | stems(" ".join(" ".join(names) for names in relation.rivals))
        self._telling = [key for key in self._keys if any(quantity(word) is None for word in key - everyday)]

    def named_in(self, text: str) -> bool:
        return bool(self.mentions(Passage(text), on_topic=False))

    def mentions(self, passage: Passage, *, on_topic: bool) -> set[int]:
        """A part of the value, or a value that anyone might say, counts only `on_topic` or beside a cue."""
        found: set[int] = set()
        for sentence in passage.sentences:
            found.update(self._whole_values(passage, sentence, on_topic))
            for clause in passage.clauses(sentence):
                found.update(self._parts(passage, clause, on_topic))
        gaps = (range(one + 1, other) for one, other in pairwise(sorted(found)))
        return found.union(*(gap for gap in gaps if passage.stems_in(gap) <= _FUNCTION - JOINS))

    def with_clauses(self, passage: Passage, mentions: set[int], needed: set[int]) -> set[int]:
        """A clause that says nothing but the fact goes whole, unless it holds a word that is `needed`."""
        found = set(mentions)
        for sentence in passage.sentences:
            clauses = passage.clauses(sentence)
            for clause, following in zip(clauses, [*clauses[1:], range(0)], strict=True):
                rest = content_words(" ".join(passage.words[at] for at in clause if at not in mentions))
                bare = all(stems(word) <= self._framing for word in rest) and needed.isdisjoint(clause)
                if bare and not mentions.isdisjoint(clause) and passage.stands_alone(following):
                    found.update(clause)
        return found

    def _whole_values(self, passage: Passage, sentence: range, on_topic: bool) -> Iterator[int]:
        for key in self._telling:
            places = [at for at in sentence if passage.stems[at] & key and not self._is_common_noun(passage, at)]
            if key <= passage.stems_in(places):
                yield from places
        for at in sentence:
            word = "".join(WORD.findall(passage.words[at])[:1])
            if word.istitle() and (on_topic or at != sentence.start) and self._sounds_like_the_name(word):
                yield at

    def _parts(self, passage: Passage, clause: range, on_topic: bool) -> Iterator[int]:
        said = passage.stems_in(clause)
        for key in self._keys:
            if on_topic or said & self._cues - key:
                yield from (at for at in clause if passage.stems[at] & key)
        if on_topic:
            yield from (at for at in clause if passage.stems[at] & self._details)
        if self._amounts and (on_topic or said & self._cues):
            numbers = [at for at in clause if quantity(passage.words[at]) is not None]
            if quantity(" ".join(passage.words[at] for at in numbers)) in self._amounts:
                yield from numbers

    def _is_common_noun(self, passage: Passage, at: int) -> bool:
        """A bath is not Bath."""
        return passage.has_capitals and passage.words[at].islower() and bool(passage.stems[at] & self._proper)

    def _sounds_like_the_name(self, word: str) -> bool:
        return any(stems(name) in self._keys and sounds_alike(name, word) for name in self._names)
