"""Scores how well Earmark understands other people's words."""

import argparse
from pathlib import Path

from evals import directives, own_relations, sample, speed, translation, understanding

MEASURES = {
    "understanding": understanding,
    "sample": sample,
    "speed": speed,
    "translation": translation,
    "directives": directives,
    "own-relations": own_relations,
}

parser = argparse.ArgumentParser(prog="python -m evals", description=__doc__)
commands = parser.add_subparsers(required=True)
for name, module in MEASURES.items():
    command = commands.add_parser(name, help=module.__doc__)
    command.set_defaults(run=module.run)
    if module.NEEDS_DATA:
        command.add_argument("data", type=Path, help="the folder of public corpora")
options = vars(parser.parse_args())
options.pop("run")(**options)
