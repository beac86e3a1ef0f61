"""Does feedback help a tenant whose callers differ from the defaults, and spare one whose callers don't?

python -m evals memory.feedback PATH/TO/locomo.json

Each tenant is LoCoMo with one thing changed. The host is simulated: it is shown five memories for each of 100
questions, and says "helped" of an evidence turn and "wrong" of any other, which makes 500 outcomes. Recall@5 is then
measured on the other questions, with the weights that a sidecar would draw for them.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import numpy as np

from earmark_pipelines.recall.search.channels import CHANNELS, USUAL, Posterior, Weights
from earmark_pipelines.recall.search.ranking import rank
from earmark_pipelines.records import Entry
from evals.shared.recalling import Question, add_cache_option, locomo, memory_of

SHOWN, CANDIDATES, OUTCOMES = 5, 48, 500
VECTOR_NOISE = 0.25  # in each dimension
Change = Callable[[list[Entry], list[Question], np.random.Generator], list[Question]]


@dataclass(frozen=True)
class Ranked:
    """Weights change no channel, so each question is searched once, and its best hits are sorted again."""

    channels: np.ndarray
    shares: np.ndarray  # of the evidence, that each candidate is

    @staticmethod
    def of(question: Question) -> "Ranked":
        hits = rank(question.memory, question.query, CANDIDATES)
        channels = [[hit.channels.get(name, 0) for name in CHANNELS] for hit in hits]
        return Ranked(np.array(channels), np.array([question.share_among([hit.turn]) for hit in hits]))

    def shown(self, weights: Weights) -> np.ndarray:
        return np.argsort(-self.channels @ [weights[name] for name in CHANNELS])[:SHOWN]


def _about(entries: list[Entry], questions: list[Question]) -> list[Question]:
    memory = memory_of(entries)
    return [replace(question, memory=memory) for question in questions]


def follow_ups(_: list[Entry], questions: list[Question], rng: np.random.Generator) -> list[Question]:
    def soon_after(asked: Question) -> Question:
        said_at = max(asked.memory.turns[turn].said_at for turn in asked.evidence)
        return replace(asked, query=replace(asked.query, at=said_at + timedelta(days=rng.uniform(0, 14))))

    return list(map(soon_after, questions))


def mistaken_speakers(entries: list[Entry], questions: list[Question], rng: np.random.Generator) -> list[Question]:
    names = rng.permutation([entry.record.name or "" for entry in entries]).tolist()
    return _about(
        [replace(e, record=replace(e.record, name=n)) for e, n in zip(entries, names, strict=True)], questions
    )


def unrelated_turns(entries: list[Entry], questions: list[Question], rng: np.random.Generator) -> list[Question]:
    calls = rng.permutation([entry.record.call_id for entry in entries]).tolist()
    dealt = [replace(e, record=replace(e.record, call_id=call)) for e, call in zip(entries, calls, strict=True)]
    return _about(dealt, questions)


def noisy_vectors(entries: list[Entry], questions: list[Question], rng: np.random.Generator) -> list[Question]:
    def noisy(entry: Entry) -> Entry:
        if entry.vectors is None:
            return entry
        vectors = entry.vectors + VECTOR_NOISE * rng.standard_normal(entry.vectors.shape, np.float32)
        return replace(entry, vectors=vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    return _about(list(map(noisy, entries)), questions)


TENANTS: dict[str, Change] = {
    "Like the defaults": lambda _, questions, __: questions,
    "They ask within a fortnight of saying it": follow_ups,
    "Their turns carry a random speaker's name": mistaken_speakers,
    "The turns of a call are unrelated": unrelated_turns,
    "Their vectors are mostly noise": noisy_vectors,
}


def taught(questions: list[Ranked]) -> Posterior:
    posterior = Posterior()
    for seed, question in enumerate(questions):
        shown = question.shown(posterior.sample(seed))
        candidates = [dict(zip(CHANNELS, row, strict=True)) for row in question.channels[shown].tolist()]
        for told, share in zip(candidates, question.shares[shown], strict=True):
            posterior = posterior.after(told, candidates, bool(share))
    return posterior


def trial(questions: list[Ranked], seed: int) -> tuple[float, float]:
    shuffled = [questions[at] for at in np.random.default_rng(seed).permutation(len(questions))]
    posterior, tested = taught(shuffled[: OUTCOMES // SHOWN]), shuffled[OUTCOMES // SHOWN :]
    found = [[q.shares[q.shown(w)].sum() for w in (USUAL, posterior.sample(at))] for at, q in enumerate(tested)]
    usual, learned = np.mean(found, axis=0).tolist()
    return usual, learned


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--trials", type=int, default=20)
    add_cache_option(parser)
    args = parser.parse_args()
    histories, rng = locomo(args.file, args.cache), np.random.default_rng(0)
    print(f"| Callers | Defaults | After {OUTCOMES} outcomes | Worst and best of {args.trials} trials, in points |")
    for name, change in TENANTS.items():
        questions = [Ranked.of(each) for entries, asked in histories for each in change(entries, asked, rng)]
        usual, learned = np.array([trial(questions, seed) for seed in range(args.trials)]).T
        gains = 100 * (learned - usual)
        print(f"| {name} | {usual.mean():.3f} | {learned.mean():.3f} | {gains.min():+.1f}, {gains.max():+.1f} |")


if __name__ == "__main__":
    main()
