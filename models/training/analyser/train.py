"""Trains the analyser on a CPU and writes its weights."""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import torch

from earmark_models.analyser import WEIGHTS
from training.analyser.examples import Example
from training.analyser.export import export, fit_bridge
from training.analyser.fitting import batches, encoded, fit
from training.analyser.labelled import labelled
from training.analyser.markup import phrasings
from training.analyser.network import Network, base
from training.analyser.roughen import as_in_a_call
from training.overlap import Measured, checks_in

EMPTY_TURNS_KEPT = 0.6  # in each pass, of the corpora's turns that tell nothing
BRIDGE_SENTENCES = 9000


def one_pass(corpora: list[Example], measured: Measured, rng: random.Random) -> Iterator[Example]:
    """Each pass draws other values, and roughens them in other ways."""
    drawn = [phrasing.example(rng) for phrasing in phrasings() for _ in range(int(phrasing.draws + rng.random()))]
    drawn += [example for example in corpora if example.labels or rng.random() < EMPTY_TURNS_KEPT]
    drawn = [example for example in drawn if not measured.has_near_copy_of(example.turns[-1].text)]
    ordinary = defaultdict(list)
    for example in drawn:
        if example.act in ("any", "request", "question") and 3 < len(example.turns[-1].text.split()) < 18:
            ordinary[example.language].append(example)
    return (as_in_a_call(example, ordinary[example.language], rng) for example in drawn)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public corpora")
    parser.add_argument("--keep-out", type=Path, nargs="*", default=[], help="YAML files of calls that measure it")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--passes", type=int, default=5)
    parser.add_argument("--rate", type=float, default=3e-4)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--checkpoint", type=Path, help="keep the float weights here, and go on from any that are")
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    rng = random.Random(args.seed)
    corpora = [example for _, example in labelled(args.data, held_back=False)]
    held_back = (example.turns[-1].text for _, example in labelled(args.data, held_back=True))
    measured = Measured([*held_back, *checks_in(args.data, args.keep_out)])
    passes = [list(one_pass(corpora, measured, rng)) for _ in range(args.passes)]
    tokenizer, weights = base(turn.text for examples in passes for example in examples for turn in example.turns)
    network = Network(weights)
    if args.checkpoint and args.checkpoint.exists():
        network.load_state_dict(torch.load(args.checkpoint), strict=False)

    def save(_: int = 0) -> None:
        if args.checkpoint:  # the pieces are frozen, and differ with the texts
            torch.save({k: v for k, v in network.state_dict().items() if k != "pieces.weight"}, args.checkpoint)

    data = [b for examples in passes for b in batches(filter(None, (encoded(e, tokenizer) for e in examples)), rng)]
    fit(network, data, args.rate, save)
    save()
    english = [example.turns[-1].text for example in passes[0] if example.language == "en"]
    fit_bridge(network, tokenizer, [text for text in rng.sample(english, BRIDGE_SENTENCES) if text.strip()])
    export(network, tokenizer, args.out)


if __name__ == "__main__":
    main()
