"""How long a new process takes to import the client, and then to load what its first request and first call need."""

import statistics
import subprocess
import sys

RUNS = 15
STEPS = {
    "from earmark import AsyncClient": "from earmark import AsyncClient",
    "then a first live call": "AsyncClient().live(caller='ada')",
    "then a first verb": "import httpx, httpcore, earmark.wire.verbs",
}


def run() -> None:
    program = "import time\n" + "".join(
        f"began = time.perf_counter()\n{step}\nprint(time.perf_counter() - began)\n" for step in STEPS.values()
    )
    runs = [subprocess.check_output([sys.executable, "-c", program]).split() for _ in range(RUNS)]
    for name, times in zip(STEPS, zip(*runs, strict=True), strict=True):
        print(f"{name}: p50 {statistics.median(map(float, times)) * 1000:.0f} ms")


if __name__ == "__main__":
    run()
