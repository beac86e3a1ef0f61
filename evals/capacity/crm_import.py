"""How long `earmark import` takes for a CRM's table of invented customers, and the memory of both its processes."""

import json
import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from earmark import Client, EarmarkError

SIZES = [int(size) for size in os.environ.get("ROWS", "10000 100000").split()]
EARMARK = [sys.executable, "-m", "earmark"]
SYLLABLES = ["an", "bel", "cor", "da", "el", "fin", "gar", "ha", "is", "jo", "ka", "lo", "mar", "ne", "or", "ri", "sa"]


def write_table(path: Path, rows: int) -> None:
    """Each row is another customer, with a name, a town, a plan and an appointment. One in five has allergies."""
    chance = random.Random(0)

    def word(syllables: int) -> str:
        return "".join(chance.choices(SYLLABLES, k=syllables)).title()

    with path.open("w") as file:
        file.write("Customer ID,Name,City,Plan,Allergies,Appointment ID,Date,Time,Reason,Status\n")
        for n in range(rows):
            day, allergies = date(2099, 1, 1) + timedelta(days=n % 365), "" if n % 5 else "penicillin; latex"
            customer = f"C-{n},{word(2)} {word(4)},{word(2)},Fibre {n % 9 + 1}00,{allergies}"
            file.write(f"{customer},A-{n},{day:%d/%m/%Y},{9 + n % 8}:30,Look at the {word(3)} boiler,Confirmed\n")


@contextmanager
def sidecar(environment: dict[str, str]) -> Iterator[psutil.Process]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with psutil.Popen([*EARMARK, "serve", "--port", str(port)], env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                try:
                    Client(f"http://127.0.0.1:{port}", environment["EARMARK_API_KEY"]).list_keys()
                    break
                except EarmarkError:
                    if process.poll() is not None:
                        raise
                    time.sleep(0.2)
            yield process
        finally:
            process.terminate()


def timed_import(table: Path, server: psutil.Process, environment: dict[str, str]) -> str:
    began, peaks = time.monotonic(), [0, 0]
    with table.with_suffix(".json").open("w+") as report:
        arguments = [*EARMARK, "import", table, "--json"]
        command = psutil.Popen(arguments, env=environment, stdout=report, stderr=subprocess.DEVNULL)
        while command.poll() is None:
            peaks = [max(peak, each.memory_info().rss) for peak, each in zip(peaks, (command, server), strict=True)]
            time.sleep(0.1)
        seconds = time.monotonic() - began
        report.seek(0)
        rows = json.load(report)["rows"]
    return f"{seconds:.0f} s, peak {peaks[0] >> 20} MB in the command and {peaks[1] >> 20} MB in the sidecar, {rows}"


def run() -> None:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("EARMARK_")}
    for size in SIZES:
        with TemporaryDirectory() as scratch:
            table, folder = Path(scratch, "customers.csv"), Path(scratch, "data")
            write_table(table, size)
            own = {"DATA_DIR": str(folder), "API_KEY": os.urandom(16).hex(), "MASTER_KEY": os.urandom(32).hex()}
            environment = inherited | {f"EARMARK_{k}": v for k, v in (own | {"SPEECH__ENABLED": "false"}).items()}
            with sidecar(environment) as server:
                for which in ("first run", "second run"):
                    print(f"{size:,} rows, {which}: {timed_import(table, server, environment)}", flush=True)


if __name__ == "__main__":
    run()
