"""What sleep and retention do to the bytes that LoCoMo's conversations take in the ledger.

python -m evals memory.sleep PATH/TO/locomo.json
"""

import argparse
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from earmark import Client
from earmark.server.run import running_here
from earmark.settings import load_settings
from evals.shared.locomo import conversations

KEY, RETIRED_DAYS = "a-key-for-this-measurement", 90
SLEEPS = {"a day later": 1, "a year later": 365, f"{RETIRED_DAYS} days after that, with retention": 365 + RETIRED_DAYS}


def report(label: str, client: Client, callers: list[str], folder: Path) -> None:
    with closing(sqlite3.connect(folder / "ledger.db")) as ledger:
        size, pages, free = (
            ledger.execute(f"PRAGMA {p}").fetchone()[0] for p in ("page_size", "page_count", "freelist_count")
        )
    episodes = [episode for caller in callers for episode in client.inspect(caller).episodes]
    count = Counter(episode.status for episode in episodes)
    words = sum(len(episode.text.split()) for episode in episodes if episode.status == "active")
    statuses = (count[status] for status in ("active", "summarised", "retired"))
    print("", label, f"{(pages - free) * size / 2**20:.1f}", words, *statuses, "", sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    histories = {str(at): each.calls for at, each in enumerate(conversations(parser.parse_args().file))}
    own = {
        "api_key": KEY,
        "master_key": "be" * 32,
        "speech": {"enabled": False},
        "retention": {"retired_days": RETIRED_DAYS},
    }
    with TemporaryDirectory() as folder, running_here(load_settings(data_dir=folder, **own)) as url:
        client = Client(url, KEY)
        for caller, calls in histories.items():
            for call in calls:
                turns = [{"speaker": "caller", "name": turn.name, "text": turn.text} for turn in call]
                client.remember(caller, turns, started_at=call[0].said_at, wait=True)
        print("| | Ledger, MB | Active words | Active | Summarised | Retired |")
        report("before sleep", client, list(histories), Path(folder))
        for label, days in SLEEPS.items():
            for caller, calls in histories.items():
                client.sleep(caller, at=calls[-1][0].said_at + timedelta(days=days))
            report(label, client, list(histories), Path(folder))


if __name__ == "__main__":
    main()
