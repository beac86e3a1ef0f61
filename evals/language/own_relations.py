"""How many of a tenant's own facts are read right, in words unlike its examples, and how many are invented."""

import tomllib
from pathlib import Path

from earmark_pipelines.factual import Relation
from evals.shared.reading import as_turns, extractor_for, read_last

CASES = Path(__file__).with_name("own_relations.toml")


def run() -> None:
    right, invented = [], []
    for name, case in tomllib.loads(CASES.read_text()).items():
        extractor = extractor_for([Relation(name=name, examples=tuple(case["examples"]))])
        for script, value in [*case["said"].items(), *((script, None) for script in case["nothing"])]:
            lines = [(not line.startswith("A: "), line.removeprefix("A: ")) for line in script.split(" >> ")]
            claims = read_last(as_turns(lines), extractor).claims
            found = [claim.value for claim in claims if claim.relation == name and claim.state == "holds"]
            if value:
                right.append(len(found) == 1 and value in found[0])
            else:
                invented.append(bool(found))
            if not right[-1] if value else found:
                print(f"{name}: {script} -> {found}")
    print(f"right {sum(right)} of {len(right)}, invented {sum(invented)} of {len(invented)}")


if __name__ == "__main__":
    run()
