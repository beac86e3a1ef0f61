"""The public corpora with this project's labels, which are model-labelled and stored as offsets."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from training.analyser.corpora import Passage, passages
from training.analyser.examples import Chunk, Example, Said

LABELS = Path(__file__).with_name("labels")
# `^` for the other side's line, the offsets, the kind and its marks
LABEL = re.compile(r"(\^?)(\d+)-(\d+):([a-z]+)(\S*)")
HELD_BACK_ONE_IN = 8


def is_held_back(key: str) -> bool:
    """Whole conversations are kept for measuring, and so is all of PriMock57's second day."""
    conversation = key.rpartition(":")[0]
    return ":day2" in conversation or zlib.crc32(conversation.encode()) % HELD_BACK_ONE_IN == 0


def labelled(data: Path, *, held_back: bool) -> Iterator[tuple[str, Example]]:
    """Each turn that has a row, with its key. A row with no labels says that the turn tells nothing."""
    rows = (row.partition("\t") for path in sorted(LABELS.glob("*.tsv")) for row in path.read_text().splitlines())
    labels = {key: found for key, _, found in rows}
    for passage in passages(data):
        if passage.key in labels and is_held_back(passage.key) == held_back:
            yield passage.key, _example(passage, labels[passage.key])


def _example(passage: Passage, labels: str) -> Example:
    turns = []
    for side, text in (("^", passage.asked), ("", passage.text)):
        spans = [(int(start), int(end), *label) for at, start, end, *label in LABEL.findall(labels) if at == side]
        chunks, done = [], 0
        for start, end, kind, marks in sorted(spans):
            chunks += [Chunk(text[done:start]), Chunk(text[start:end], kind, marks)]
            done = end
        if text:
            turns.append(Said(not side, tuple(chunk for chunk in (*chunks, Chunk(text[done:])) if chunk.text)))
    return Example(tuple(turns))
