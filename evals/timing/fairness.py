"""Whether one request can stall the rest, against a real server. Run it on a quiet machine.

It exits 1 if a wide body takes over 0.2 s to refuse, a one-turn `remember` over 1 s beside a long one, or ten times the
text over twenty times the time.
"""

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from uuid import uuid4

import httpx

from evals.timing.recall import server

REFUSAL_S, SHORT_CALL_S, MOST_GROWTH = 0.2, 1.0, 20
LONG_CALL_TURNS = 2000
SHORT_TEXT, LONG_TEXT = 2000, 20_000
REPEATED = ["I like tea and ", "one two ", "my password is ", "forget that, ", "I'm worried, what ", "\u0301\u0323"]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def beside(main: Callable[[], object], other: Callable[[], object]) -> tuple[float, list[float]]:
    """The time of `main`, and of each `other` that was done meanwhile."""
    with ThreadPoolExecutor(1) as thread:
        running, others = thread.submit(seconds, main), []
        while not others or not running.done():
            others.append(seconds(other))
            time.sleep(others[-1])
        return running.result(), others


def remember(http: httpx.Client, *texts: str, caller: str | None = None, wait: bool = False) -> None:
    turns = [{"speaker": "caller", "text": text} for text in texts]
    call = {"caller": caller or uuid4().hex, "turns": turns, "wait": wait}
    http.post("/v1/remember", json=call, timeout=None).raise_for_status()


def recall(http: httpx.Client) -> None:
    http.post("/v1/recall", json={"caller": "ada", "query": "What do I keep?"}).raise_for_status()


def refused(http: httpx.Client, body: bytes) -> None:
    if (status := http.post("/v1/remember", content=body).status_code) != 422:
        sys.exit(f"A body of unknown fields got {status}, not 422.")


def wide_bodies(http: httpx.Client) -> bool:
    print(f"A recall alone: {median(seconds(partial(recall, http)) for _ in range(9)) * 1000:.0f} ms")
    slowest = 0.0
    for fields in (500_000, 240_000):  # the second is just few enough to be parsed
        body = json.dumps({f"x{number}": 0 for number in range(fields)}).encode()
        took, recalls = beside(partial(refused, http, body), partial(recall, http))
        print(
            f"{fields:,} unknown fields: refused in {took * 1000:.0f} ms, slowest recall {max(recalls) * 1000:.0f} ms"
        )
        slowest = max(slowest, took)
    return slowest < REFUSAL_S


def short_beside_long(http: httpx.Client) -> bool:
    short = partial(remember, http, "I keep bees.")
    print(f"One turn alone: {median(seconds(short) for _ in range(9)) * 1000:.0f} ms")
    texts = [f"The parcel for shelf {number} was late again." for number in range(LONG_CALL_TURNS)]
    slowest = {}
    for wait in (False, True):
        took, shorts = beside(partial(remember, http, *texts, wait=True), partial(short, wait=wait))
        slowest[wait] = max(shorts)
        print(
            f"One turn with wait={wait}, beside {LONG_CALL_TURNS:,} that took {took:.1f} s to store and fuse: "
            f"median {median(shorts) * 1000:.0f} ms, slowest {max(shorts) * 1000:.0f} ms"
        )
    return slowest[False] < SHORT_CALL_S


def growth_with_text(http: httpx.Client) -> bool:
    def best_of_three(text: str) -> float:
        return min(seconds(partial(remember, http, text, wait=True)) for _ in range(3))

    growths = []
    for words in REPEATED:
        short, long = (best_of_three((words * length)[:length]) for length in (SHORT_TEXT, LONG_TEXT))
        growths.append(long / short)
        print(f"{words!a:22} {SHORT_TEXT:,} characters: {short:.2f} s, {LONG_TEXT:,}: {long:.2f} s, {growths[-1]:.1f}x")
    return max(growths) < MOST_GROWTH


def main() -> None:
    with server() as http:
        remember(http, "I keep bees.", caller="ada", wait=True)
        missed = [part.__name__ for part in (wide_bodies, short_beside_long, growth_with_text) if not part(http)]
    if missed:
        sys.exit(f"Missed: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
