"""Measures what Gaussian noise on stored embeddings costs: LoCoMo's evidence recall@5 for each epsilon."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import mean

import numpy as np

from earmark_models.analyser import OnnxAnalyser
from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_pipelines.episodes import is_episode, part_passages, whole_passage
from earmark_pipelines.factual import Extractor, load_relations
from earmark_pipelines.intake.intake import Intake
from earmark_pipelines.intake.noise import Noise, with_noise
from earmark_pipelines.ports import Embedder, Vector
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.search.ranking import rank
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Entry
from earmark_pipelines.redaction import Redactor
from evals.shared.locomo import conversations

LIMIT = 5


class EmbeddedOnce:
    def __init__(self, embedder: Embedder) -> None:
        self.model_id, self.dimensions = embedder.model_id, embedder.dimensions
        self._vector = cache(lambda text: embedder.embed([text])[0])

    def embed(self, texts: Sequence[str]) -> Vector:
        return np.array([self._vector(text) for text in texts], np.float32).reshape(-1, self.dimensions)


def recalls(
    entries: list[Entry], questions: list[tuple[str, set[str]]], embedder: Embedder, noise: Noise | None
) -> Iterator[tuple[float, float]]:
    """For each question: by Earmark's ranking, and by the nearest vectors alone."""
    embed = with_noise(embedder, noise).embed
    noisy = [
        replace(entry, vectors=embed([whole_passage(turn), *part_passages(turn)])) if is_episode(turn) else entry
        for entry in entries
        for turn in [entry.record]
    ]
    memory = WorkingSet()
    memory.update(noisy)
    wholes = {entry.record.id: entry.vectors[0] for entry in noisy if entry.vectors is not None}
    ids, vectors = list(wholes), np.stack(list(wholes.values()))
    for text, evidence in questions:
        (vector,) = embedder.embed([text])
        ranked = {hit.turn.id for hit in rank(memory, Query(text=text, vector=vector), LIMIT)}
        nearest = {ids[row] for row in np.argsort(-(vectors @ vector))[:LIMIT]}
        yield len(ranked & evidence) / len(evidence), len(nearest & evidence) / len(evidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder holding locomo/locomo.json")
    parser.add_argument("--conversations", type=int, default=3)
    parser.add_argument("--epsilons", type=float, nargs="+", default=[0.5, 1, 10, 50, 100, 300, 1000, 3000, 10_000])
    parser.add_argument("--delta", type=float, default=1e-5)
    arguments = parser.parse_args()
    embedder = EmbeddedOnce(OnnxEmbedder(DEFAULT_MODEL, default_cache_dir()))
    intake = Intake(Redactor(), embedder, Extractor(OnnxAnalyser(), embedder, load_relations()))
    histories = []
    for conversation in islice(conversations(arguments.data / "locomo" / "locomo.json"), arguments.conversations):
        entries = [entry for call in conversation.calls for entry in intake.admit(call, "en").added]
        histories.append((entries, conversation.questions))
    print(f"{sum(len(turns) for turns, _ in histories)} turns, {sum(len(asked) for _, asked in histories)} questions")
    print("| Epsilon | Sigma | SNR, dB | Recall@5 | By vectors alone |\n|---|---|---|---|---|")
    for noise in (None, *(Noise(epsilon, arguments.delta) for epsilon in arguments.epsilons)):
        found = [pair for history in histories for pair in recalls(*history, embedder, noise)]
        level = (f"{noise.epsilon:g}", *noise.describe(embedder.dimensions).values()) if noise else ("off", 0, "")
        print("|", " | ".join([*map(str, level), *(f"{mean(column):.2f}" for column in zip(*found, strict=True))]), "|")


if __name__ == "__main__":
    main()
