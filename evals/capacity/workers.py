"""Turns a second with each number of workers, from calls on host transcripts that never pause.

The load comes from this process, on the sidecar's own cores, and the after-call work is left until afterwards.
"""

import argparse
import asyncio
import random
import time
from tempfile import TemporaryDirectory

from earmark import AsyncClient
from earmark.wire import live
from evals.shared.load import Sidecar, history, question, serving, statement


async def keep_talking(client: AsyncClient, number: int, until: float, all_done: asyncio.Barrier) -> int:
    dice, stored, turns = random.Random(number), asyncio.Semaphore(0), 0
    async with client.live(caller=f"caller {number}", deadline_s=60) as call:
        call.on_event(lambda event: stored.release() if isinstance(event, live.Stored) else None)
        while time.monotonic() < until:
            call.transcript("caller", text := (question if turns % 2 else statement)(dice))
            await call.get_primer(text)
            call.transcript("agent", "Thank you, I have noted that. Is there anything else?")
            await stored.acquire()
            turns += 1
        await all_done.wait()
        await call.end(discard=True, timeout_s=120)
    return turns


async def measure(sidecar: Sidecar, calls: int, seconds: float) -> str:
    async with sidecar.client() as client:
        for number in range(calls):
            await client.remember(f"caller {number}", history(random.Random(number), 20), wait=True)
        all_done, began, cpu_s = asyncio.Barrier(calls + 1), time.monotonic(), sidecar.cpu_s()
        own_s = sum(sidecar.process.cpu_times()[:2])
        talking = asyncio.gather(*(keep_talking(client, n, began + seconds, all_done) for n in range(calls)))
        await all_done.wait()
        took_s, cpu_s = time.monotonic() - began, sidecar.cpu_s() - cpu_s
        own_s = sum(sidecar.process.cpu_times()[:2]) - own_s
        turns = sum(await talking)
    return (
        f"{turns / took_s:.1f} turns a second on {cpu_s / took_s:.2f} cores; "
        f"{cpu_s / turns * 1000:.1f} ms of CPU a turn, "
        f"of which {own_s / turns * 1000:.1f} in the process that holds the sockets"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", nargs="+", default=["1", "2"])
    parser.add_argument("--calls", type=int, default=24)
    parser.add_argument("--seconds", type=float, default=15)
    options = parser.parse_args()
    for workers in options.workers:
        with TemporaryDirectory() as folder, serving(folder, WORKERS=workers) as sidecar:
            print(f"workers = {workers}:", asyncio.run(measure(sidecar, options.calls, options.seconds)), flush=True)


if __name__ == "__main__":
    main()
