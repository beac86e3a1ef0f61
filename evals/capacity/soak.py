"""Resident memory while calls come and go, against its own level after a warm-up of the first third.

Every call is from a new caller, and one in ten is then forgotten. The cache is made small, so that it fills during
the warm-up. The index is a mapped file that grows with what is stored, so the memory that is judged is the rest:
Linux's RssAnon. It exits 1 if a turn is lost, or if that grows by over a twentieth from the second third to the last.
"""

import argparse
import asyncio
import statistics
import sys
import time
from itertools import count
from tempfile import TemporaryDirectory

from evals.shared.load import Sidecar, Tally, percentile, serving, talk

SAMPLES = 30
TURNS_A_CALL = 8


async def soak(sidecar: Sidecar, options: argparse.Namespace) -> bool:
    tally, numbers, samples = Tally(), count(), []
    until = time.monotonic() + options.minutes * 60

    async def line() -> None:
        async with sidecar.client() as client:
            while time.monotonic() < until:
                number = next(numbers)
                await talk(client, f"caller {number}", TURNS_A_CALL, options.every_s, tally)
                if number % 10 == 9:
                    await client.forget(f"caller {number}")

    async def watch() -> None:
        for _ in range(SAMPLES):
            await asyncio.sleep(options.minutes * 60 / SAMPLES)
            samples.append((sidecar.unmapped_mb(), sidecar.resident_mb()))

    await asyncio.gather(watch(), *(line() for _ in range(options.calls)))
    thirds = [samples[at : at + SAMPLES // 3] for at in range(0, SAMPLES, SAMPLES // 3)]
    levels = [[statistics.median(kind) for kind in zip(*third, strict=True)] for third in thirds]
    for name, (unmapped, resident) in zip(("warm-up", "second third", "last third"), levels, strict=True):
        print(f"{name}: {unmapped:.0f} MB, or {resident:.0f} MB with mapped files")
    said = len(tally.primer_ms)
    print(f"{next(numbers)} calls, {tally.stored} of {said} turns stored, p95 {percentile(tally.primer_ms, 95):.1f} ms")
    return tally.stored == said and levels[2][0] <= 1.05 * levels[1][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--calls", type=int, default=25, help="at once")
    parser.add_argument("--every-s", type=float, default=5)
    parser.add_argument("--cache-mb", type=int, default=8)
    options = parser.parse_args()
    with TemporaryDirectory() as folder, serving(folder, LIMITS__CACHE_MB=str(options.cache_mb)) as sidecar:
        flat = asyncio.run(soak(sidecar, options))
    sys.exit(not flat)


if __name__ == "__main__":
    main()
