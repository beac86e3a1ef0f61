"""Earmark's recogniser beside stock faster-whisper: the same model, the same audio, one run.

python -m evals timing.speech PATH/TO/harper_valley
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the `earmark` command sets it

import argparse
import time
from pathlib import Path

import numpy as np
from faster_whisper import decode_audio

from earmark_models.cache import default_cache_dir, whisper_folder, whisper_onnx_folder
from earmark_models.sound.audio import RATE
from earmark_models.sound.speech import Attempt, Utterance
from earmark_models.sound.whisper.recogniser import WhisperRecogniser
from earmark_pipelines.turn.machine import LONGEST_PIECE_MS, PAUSE_MS
from evals.shared.harper_valley import recorded_calls, word_error_rate
from evals.shared.stock_sidecar import StockRecogniser

LEAD_IN_MS = 250


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default="openai/whisper-base.en")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()

    clips, truths = [], []
    for side in ("caller", "agent"):
        for recording, turns in recorded_calls(args.corpus, side):
            audio = decode_audio(str(recording))
            for turn in turns:
                if turn.end_ms - turn.start_ms <= LONGEST_PIECE_MS:  # a longer one never reaches the recogniser whole
                    span_ms = max(0, turn.start_ms - LEAD_IN_MS), turn.end_ms + PAUSE_MS
                    clips.append(audio[slice(*(ms * RATE // 1000 for ms in span_ms))])
                    truths.append(turn.text)

    folder = whisper_folder(args.model, default_cache_dir())
    recognisers = {
        "stock": StockRecogniser(folder, threads=args.threads),
        "Earmark": WhisperRecogniser(whisper_onnx_folder(args.model, default_cache_dir()), threads=args.threads),
    }
    heard: dict[str, list[str]] = {name: [] for name in recognisers}
    times_ms: dict[str, list[float]] = {name: [] for name in recognisers}
    recognisers["stock"].transcribe(Utterance(clips[0], "en"), Attempt())
    for clip in clips:
        for name, recogniser in recognisers.items():
            began = time.perf_counter()
            heard[name].append(recogniser.transcribe(Utterance(clip, "en"), Attempt(alone=True)).text)
            times_ms[name].append((time.perf_counter() - began) * 1000)

    print(f"{len(clips)} turns, {args.model}, int8, {args.threads} threads")
    for name in recognisers:
        p50, p90 = np.percentile(times_ms[name], [50, 90])
        print(f"{name:8} p50 {p50:5.0f} ms   p90 {p90:5.0f} ms   WER {word_error_rate(truths, heard[name]):.1%}")
    print(f"{np.median(times_ms['stock']) / np.median(times_ms['Earmark']):.1f} times as fast at p50")


if __name__ == "__main__":
    main()
