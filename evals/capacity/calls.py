"""`get_primer` with many calls at once on host transcripts, and with audio for prosody, against one call alone.

The load comes from this process, on the sidecar's own cores. It exits 1 if a turn is lost or a p95 is over 25 ms.
"""

import argparse
import asyncio
import random
import sys
import time
from tempfile import TemporaryDirectory

from earmark.cli.calls.playback import DEMO
from earmark.cli.calls.recording import Recording
from evals.shared.load import Sidecar, Tally, history, percentile, serving, talk

TARGET_MS = 25


async def measure(sidecar: Sidecar, calls: int, turns: int, every_s: float, voice: Recording | None = None) -> bool:
    def spent() -> list[float]:
        return [sidecar.cpu_s(), sidecar.after_call_cpu_s(), sidecar.metric("work_seconds_sum", queue="write")]

    tally, before, began = Tally(), spent(), time.perf_counter()
    async with sidecar.client() as client:
        await asyncio.gather(*(talk(client, f"caller {n}", turns, every_s, tally, voice) for n in range(calls)))
    took_s = time.perf_counter() - began
    while sidecar.metric("queue_depth", queue="unfused_calls"):  # noqa: ASYNC110
        await asyncio.sleep(0.5)
    said, p95 = calls * turns, percentile(tally.primer_ms, 95)
    server, after_call, writing = ((now - then) / said * 1000 for now, then in zip(spent(), before, strict=True))
    print(
        f"{calls} at once{', with audio' if voice else ''}, for {took_s:.0f} s: get_primer p50 "
        f"{percentile(tally.primer_ms, 50):.1f} ms, p95 {p95:.1f} ms, p99 {percentile(tally.primer_ms, 99):.1f} ms\n"
        f"  of {said} turns, {tally.stored} stored, {tally.with_memories} primed, {tally.with_prosody} with prosody\n"
        f"  a turn: {server:.1f} ms of the server's CPU, {after_call:.1f} ms after the call, {writing:.1f} ms writing"
        f"; a call opens in {percentile(tally.opening_ms, 50):.0f} ms; resident {sidecar.resident_mb():.0f} MB"
    )
    return p95 <= TARGET_MS and tally.stored == said


async def run(sidecar: Sidecar, options: argparse.Namespace) -> bool:
    async with sidecar.client() as client:
        for n in range(max(options.calls, options.audio_calls, 1)):
            await client.remember(f"caller {n}", history(random.Random(n), options.history), wait=True)
    held = [await measure(sidecar, 1, 4 * options.turns, options.every_s / 10)]
    if options.calls:
        held.append(await measure(sidecar, options.calls, options.turns, options.every_s))
    if options.audio_calls:
        voice = Recording(DEMO / "synthetic-call-1.ogg")
        held.append(await measure(sidecar, options.audio_calls, options.turns, options.every_s, voice))
    return all(held)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100)
    parser.add_argument("--audio-calls", type=int, default=25)
    parser.add_argument("--turns", type=int, default=12, help="of each call")
    parser.add_argument("--every-s", type=float, default=5)
    parser.add_argument("--history", type=int, default=20, help="turns remembered of each caller beforehand")
    parser.add_argument("--postgres", metavar="URL", help="an empty database, to use in place of SQLite and Edge")
    parser.add_argument("--workers", default="", help="unless given, one for each core")
    options = parser.parse_args()
    fleet = {"FLEET__POSTGRES_URL": options.postgres} if options.postgres else {}
    with TemporaryDirectory() as folder, serving(folder, WORKERS=options.workers, **fleet) as sidecar:
        held = asyncio.run(run(sidecar, options))
    sys.exit(not held)


if __name__ == "__main__":
    main()
