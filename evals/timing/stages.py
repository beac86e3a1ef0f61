"""Where a turn's delay goes, from the caller's last word to the complete primer, on real calls at real speed.

    python -m evals timing.stages PATH/TO/harper_valley

The sidecar runs in this process, with a stopwatch around each stage's function.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the `earmark` command sets it

import argparse
import asyncio
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from earmark import AsyncClient
from earmark.engine.live import primers
from earmark.server.run import running_here
from earmark.settings import load_settings
from earmark.store.store import Store
from earmark_models.embedding import OnnxEmbedder
from earmark_models.sound.whisper.recogniser import WhisperRecogniser
from earmark_pipelines.turn.machine import BET_MS
from evals.shared.harper_valley import recorded_calls
from evals.shared.playing import play

STAGES = {
    "Whisper's encoder": (WhisperRecogniser, "_encode"),
    "Whisper's decoder": (WhisperRecogniser, "_decode"),
    "embedding the words": (OnnxEmbedder, "embed"),
    "Qdrant, both collections": (Store, "nearest"),
    "ranking and composing": (primers, "turn_primer"),
}
spans: dict[str, list[tuple[float, float]]] = defaultdict(list)


def add_stopwatch(stage: str, owner: object, name: str) -> None:
    work = getattr(owner, name)

    def timed(*args: Any, **kwargs: Any) -> Any:
        began = time.monotonic()
        try:
            return work(*args, **kwargs)
        finally:
            spans[stage].append((began, time.monotonic()))

    setattr(owner, name, timed)


def busy_ms(stage: str, start: float, end: float) -> float:
    """Overlapping spans, as when a prefetch runs beside a search, count once."""
    total = 0.0
    for began, ended in sorted(spans[stage]):
        total += max(0.0, min(ended, end) - max(began, start))
        start = max(start, ended)
    return total * 1000


async def profile(url: str, corpus: Path, calls: int) -> None:
    history = [{"speaker": "caller", "text": t.text} for _, turns in recorded_calls(corpus, "agent") for t in turns]
    async with AsyncClient(url, "profile") as client:
        await client.remember("profiled", history * 4, wait=True)
        played = [await play(client, "profiled", path) for path, _ in list(recorded_calls(corpus))[:calls]]
    turns = [(t.call_began + t.end_ms / 1000, t.call_began + t.primed_ms / 1000) for call in played for t in call]
    delays = [(primed - spoken) * 1000 for spoken, primed in turns]
    shares = {"the first silent frame": float(BET_MS)}
    shares |= {
        s: float(np.mean([busy_ms(s, spoken + BET_MS / 1000, primed) for spoken, primed in turns])) for s in STAGES
    }
    shares["framing, detection, threads and the socket"] = float(np.mean(delays)) - sum(shares.values())
    print(f"{len(turns)} turns: mean {np.mean(delays):.0f} ms, p50 {np.median(delays):.0f} ms")
    for stage, ms in shares.items():
        print(f"{stage:44}{ms:7.1f} ms {ms / np.mean(delays):5.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--calls", type=int, default=3)
    args = parser.parse_args()
    for stage, (owner, name) in STAGES.items():
        add_stopwatch(stage, owner, name)
    with (
        TemporaryDirectory() as folder,
        running_here(load_settings(data_dir=folder, api_key="profile", master_key="be" * 32)) as url,
    ):
        asyncio.run(profile(url, args.corpus, args.calls))


if __name__ == "__main__":
    main()
