"""Trains the mood heads: `python -m training.mood.train DATA`. It needs scikit-learn.

DATA holds the folders `goemotions` and `primock57`.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from earmark_models.mood import WEIGHTS, grams
from earmark_pipelines.directives import tidied
from training.mood.corpus import (
    AIMS,
    LABELS,
    Example,
    call_sentences,
    embedded,
    goemotions,
    plain_patient_turns,
    subsample,
)

SEED = 0
MOST_GRAMS = 12000
CALL_WEIGHT = 8.0  # of a call sentence against a Reddit comment: they are few, and they are the job
PATIENT_WEIGHT = 2.0
AIM_WEIGHT = 2.0
VECTOR_SCALE = 2.0
UNKNOWN_OF_PATIENTS = ("confident", "uncertain")  # they hedge and affirm all the time, and nobody has labelled it


def train(data: Path, cache: Path | None, out: Path) -> None:
    comments, calls = subsample(goemotions(data, "train"), SEED), call_sentences(SEED)
    patients = [Example(text, frozenset()) for text in plain_patient_turns(data)]
    examples = [*comments, *calls, *patients]

    words = [grams(tidied(example.text)) for example in examples]
    counts = Counter(gram for found in words for gram in sorted(found))
    vocabulary = {gram: at for at, (gram, count) in enumerate(counts.most_common(MOST_GRAMS)) if count >= 2}
    bags = sparse.lil_array((len(examples), len(vocabulary)), dtype=np.float32)
    for row, found in enumerate(words):
        columns = sorted(vocabulary[gram] for gram in found if gram in vocabulary)
        bags[row, columns] = 1 / np.sqrt(max(len(columns), 1))
    vectors = embedded([example.text for example in examples], cache)
    features = sparse.hstack([sparse.csr_array(vectors * VECTOR_SCALE), bags], format="csr")

    heads = []
    for label in (*LABELS, *AIMS):
        truth = np.array([label in example.labels for example in examples])
        weights = np.repeat(_weights(label), [len(comments), len(calls), len(patients)])
        if label in AIMS:
            weights[truth] *= AIM_WEIGHT
        else:  # a correction may or may not be cross
            weights[[not example.labels.isdisjoint(AIMS) for example in examples]] = 1.0
        known = np.flatnonzero(weights)
        head = LogisticRegression(C=1.5, solver="liblinear", dual=True, max_iter=300, tol=0.01, random_state=SEED)
        heads.append(head.fit(features[known], truth[known], weights[known]))
    slopes = np.array([head.coef_[0] for head in heads]).T
    np.savez_compressed(
        out,
        labels=[*LABELS, *AIMS],
        grams=list(vocabulary),
        of_vector=(slopes[: vectors.shape[1]] * VECTOR_SCALE).astype(np.float16),
        of_gram=slopes[vectors.shape[1] :].astype(np.float16),
        bias=np.array([head.intercept_[0] for head in heads], np.float16),
    )
    print(f"Trained on {len(comments)} comments, {len(calls)} call sentences and {len(patients)} patients' turns.")


def _weights(label: str) -> list[float]:
    """Of a comment, a call sentence and a patient's turn."""
    return [0.3 if label in AIMS else 1.0, CALL_WEIGHT, 0.0 if label in UNKNOWN_OF_PATIENTS else PATIENT_WEIGHT]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="a file that keeps embeddings between runs")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    train(**vars(parser.parse_args()))
