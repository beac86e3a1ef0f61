"""Trains the engram's model of manner on what listeners heard in Emo-DB.

pip install scikit-learn pyworld && python -m training.engram.train DATA
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from earmark_models.engram import WEIGHTS
from training import speech
from training.engram.recordings import LINES, Recording, as_calls, as_heard, harper_valley, recorded

SEED = 0
MANNER_OF = {"neutral": "calm", "happiness": "happy", "anger": "frustrated", "sadness": "sad", None: "calm"}
# Not loudness, since Emo-DB's clips are levelled, nor pauses or the final rise, which go with what is being said.
MEASURES = ("pitch", "brightness", "effort", "emphasis", "breath", "movement", "melody", "pace")
ORDERS = 4  # of a speaker's turns, each of which gives other baselines
MISSING = 0.1  # of measures, since a host may send few
CALM_WEIGHT = 3.0  # most of a call is calm


def examples(calls: Sequence[list[Recording]], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    heard = [each for recordings in calls for order in range(ORDERS) for each in as_heard(as_calls(recordings, order))]
    heard = [(said, voice) for said, _, voice in heard if "pitch" in voice]
    rows = np.array([[voice.get(name, 0.0) for name in MEASURES] for _, voice in heard])
    # A real call's turns differ far more than an actor's takes, so each take is moved as some real turn was.
    acted = np.array([said.emotion is not None for said, _ in heard])
    real = rows[~acted] - rows[~acted].mean(axis=0)
    rows[acted] += rng.multivariate_normal(np.zeros(len(MEASURES)), np.cov(real.T), acted.sum())
    rows *= rng.random(rows.shape) > MISSING
    return rows, np.array([MANNER_OF[said.emotion] for said, _ in heard])


def fit(rows: np.ndarray, manners: np.ndarray, out: Path) -> None:
    weights = np.where(manners == "calm", CALM_WEIGHT, 1.0)
    model = LogisticRegression(C=0.05, max_iter=1000).fit(rows, manners, weights)
    np.savez(out, manners=model.classes_, measures=MEASURES, slopes=model.coef_, bias=model.intercept_)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    actors, _ = speech.split(speech.emodb_clips(args.data))
    # The bank's agents have no listeners' labels, and are taken to be calm. Its callers are kept for measuring.
    calls = [*(recorded("emodb", actors, line) for line in LINES), list(harper_valley(args.data, "agent"))]
    fit(*examples(calls, np.random.default_rng(SEED)), args.out)


if __name__ == "__main__":
    main()
