"""Do channel weights learned from feedback on half of LoCoMo's questions beat equal weights on the other half?

python -m evals memory.feedback PATH/TO/locomo.json

The host is simulated: it is shown five memories, and says "helped" of each evidence turn and "wrong" of the others.
Then the meaning channel is made useless, by asking with a random vector, and the same half gives feedback again.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

import numpy as np

from earmark_models.analyser import OnnxAnalyser
from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_pipelines.factual import Extractor, load_relations
from earmark_pipelines.fusion import Scene, fuse
from earmark_pipelines.intake.intake import Intake
from earmark_pipelines.recall.search.channels import CHANNELS, USUAL, Posterior, Weights
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.search.ranking import Hit, rank
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.redaction import Redactor
from evals.shared.locomo import conversations

SHOWN = 5


@dataclass(frozen=True)
class Question:
    memory: WorkingSet
    query: Query
    evidence: set[str]

    def hits(self, weights: Weights, limit: int = SHOWN) -> list[Hit]:
        return rank(self.memory, replace(self.query, weights=weights), limit)


def questions_in(file: Path) -> list[Question]:
    embedder = OnnxEmbedder(DEFAULT_MODEL, default_cache_dir())
    intake, questions = Intake(Redactor(), embedder, Extractor(OnnxAnalyser(), embedder, load_relations())), []
    for conversation in conversations(file):
        memory = WorkingSet()
        for call in conversation.calls:
            memory.update(fuse([Scene(entry, None, None) for entry in intake.admit(call, "en").added], embedder))
        for text, evidence in conversation.questions:
            questions.append(Question(memory, Query(text=text, vector=embedder.embed([text])[0]), evidence))
    return questions


def recall_at_5(questions: list[Question], weights: Weights) -> float:
    return mean(len({hit.turn.id for hit in q.hits(weights)} & q.evidence) / len(q.evidence) for q in questions)


def taught(posterior: Posterior, questions: list[Question]) -> Posterior:
    for seed, question in enumerate(questions):
        hits = question.hits(posterior.sample(seed))
        for hit in hits:
            posterior = posterior.after(
                hit.channels, [each.channels for each in hits], hit.turn.id in question.evidence
            )
    return posterior


def equal_weights(questions: list[Question]) -> Weights:
    """Those that give every channel the same spread among the candidates."""
    candidates = [question.hits(USUAL, limit=50) for question in questions]
    spread = {
        name: mean(float(np.std([hit.channels[name] for hit in hits])) for hits in candidates) for name in CHANNELS
    }
    return {name: mean(spread.values()) / spread[name] for name in CHANNELS}


def trial(questions: list[Question], seed: int) -> Iterator[tuple[str, float]]:
    rng = np.random.default_rng(seed)
    shuffled = [questions[at] for at in rng.permutation(len(questions))]

    def deafened(question: Question) -> Question:
        vector = rng.standard_normal(len(question.query.vector)).astype(np.float32)
        return replace(question, query=replace(question.query, vector=vector / np.linalg.norm(vector)))

    teaching, tested = shuffled[::2], shuffled[1::2]
    equal, learned = equal_weights(teaching), taught(Posterior(), teaching)
    from_equal = taught(Posterior(mean=(*equal.values(), -2.0)), teaching)
    yield "equal", recall_at_5(tested, equal)
    yield "learned, starting from equal", recall_at_5(tested, from_equal.weights)
    yield "the defaults", recall_at_5(tested, USUAL)
    yield "learned, starting from the defaults", recall_at_5(tested, learned.weights)
    teaching, tested = list(map(deafened, teaching)), list(map(deafened, tested))
    yield "those, with meaning made useless", recall_at_5(tested, learned.weights)
    yield "after more feedback", recall_at_5(tested, taught(learned, teaching).weights)
    yield "those, with meaning set to 0", recall_at_5(tested, {**learned.weights, "meaning": 0})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--splits", type=int, default=5)
    args = parser.parse_args()
    questions = questions_in(args.file)
    trials = [dict(trial(questions, seed)) for seed in range(args.splits)]
    print(f"{len(questions)} questions, {args.splits} splits\n| Weights | Recall@5 | Splits that beat equal |")
    for label in trials[0]:
        wins = sum(each[label] > each["equal"] for each in trials)
        print(f"| {label} | {mean(each[label] for each in trials):.3f} | {wins} |")


if __name__ == "__main__":
    main()
