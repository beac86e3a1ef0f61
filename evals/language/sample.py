"""Prints facts drawn at random from conversations that were neither trained on nor labelled, for someone to judge."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from earmark_pipelines.factual import beliefs
from earmark_pipelines.records import Turn
from evals.shared.arguments import data_folder
from evals.shared.reading import as_turns, extractor_for, read_last
from training.analyser.corpora import Line, consultations

DRAWN = {"primock57": 100, "locomo": 100}


def _calls(corpus: str, data: Path) -> Iterator[list[Line]]:
    if corpus == "primock57":
        yield from (lines for name, lines in consultations(data / corpus) if name.startswith("day2"))
        return
    for path in sorted((data / corpus).glob("*.json")):
        for sample in json.loads(path.read_text()):
            for day in (turns for turns in sample["conversation"].values() if isinstance(turns, list)):
                for caller in sorted({turn["speaker"] for turn in day}):
                    yield [(turn["speaker"] == caller, turn["text"]) for turn in day]


def run(data: Path) -> None:
    extractor = extractor_for()
    for corpus, wanted in DRAWN.items():
        found = []
        for lines in _calls(corpus, data):
            read: list[Turn] = []
            for turn in as_turns(lines):
                read.append(read_last([*read, turn], extractor) if turn.speaker == "caller" else turn)
            for fact in beliefs([claim for turn in read for claim in turn.claims], extractor.relations).facts:
                at = int(fact.sources[0].turn_id or 0)
                found.append((fact.text, " ".join(lines[at - 2][1].split()[-20:]) if at > 1 else "", lines[at - 1][1]))
        print(f"# {corpus}: {len(found)} facts")
        for row in random.Random(3).sample(found, min(wanted, len(found))):
            print(*row, sep="\t")


if __name__ == "__main__":
    run(data_folder(__doc__))
