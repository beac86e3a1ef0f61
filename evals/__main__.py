"""Every measure of quality and speed. A measure's own --help says what it takes."""

import argparse
import ast
import runpy
import sys
from pathlib import Path

HERE = Path(__file__).parent


def measures() -> dict[str, str]:
    """Each one's name and first line. They are not imported, since some need packages of their own."""
    paths = (path for path in sorted(HERE.glob("*/[a-z]*.py")) if path.parent.name != "shared")
    described = {f"{path.parent.name}.{path.stem}": ast.get_docstring(ast.parse(path.read_bytes())) for path in paths}
    return {name: (text or "").partition("\n")[0] for name, text in described.items()}


def main() -> None:
    known = measures()
    listing = "\n".join(f"  {name:24}{summary}" for name, summary in known.items())
    parser = argparse.ArgumentParser(
        "python -m evals", description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=known, metavar="MEASURE")
    chosen = parser.parse_args(sys.argv[1:2] or ["--help"]).measure
    del sys.argv[1]
    sys.path.append(str(HERE.parent / "tests"))  # some measures use the tests' hosts and sidecars
    runpy.run_module(f"evals.{chosen}", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
