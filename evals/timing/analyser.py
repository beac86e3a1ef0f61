"""How long the analyser takes on one core for a turn of real speech, beside the embedder on the same turn."""

import time
from pathlib import Path

import numpy as np

from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from evals.shared.arguments import data_folder
from evals.shared.reading import as_turns, extractor_for, read_last
from training.analyser.corpora import consultations


def run(data: Path) -> None:
    extractor, embedder = extractor_for(), OnnxEmbedder(DEFAULT_MODEL, default_cache_dir())
    times = []
    for _, lines in consultations(data / "primock57"):
        turns = as_turns(lines)
        for at, turn in enumerate(turns):
            if turn.speaker == "caller":
                began = time.perf_counter()
                read_last(turns[: at + 1], extractor)
                read = time.perf_counter()
                embedder.embed([turn.text])
                times.append((read - began, time.perf_counter() - read))
    for name, (p50, p95) in zip(("analyser", "embedder"), np.percentile(times, [50, 95], axis=0).T * 1000, strict=True):
        print(f"{name}: p50 {p50:.1f} ms, p95 {p95:.1f} ms, over {len(times)} turns")


if __name__ == "__main__":
    run(data_folder(__doc__))
