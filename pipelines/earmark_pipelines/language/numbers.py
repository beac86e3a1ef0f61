"""Numbers as they are spoken. text2num knows the words."""

import re
from dataclasses import dataclass

from text_to_num import find_numbers

from earmark_pipelines.language.pack import Pack, folded, packs, words_in

_TOKEN = re.compile(r"[^\W_]+|[^\s-]")
_FIGURES = re.compile(r"\d+(?:,\d{3})*(?:[.,]\d+)?|\.\d+")


@dataclass(frozen=True, slots=True)
class _Token:
    """As text2num asks for one."""

    word: str

    def text(self) -> str:
        return self.word

    def nt_separated(self, previous: "_Token") -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return False


def in_figures(text: str, pack: Pack) -> tuple[str, list[tuple[int, int]]]:
    """The text folded, with its number words as figures; and where each of its characters came from."""
    tokens, plain = list(_TOKEN.finditer(text)), folded(text)
    written, origins, done = "", [], 0
    for number in find_numbers([_Token(token[0].lower()) for token in tokens], pack.code, 0):
        start, end = tokens[number.start].start(), tokens[number.end - 1].end()
        written += plain[done:start] + number.text
        origins += [*((at, at + 1) for at in range(done, start)), *[(start, end)] * len(number.text)]
        done = end
    return written + plain[done:], [*origins, *((at, at + 1) for at in range(done, len(text)))]


def quantity(words: str) -> float | None:
    """The first number in a short phrase of any language: "seven and a half mg" is 7.5."""
    halves = any(not pack.half.isdisjoint(words_in(words)) for pack in packs().values())
    for pack in packs().values():
        if found := _FIGURES.search(in_figures(words, pack)[0]):
            return float(re.sub(r",(?=\d{3})", "", found[0]).replace(",", ".")) + 0.5 * halves
    return 0.5 if halves else None
