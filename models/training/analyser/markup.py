"""The phrasings, and the examples that each stands for."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from training.analyser.examples import ACTS, KINDS, ORDINARY_ACTS, WHEN, Chunk, Example, Said

HERE = Path(__file__).parent
LABEL = re.compile(r"\[([a-z]+)([-<!?*+@~>]*):([^\[\]]+)\]")
RARE_ACTS = set(ACTS).difference(ORDINARY_ACTS)
MOST_DRAWS, NEAR_MISS_DRAWS = 24, 1.6
TIDY_SHARE = 0.7  # or tidy phrasings would drown real talk, in which most words that look like values are none
ONSETS = "b br c ch d dr f g gr h j k l m n p qu r s sh st t th v w z"
ENDINGS = "ton field wood ley a o ia ex is berg man worth ville ford an er i by co well ski u ham mont"


@dataclass(frozen=True, slots=True)
class Phrasing:
    text: str
    act: str
    language: str
    source: str  # its file's stem

    @property
    def draws(self) -> float:
        """In a pass, on average. More if it is a near miss, has many choices, or shows an act that few others do."""
        if self.source.startswith("near_misses"):
            return NEAR_MISS_DRAWS
        choices = self.text.count("{") + self.text.count("$")
        draws = (min(MOST_DRAWS, 3 * choices) if self.source.startswith("templates") else 1) + (self.act in RARE_ACTS)
        return TIDY_SHARE * draws

    def example(self, rng: random.Random) -> Example:
        """Raises ValueError if the phrasing is malformed."""
        text = _expanded(self.text, rng)
        if self.language == "en":
            text = re.sub(r"\b([Aa]) (?=(?:\[[^:\]]+:)?[aeioAEIO]\w\w)", r"\1n ", text)
        turns = [turn.strip() for turn in text.split(" >> ")]
        return Example(tuple(map(_parsed, turns)), self.act, self.language)


def phrasings() -> Iterator[Phrasing]:
    """Each language has a folder."""
    for path in sorted(HERE.glob("phrasings/*/*.txt")):
        act = "any"
        for line in _lines(path):
            if not line.startswith("## "):
                yield Phrasing(line, act, path.parent.name, path.stem)
            elif (act := line.removeprefix("## ")) not in ("any", *ACTS):
                raise ValueError(f"{path.name} names an unknown act, {act!r}.")


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text().splitlines() if line.strip() and not line.startswith("# ")]


@cache
def _pools() -> dict[str, str]:
    values = defaultdict(list)
    for path in sorted(HERE.glob("pools/*.txt")):
        for name, _, choices in (line.partition(" = ") for line in _lines(path)):
            values[name].append(choices)
    return {name: "{" + "|".join(choices) + "}" for name, choices in values.items()}


def _coined(rng: random.Random) -> str:
    """An invented name, so that the model learns from a value's place in the sentence and not from a list."""
    syllables = (
        rng.choice(ONSETS.split()) + rng.choice("aeiou") + rng.choice(["", "", "l", "n", "r", "s"])
        for _ in range(rng.choice([1, 1, 2]))
    )
    return ("".join(syllables) + rng.choice(ENDINGS.split())).title()


def drawn(pool: str, rng: random.Random) -> str:
    if pool == "coined":
        return _coined(rng)
    if pool in ("digits4", "digits6"):
        return rng.choice(["", "", " "]).join(rng.choices("0123456789", k=int(pool[-1])))
    if pool not in _pools():
        raise ValueError(f"There is no pool named {pool!r}.")
    return _expanded(_pools()[pool], rng)


def _expanded(text: str, rng: random.Random) -> str:
    text = re.sub(r"\[([a-z]+)([-<!?*+@~>]*)\]", r"[\1\2:$\1]", text)
    replaced = 1
    while replaced:
        text, replaced = re.subn(r"\{([^{}]*)\}", lambda found: rng.choice(found[1].split("|")), text)
    return re.sub(r"\$([a-z]+[46]?)_?", lambda found: drawn(found[1], rng), text)


def _parsed(turn: str) -> Said:
    text = " ".join(turn.removeprefix("A: ").split())
    parts = LABEL.split(text)
    chunks = [Chunk(parts[0])]
    for kind, marks, words, after in zip(*(parts[at::4] for at in range(1, 5)), strict=True):
        chunks += [Chunk(words, kind, marks), Chunk(after)]
    if not text or any(chunk.kind not in ("", WHEN, *KINDS) or set(chunk.text) & set("[]{}|") for chunk in chunks):
        raise ValueError(f"Malformed: {turn!r}")
    # Redaction's placeholders are written in round brackets, because square ones are labels.
    restored = (Chunk(re.sub(r"\(([A-Z_]+)\)", r"[\1]", chunk.text), chunk.kind, chunk.marks) for chunk in chunks)
    return Said(not turn.startswith("A: "), tuple(chunk for chunk in restored if chunk.text))
