"""One line, taken apart once for all the finders: its tokens, numbers and cues, and what has been claimed so far."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from earmark_pipelines.redaction.lines import Finding, Line, Span
from earmark_pipelines.redaction.numbers import Token, read_numbers
from earmark_pipelines.redaction.vocabulary import fold, vocabulary
from earmark_pipelines.words import normalised

_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+(?:'[a-z]{1,2}\b)?|@")
PLACEHOLDER = re.compile(r"\[([A-Z][A-Z0-9_]{1,63})\]")
_MASK = "\0"  # stands in for a placeholder, whose own words must not be read as a cue
_SENTENCE_END = re.compile(r"[.?!;]\s|\n")
_CUE_REACH = 14  # tokens


@dataclass(frozen=True, slots=True)
class Cue:
    """Words that say what a nearby value is, such as "card number"."""

    topic: str
    strong: bool
    first: int
    last: int


class Scan:
    def __init__(self, line: Line) -> None:
        self.words = vocabulary()
        # An accent written as a character of its own would split its word in two.
        self.speaker, self.text = line.speaker, normalised("NFC", line.text)
        self.placeholders = [name.lower() for name in PLACEHOLDER.findall(self.text)]
        self.folded = fold(PLACEHOLDER.sub(lambda found: _MASK * len(found[0]), self.text))
        self.tokens = [Token(found[0], *found.span()) for found in _TOKEN.finditer(self.folded)]
        self._starts = [token.start for token in self.tokens]
        self.cues = list(self._find_cues())
        self._cue_firsts = [cue.first for cue in self.cues]
        self.in_cue = {at for cue in self.cues for at in range(cue.first, cue.last + 1)}
        numbers = read_numbers(self.folded, self.tokens)
        self.numbers = [number for number in numbers if not {number.first, number.last} <= self.in_cue]
        self.number_at = {at: number for number in self.numbers for at in range(number.first, number.last + 1)}
        self.spans: list[Span] = []
        self.claimed: set[int] = set()
        self.ordinary: Container[int] = ()  # tokens whose shape alone is no reason to take them
        self.replaced: Sequence[Finding] = ()  # what its placeholders stand for, where that is still known
        # Nothing but a value, its name and the small talk of dictation.
        self.bare = all(
            token.text in self.words.glue or at in self.number_at or at in self.in_cue or self.is_spelled(at)
            for at, token in enumerate(self.tokens)
        )

    def unclaimed(self, replaced: Sequence[Finding] = ()) -> "Scan":
        """A copy for the finders to work on."""
        fresh = copy(self)
        fresh.spans, fresh.claimed, fresh.replaced = [], set(), replaced
        return fresh

    def word(self, at: int) -> str:
        return self.tokens[at].text if 0 <= at < len(self.tokens) else ""

    def written(self, at: int) -> str:
        return self.text[self.tokens[at].start : self.tokens[at].end] if 0 <= at < len(self.tokens) else ""

    def gap(self, at: int) -> str:
        """The spaces and punctuation before a token."""
        start = self.tokens[at - 1].end if 0 < at <= len(self.tokens) else 0
        return self.folded[start : self.tokens[at].start if at < len(self.tokens) else None]

    def starts_sentence(self, at: int) -> bool:
        return at >= len(self.tokens) or bool(_SENTENCE_END.search(self.gap(at)))

    def follows_placeholder(self, at: int) -> bool:
        return _MASK in self.gap(at)

    def end_of_values(self) -> int:
        """The first token after every value in the line, whether found now or replaced earlier."""
        return self.token_from(max([self.folded.rfind(_MASK), *(span.end for span in self.spans)]))

    def is_free(self, at: int) -> bool:
        return 0 <= at < len(self.tokens) and at not in self.claimed

    def is_spelled(self, at: int) -> bool:
        if self.word(at) in self.words.doubtful_letters:
            before = self._is_letter(at - 1) or self.word(at - 1) in self.words.doubtful_letters
            return before and (at + 1 in self.number_at or self._is_letter(at + 1))
        return self._is_letter(at)

    def _is_letter(self, at: int) -> bool:
        word = self.word(at)
        return (len(word) == 1 and word.isalpha()) or word in self.words.alphabet

    def explains_a_letter(self, at: int) -> bool:
        """One of the last three words of "B as in Boston"."""
        return any(
            self.is_spelled(i - 1) and (self.word(i), self.word(i + 1)) == ("as", "in") for i in range(at - 2, at + 1)
        )

    def is_name(self, at: int) -> bool:
        """A free word that is no part of the grammar around it."""
        word = self.word(at)
        return self.is_free(at) and word.removesuffix("'s").isalpha() and word not in self.words.common

    def only_glue(self, first: int, stop: int) -> bool:
        return all(self._is_glue(at) for at in range(first, stop))

    def _is_glue(self, at: int) -> bool:
        counts_digits = (
            at in self.number_at and self.number_at[at].quantity and self.word(at - 1) in self.words.portions
        )
        return self.word(at) in self.words.glue or at in self.in_cue or counts_digits

    def cues_before(self, at: int) -> list[Cue]:
        """Those within reach, nearest first."""
        stop = bisect_left(self._cue_firsts, at)
        return [cue for cue in reversed(self.cues[max(0, stop - 4) : stop]) if at - cue.last <= _CUE_REACH]

    def cue_after(self, at: int) -> Cue | None:
        """The cue of "7302 is my PIN" or "555 0187 mobile"."""
        index = bisect_right(self._cue_firsts, at)
        if index == len(self.cues) or self.cues[index].first - at > 6:
            return None
        cue = self.cues[index]
        linked = self.words.link_back.search(self.folded, self.tokens[at].end, self.tokens[cue.last].end)
        labelled = cue.first == at + 1 and self.starts_sentence(cue.last + 1) and not self.starts_sentence(cue.first)
        return cue if linked or labelled else None

    def names_an_amount(self, at: int) -> bool:
        index = bisect_left(self._cue_firsts, at)
        ordinary = [
            cue for cue in self.cues[index : index + 1] if cue.first == cue.last == at and cue.topic == "ordinary"
        ]
        return bool(ordinary) and self.gap(at) == " " and self.word(at + 1) not in self.words.numbers

    def token_from(self, offset: int) -> int:
        return bisect_left(self._starts, offset)

    def value(self, first: int, last: int) -> str:
        """Letters and digits alone, the same whether they were spoken or written."""
        parts = []
        for at in range(first, last + 1):
            number = self.number_at.get(at)
            if number is None or number.first < first or number.last > last:
                parts.append(self.word(at))
            elif at == number.first:
                parts.append(number.digits)
        return "".join(parts)

    def in_figures(self) -> tuple[str, list[tuple[int, int]]]:
        """The line with each number as one run of digits, and the part of the line that each character stands for."""
        parts, origins, done = [], [], 0
        for number in self.numbers:
            start, end = self.tokens[number.first].start, self.tokens[number.last].end
            parts += [self.text[done:start], number.digits]
            origins += [*((at, at + 1) for at in range(done, start)), *[(start, end)] * len(number.digits)]
            done = end
        return "".join(parts) + self.text[done:], origins + [(at, at + 1) for at in range(done, len(self.text))]

    def claim(self, first: int, last: int, category: str, value: str | None = None) -> None:
        start, end = self.tokens[first].start, self.tokens[last].end
        if self.text[start - 1 : start] == "(" and ")" in self.text[start:end]:
            start -= 1
        if self.text[start - 1 : start] == "+":
            start -= 1
        self.claim_characters(start, end, category, self.value(first, last) if value is None else value)

    def claim_over(self, first: int, last: int, category: str) -> None:
        """Where a part is claimed already, the whole is of that part's category."""
        start, end = self.tokens[first].start, self.tokens[last].end
        if not self.claimed.isdisjoint(range(first, last + 1)):
            category = next((span.category for span in self.spans if span.start < end and start < span.end), category)
        self.claim(first, last, category)

    def claim_spellings(self, category: str) -> None:
        """Claims each run of three or more spelled letters, as in "that's M-A-I-N"."""
        runs = groupby(range(len(self.tokens)), lambda at: self.is_free(at) and self.is_spelled(at))
        for run in [list(run) for spelled, run in runs if spelled]:
            if len(run) >= 3:
                self.claim(run[0], run[-1], category)

    def claim_characters(self, start: int, end: int, category: str, value: str) -> None:
        self.spans.append(Span(start, end, category, value))
        self.claimed.update(range(self.token_from(start), self.token_from(end)))

    def _find_cues(self) -> Iterator[Cue]:
        """Hints are looked for in what the cues leave, so that "my number" can't hide "number on the back"."""
        matches: list[re.Match[str]] = []

        def masked(found: re.Match[str]) -> str:
            matches.append(found)
            return _MASK * len(found[0])

        matches.extend(self.words.any_hint.finditer(self.words.any_cue.sub(masked, self.folded)))
        for found in sorted(matches, key=lambda found: found.start()):
            first, stop = self.token_from(found.start()), self.token_from(found.end())
            if first < stop:
                yield Cue(*_meaning(found[0]), first, stop - 1)


@lru_cache(maxsize=1024)
def _meaning(cue: str) -> tuple[str, bool]:
    meanings = ((topic, strong) for topic, strong, pattern in vocabulary().cues if pattern.fullmatch(cue))
    return next(meanings, ("ordinary", False))
