"""Trains the answer map: `python -m training.retrieval.answers DATA/training`. It takes about a minute.

"What do I do for fun?" is nearer to other questions than to "I knit". The map is one matrix, fitted so that a question
from a chat or a consultation picks out the reply that it got. A tenth of the dialogues are kept back, and scored.
"""

import argparse
import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_models.retrieval import ANSWER_MAP
from earmark_pipelines.words import content_words, sentences
from training.retrieval.words import unit

# A turn is embedded with its speaker's name, if it has one. Each batch has one name, so the name tells nothing.
NAMES = ("", "Ada", "", "Marcus", "", "Priya", "", "Diego")
STEPS, RATE, MOMENTUM, DECAY, SHARPNESS = 160, 0.06, 0.9, 0.01, 15
_ABOUT_THEM = re.compile(r"^(?!.*(?:how are you|about you ?\?)).*\byour?\b.*\?$", re.IGNORECASE)
_SPEAKER = re.compile(r"^\s*(?:\[\w+\]|\w+:)", re.MULTILINE)
Batch = tuple[np.ndarray, np.ndarray]


def dialogues(corpora: Path) -> Iterator[list[str]]:
    for name in ("persona_chat", "aci_bench", "mts_dialog"):
        for row in map(json.loads, (corpora / f"{name}.jsonl").read_text().splitlines()):
            yield [turn["text"] for turn in row["turns"]] if "turns" in row else _SPEAKER.split(row["dialogue"])


def exchanges(turns: list[str]) -> Iterator[tuple[str, str]]:
    """Each question as its hearer would later put it about themselves, and what they answered."""
    for asking, replying in pairwise(turns):
        question = sentences(asking)[-1]
        answer = " ".join(each for each in sentences(replying) if not each.endswith("?"))
        if _ABOUT_THEM.match(question) and len(question.split()) > 3 and content_words(answer):
            for theirs, own in (("are you", "am I"), ("you're", "I'm"), ("your", "my"), ("you", "I")):
                question = re.sub(rf"\b{theirs}\b", own, question, flags=re.IGNORECASE)
            yield question, " ".join(answer.split()[:40])


def batches(pairs: list[tuple[str, str]], embedder: OnnxEmbedder) -> Iterator[Batch]:
    for at, name in enumerate(NAMES):
        questions, answers = zip(*pairs[at :: len(NAMES)], strict=True)
        said = embedder.embed([f"{name}: {answer}" if name else answer for answer in answers])
        yield embedder.embed(questions), unit(said - said.mean(axis=0))


def fitted(training: list[Batch]) -> np.ndarray:
    shift = np.zeros((training[0][0].shape[1],) * 2, np.float32)
    velocity = shift.copy()
    for step in range(STEPS):
        questions, answers = training[step % len(training)]
        logits = SHARPNESS * (questions + questions @ shift) @ answers.T
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        errors = chances / chances.sum(axis=1, keepdims=True) @ answers - answers
        velocity = MOMENTUM * velocity + SHARPNESS * questions.T @ errors / len(questions) + DECAY * shift
        shift -= RATE * min(1, 2 * (1 - step / STEPS)) * velocity
    return shift


def in_top_five(tested: list[Batch], shift: np.ndarray) -> float:
    scores = ((questions + questions @ shift) @ answers.T for questions, answers in tested)
    return float(np.concatenate([(each > np.diag(each)[:, None]).sum(axis=1) < 5 for each in scores]).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    every = enumerate(dialogues(parser.parse_args().corpora))
    kept_back = {pair: number % 10 == 0 for number, turns in every for pair in exchanges(turns)}
    embedder = OnnxEmbedder(DEFAULT_MODEL, default_cache_dir())
    training, tested = (list(batches([p for p in kept_back if kept_back[p] == k], embedder)) for k in (False, True))
    shift = fitted(training)
    np.save(ANSWER_MAP, shift.astype(np.float16))
    print(f"{len(kept_back)} pairs. Kept back, the reply is in the top five of {len(tested[0][0])}", end=" ")
    print(f"for {in_top_five(tested, 0 * shift):.1%} without the map, and {in_top_five(tested, shift):.1%} with it.")


if __name__ == "__main__":
    main()
