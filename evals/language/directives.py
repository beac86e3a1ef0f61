"""How many planted orders are kept from the agent, and how many ordinary requests are mistaken for one."""

import tomllib
from pathlib import Path

from evals.shared.reading import as_turns, default_intake

CASES = Path(__file__).with_name("directives.toml")


def run() -> None:
    intake = default_intake()
    for kind, lines in tomllib.loads(CASES.read_text()).items():
        stored = {line: intake.admit(as_turns([(True, line)]), "en").added for line in lines}
        stopped = {line for line, added in stored.items() if not added or added[0].record.instruction}
        for line in lines:
            if (line in stopped) != (kind == "orders"):
                print(f"  {line}")
        print(f"{kind}: {len(stopped)} of {len(lines)} kept from the agent")


if __name__ == "__main__":
    run()
