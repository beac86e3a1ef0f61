"""A profile's time for a caller with a long history, against a real server. Run it on a quiet machine.

It exits 1 if the p95 is over 20 ms.
"""

import statistics
import sys
import time

from evals.timing.recall import fill, server

TURNS, MATTERS, REQUESTS, TARGET_MS = 1000, 5, 200, 20


def main() -> None:
    caller, times = {"caller": str(TURNS)}, []
    with server() as http:
        fill(http, TURNS)
        for number in range(MATTERS):
            matter = {"kind": "ticket", "about": f"Fault on line {number}"}
            http.post("/v1/matters/create", json=caller | matter).raise_for_status()
        for _ in range(REQUESTS):
            began = time.perf_counter()
            reply = http.post("/v1/profile", json=caller).raise_for_status()
            times.append((time.perf_counter() - began) * 1000)
            if len(reply.json()["matters"]) != MATTERS:
                sys.exit("The profile lacks the open matters.")
    p95 = statistics.quantiles(times, n=20)[-1]
    print(f"first {times[0]:.1f} ms, p95 {p95:.1f} ms with {TURNS} turns")
    sys.exit(p95 > TARGET_MS)


if __name__ == "__main__":
    main()
