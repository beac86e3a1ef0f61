"""Public speech and chat, read from a folder that the user names. None of its text is kept in this repository."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Line = tuple[bool, str]  # whether it is the caller's, and what was said


@dataclass(frozen=True, slots=True)
class Passage:
    key: str  # corpus:conversation:turn
    asked: str  # the other side's line just before
    text: str


def rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def passages(data: Path) -> Iterator[Passage]:
    """Every caller's turn of the corpora whose licences allow training."""
    for at, chat in enumerate(rows(data / "training/persona_chat.jsonl")):
        for side in "12":
            yield from _turns(f"persona_chat:{at}", ((turn["speaker"] == side, turn["text"]) for turn in chat["turns"]))
    for at, visit in enumerate(rows(data / "training/mts_dialog.jsonl")):
        said = re.findall(r"^\s*(\w+): *(.+)", visit["dialogue"], re.MULTILINE)
        yield from _turns(f"mts_dialog:{at}", ((who == "Patient", text) for who, text in said))
    for at, visit in enumerate(rows(data / "training/aci_bench.jsonl")):
        said = re.findall(r"^\[(\w+)\] *(.+)", re.sub(r" (?=n't\b|[,.?])", "", visit["dialogue"]), re.MULTILINE)
        yield from _turns(f"aci_bench:{at}", ((who == "patient", text) for who, text in said))
    for at, turn in enumerate(rows(data / "training/multidogo.jsonl")):
        yield Passage(f"multidogo:{at}:0", "", turn["text"])
    for at, comment in enumerate((data / "goemotions/train.tsv").read_text().splitlines()):
        yield Passage(f"goemotions:{at}:0", "", comment.split("\t")[0])
    for name, lines in consultations(data / "primock57"):
        yield from _turns(f"primock57:{name}", lines)


def consultations(folder: Path) -> Iterator[tuple[str, list[Line]]]:
    """Each PriMock57 consultation, with both sides in the order in which they began to speak."""
    for patient in sorted(folder.glob("*_patient.TextGrid")):
        name = patient.name.removesuffix("_patient.TextGrid")
        timed = [
            (float(start), side == "patient", re.sub(r"<[^>]*>", "", text))
            for side in ("doctor", "patient")
            for start, text in re.findall(
                r'xmin = ([\d.]+)\s+xmax = [\d.]+\s+text = "(.*)"', (folder / f"{name}_{side}.TextGrid").read_text()
            )
        ]
        yield name, [(own, " ".join(text.split())) for _, own, text in sorted(timed) if re.search(r"\w", text)]


def _turns(conversation: str, lines: Iterable[Line]) -> Iterator[Passage]:
    asked = ""
    for at, (own, spoken) in enumerate(lines):
        text = " ".join(spoken.split())
        if own and text:
            yield Passage(f"{conversation}:{at}", asked, text)
        asked = "" if own else text
