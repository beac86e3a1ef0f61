"""Precision and recall by relation, on the labelled conversations that training holds back."""

from collections import Counter, defaultdict
from pathlib import Path

from earmark_pipelines.claims import CALLER, Claim
from earmark_pipelines.factual.matching import stems
from earmark_pipelines.factual.reading.certainty import KINDRED
from evals.shared.arguments import data_folder
from evals.shared.reading import as_turns, extractor_for, read_last
from training.analyser.examples import Chunk
from training.analyser.labelled import labelled


def agrees(claim: Claim, label: Chunk) -> bool:
    """On the relation or one akin to it, on the state, on whether it is the caller's, and on a word of the value."""
    akin = claim.relation == label.kind or any({claim.relation, label.kind} <= set(group) for group in KINDRED)
    whose = (claim.subject != CALLER) == (label.owner == "other")
    return akin and whose and claim.state == label.state and bool(stems(claim.value) & stems(label.text))


def run(data: Path) -> None:
    extractor = extractor_for()
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, example in labelled(data, held_back=True):
        claims = [claim for claim in read_last(as_turns(example.lines), extractor).claims if claim.kind == "fact"]
        labels = [label for label in example.labels if label.kind in extractor.relations]
        totals = ("~all", f"~{key.partition(':')[0]}")
        for claim in claims:
            for row in (claim.relation, *totals):
                counts[row].update(claimed=1, right=any(agrees(claim, label) for label in labels))
        for label in labels:
            for row in (label.kind, *totals):
                counts[row].update(labelled=1, found=any(agrees(claim, label) for claim in claims))
    print(f"{'':14}{'precision':>18}{'recall':>18}")
    for row, n in sorted(counts.items()):
        print(f"{row.lstrip('~'):14}{_share(n['right'], n['claimed']):>18}{_share(n['found'], n['labelled']):>18}")


def _share(part: int, whole: int) -> str:
    return f"{part:d}/{whole} {part / whole:4.0%}" if whole else "-"


if __name__ == "__main__":
    run(data_folder(__doc__))
