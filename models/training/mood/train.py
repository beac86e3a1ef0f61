"""Trains the mood heads: `python -m training.mood.train DATA`. It needs scikit-learn.

DATA holds the folders `goemotions`, `primock57` and `training`.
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
    plain_requests,
    subsample,
)

SEED = 0
MOST_GRAMS = 12000
CALL_WEIGHT = 8.0  # of a call sentence against a Reddit comment: they are few, and they are the job
PATIENT_WEIGHT = 2.0
REQUEST_WEIGHTS = {"confused": 3.0, "frustrated": 1.0}  # the heads that took plain requests for trouble
AIM_WEIGHT = 2.0
VECTOR_SCALE = 2.0
UNKNOWN_OF_PATIENTS = ("confident", "uncertain")  # they hedge and affirm all the time, and nobody has labelled it


def train(data: Path, cache: Path | None, out: Path) -> None:
    comments, calls = subsample(goemotions(data, "train"), SEED), call_sentences(SEED)
    patients = [Example(text, frozenset()) for text in plain_patient_turns(data)]
    requests = [Example(text, frozenset()) for text in plain_requests(data, SEED)]
    examples = [*comments, *calls, *patients, *requests]

    words = [grams(tidied(example.text)) for example in examples]
    counts = Counter(gram for found in words[: -len(requests)] for gram in sorted(found))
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
        weights = np.repeat(_weights(label), [len(comments), len(calls), len(patients), len(requests)])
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
    counted = f"{len(comments)} comments, {len(calls)} call sentences, {len(patients)} patients' turns"
    print(f"Trained on {counted} and {len(requests)} plain requests.")


def _weights(label: str) -> list[float]:
    """Of a comment, a call sentence, a patient's turn and a plain request."""
    patient = 0.0 if label in UNKNOWN_OF_PATIENTS else PATIENT_WEIGHT
    return [0.3 if label in AIMS else 1.0, CALL_WEIGHT, patient, REQUEST_WEIGHTS.get(label, 0.0)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="a file that keeps embeddings between runs")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    train(**vars(parser.parse_args()))
