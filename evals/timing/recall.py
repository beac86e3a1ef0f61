"""Recall's time with 1,000 and with 10,000 memories for one caller, against a real server. Run it on a quiet machine.

It exits 1 if the larger history's p95 is more than twice the smaller's.
"""

import argparse
import os
import random
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryDirectory

import httpx

KEY = "a-key-for-this-benchmark"
FIRST_CALL = datetime(2024, 1, 1, tzinfo=UTC)
TURNS_A_CALL = 100
PEOPLE = ["Ana", "Ben", "Carl", "Dina", "Eve", "Finn", "Gus", "Hana", "Ivan", "Jo", "Kim", "Leo"]
ACTS = ["sold", "lost", "fixed", "bought", "painted", "found", "ordered", "broke", "cleaned", "returned"]
THINGS = ["bikes", "lamps", "boots", "chairs", "phones", "tents", "books", "clocks", "rugs", "maps", "drums", "keys"]
PLACES = ["Leeds", "Paris", "Rome", "Oslo", "Cairo", "Lima", "Tokyo", "Delhi", "Boston", "Madrid"]


@contextmanager
def server() -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("EARMARK_")}
    environment |= {"EARMARK_API_KEY": KEY, "EARMARK_MASTER_KEY": "be" * 32, "EARMARK_SPEECH__ENABLED": "false"}
    headers = {"Authorization": f"Bearer {KEY}"}
    with (
        TemporaryDirectory() as folder,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120, trust_env=False) as http,
    ):
        command = [sys.executable, "-m", "earmark", "serve", "--data-dir", folder, "--port", str(port)]
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        try:
            while not _healthy(http):
                if process.poll() is not None:
                    sys.exit("The server did not start.")
                time.sleep(0.2)
            yield http
        finally:
            process.terminate()
            process.wait()


def _healthy(http: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return http.get("/healthz").is_success
    return False


def fill(http: httpx.Client, size: int) -> None:
    said = [f"{who} {act} {thing} in {at}" for who in PEOPLE for act in ACTS for thing in THINGS for at in PLACES]
    said = random.Random(0).sample(said, size)
    for day, first in enumerate(range(0, size, TURNS_A_CALL)):
        turns = [{"speaker": "caller", "text": text} for text in said[first : first + TURNS_A_CALL]]
        call = {"caller": str(size), "turns": turns, "started_at": (FIRST_CALL + timedelta(days=day)).isoformat()}
        http.post("/v1/remember", json=call | {"wait": True}).raise_for_status()


def recall_ms(http: httpx.Client, size: int, query: str, halfway: bool) -> float:
    at = {"at": (FIRST_CALL + timedelta(days=size / TURNS_A_CALL / 2)).isoformat()} if halfway else {}
    began = time.perf_counter()
    reply = http.post("/v1/recall", json={"caller": str(size), "query": query, **at}).raise_for_status()
    took = (time.perf_counter() - began) * 1000
    if not reply.json()["memories"]:
        sys.exit(f"Nothing was recalled for {query!r}.")
    return took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 10_000])
    sizes = parser.parse_args().sizes
    queries = [f"Do you remember who {act} the {thing}?" for act in ACTS for thing in THINGS]
    ratios = []
    with server() as http:
        for size in sizes:
            fill(http, size)
            recall_ms(http, size, queries[0], halfway=False)  # loads the working set
        for halfway in (False, True):
            # The sizes take turns, so that a busy moment slows both.
            times = zip(*([recall_ms(http, size, query, halfway) for size in sizes] for query in queries), strict=True)
            small, large = (statistics.quantiles(each, n=20)[-1] for each in times)
            ratios.append(large / small)
            label = "with `at` halfway" if halfway else "now"
            print(f"{label}: p95 {small:.1f} ms with {sizes[0]}, {large:.1f} ms with {sizes[1]} ({ratios[-1]:.2f}x)")
    sys.exit(max(ratios) > 2)


if __name__ == "__main__":
    main()
