"""From a caller's last word to the complete primer, on real calls at real speed, for Earmark and for stock Whisper.

    python -m evals timing.turns PATH/TO/harper_valley --at-once 1 3

The baseline is the same sidecar, with stock faster-whisper started after 500 ms of silence and no partials.
"""

import argparse
import asyncio
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evals.shared.harper_valley import SpokenTurn, recorded_calls, word_error_rate
from evals.shared.load import Sidecar, serving
from evals.shared.playing import Played, play

STAGGER_S = 1.7
PROGRAMS = {"Earmark": ["-m", "earmark"], "stock": ["-m", "evals.shared.stock_sidecar"]}


def delays_ms(truth: list[SpokenTurn], played: list[Played]) -> list[float]:
    """Of the turns that were heard. Where the sidecar split one, it is the last piece's."""
    pieces = ([p for p in played if p.start_ms < turn.end_ms and p.end_ms > turn.start_ms] for turn in truth)
    return [found[-1].primed_ms - turn.end_ms for turn, found in zip(truth, pieces, strict=True) if found]


async def measure(sidecar: Sidecar, corpus: Path, calls: int, at_once: int) -> str:
    chosen = list(islice(cycle(recorded_calls(corpus)), -(-calls // at_once) * at_once))
    history = [{"speaker": "caller", "text": t.text} for _, turns in recorded_calls(corpus, "agent") for t in turns]
    heard: list[list[Played]] = []
    async with sidecar.client() as client:

        async def after_a_while(place: int, recording: Path) -> list[Played]:
            await asyncio.sleep(place * STAGGER_S)
            return await play(client, str(place), recording)

        for place in range(at_once):
            await client.remember(str(place), history * 4, wait=True)
        for at in range(0, len(chosen), at_once):
            group = enumerate(chosen[at : at + at_once])
            heard += await asyncio.gather(*(after_a_while(place, recording) for place, (recording, _) in group))
    truths = [turns for _, turns in chosen]
    delays = [delay for pair in zip(truths, heard, strict=True) for delay in delays_ms(*pair)]
    errors = word_error_rate(*([" ".join(turn.text for turn in call) for call in side] for side in (truths, heard)))
    p50, p90 = np.percentile(delays, [50, 90], method="higher")
    return f"heard {len(delays)} of {sum(map(len, truths))}, p50 {p50:.0f} ms, p90 {p90:.0f} ms, WER {errors:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--calls", type=int, default=3)
    parser.add_argument("--at-once", type=int, nargs="+", default=[1])
    options = parser.parse_args()
    for at_once in options.at_once:
        for name, program in PROGRAMS.items():
            with TemporaryDirectory() as folder, serving(folder, program, SPEECH__ENABLED="true") as sidecar:
                figures = asyncio.run(measure(sidecar, options.corpus, options.calls, at_once))
            print(f"{name}, {at_once} at once: {figures}", flush=True)


if __name__ == "__main__":
    main()
