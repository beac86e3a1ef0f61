import argparse
from pathlib import Path


def data_folder(description: str | None) -> Path:
    """For a measure whose one argument is the folder of public corpora."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public corpora")
    return Path(parser.parse_args().data)
