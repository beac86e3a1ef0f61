"""Finds training text that copies, or nearly copies, a sentence on which Earmark is measured."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import yaml

FEWEST_WORDS = 5  # "Yes." and "I live in Leeds." belong to everyone
NEAR = 0.7  # the share of their pairs of words that two sentences have in common
CHECKS = ("personaext", "clinc", "mts_dialog", "evi", "sgd")  # the data folder's corpora that are for measuring alone


def _pairs(text: str) -> Iterator[frozenset[tuple[str, str]]]:
    """Of the whole text, and of each sentence."""
    for part in {text, *re.split(r"(?<=[.!?]) ", text)}:
        words = re.findall(r"\w+", re.sub("['\u2019]", "", part.casefold()))
        if len(words) >= FEWEST_WORDS:
            yield frozenset(pairwise(words))


class Measured:
    def __init__(self, texts: Iterable[str]) -> None:
        self._sentences = list({pairs for text in texts for pairs in _pairs(text)})
        self._with_pair = defaultdict(list)
        for at, pairs in enumerate(self._sentences):
            for pair in pairs:
                self._with_pair[pair].append(at)

    def has_near_copy_of(self, text: str) -> bool:
        for pairs in _pairs(text):
            shared = Counter(at for pair in pairs for at in self._with_pair.get(pair, ()))
            if any(n >= NEAR * (len(pairs) + len(self._sentences[at]) - n) for at, n in shared.items()):
                return True
        return False


def checks_in(data: Path, scripts: Iterable[Path] = ()) -> Iterator[str]:
    """Every string of the measuring corpora, and of any YAML files of scripted calls."""
    for path in (path for corpus in CHECKS for path in (data / corpus).glob("*.jsonl")):
        yield from _strings([json.loads(line) for line in path.read_text().splitlines()])
    for path in scripts:
        yield from _strings(yaml.safe_load(path.read_text()))


def _strings(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node.removeprefix("A: ")
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _strings(child)
