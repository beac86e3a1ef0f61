"""Earmark's own pitch tracker: a small network judges each step's candidates, and the likeliest path joins them.

`training.pitch.train` makes the weights.
"""

from functools import cache
from pathlib import Path

import numpy as np

from earmark_models.sound.audio import Samples
from earmark_models.sound.pitch_candidates import CANDIDATES, candidates

WEIGHTS = Path(__file__).parents[1] / "weights" / "pitch.npz"
JUMP_COST, VOICING_COST = 6.0, 1.0  # in log odds: for an octave, and for a start or a stop


def pitch_of(audio: Samples) -> np.ndarray:
    """Hz at the middle of each step, and 0 where there is no voice."""
    hz, evidence = candidates(audio)
    layers = _layers()
    logits = np.maximum(evidence @ layers["hidden"] + layers["hidden_bias"], 0) @ layers["out"] + layers["out_bias"]
    return _best_path(hz, logits)


@cache
def _layers() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as arrays:
        return dict(arrays)


def _best_path(hz: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Viterbi. The last choice at each step is no voice, and the others' odds are against that."""
    octaves = np.log2(hz)
    costs = np.full((len(hz) - 1, CANDIDATES + 1, CANDIDATES + 1), VOICING_COST)
    costs[:, :-1, :-1] = JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])
    costs[:, -1, -1] = 0
    totals = np.pad(logits, ((0, 0), (0, 1)))
    for step, cost in enumerate(costs):
        totals[step + 1] += (totals[step] - cost).max(axis=1)
    came_from = (totals[:-1, None, :] - costs).argmax(axis=2)
    path = [int(totals[-1].argmax())]
    for choices in came_from[::-1].tolist():
        path.append(choices[path[-1]])
    return np.pad(hz, ((0, 0), (0, 1)))[np.arange(len(hz)), path[::-1]]
