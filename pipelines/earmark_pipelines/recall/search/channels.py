"""Learns from feedback how much to weight each channel of recall: Bayesian logistic regression, Thompson-sampled.

The chance that a memory helped is taken to rise with its weighted score above the other candidates'. The prior is
centred on weights of 1, which are the recipe's own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

CHANNELS = ("meaning", "words", "words_around", "neighbours", "kind")
Weights = Mapping[str, float]
USUAL: Weights = dict.fromkeys(CHANNELS, 1.0)
LOGITS_PER_POINT = 0.45
PRIOR_SPREAD, PRIOR_BIAS_SPREAD = 0.3, 2.0
KEPT = 0.999  # of past evidence at each new piece, so that a channel that goes bad is noticed
EXPLORATION = 0.5  # of the posterior's spread: a caller pays for each experiment
LARGEST_WEIGHT = 4.0
_PRIOR_PRECISION = np.diag([PRIOR_SPREAD**-2] * len(CHANNELS) + [PRIOR_BIAS_SPREAD**-2])


@dataclass(frozen=True, slots=True)
class Posterior:
    """A Gaussian over the weights and, last, a bias. It is stored as JSON, and holds nothing of any caller."""

    mean: Sequence[float] = (*USUAL.values(), -2.0)
    precision: Sequence[Sequence[float]] = tuple(map(tuple, _PRIOR_PRECISION.tolist()))
    count: int = 0

    @property
    def weights(self) -> dict[str, float]:
        return _as_weights(np.array(self.mean))

    def sample(self, seed: int) -> Weights:
        """The same for the same seed until there is more feedback. With none yet, there is nothing to explore for."""
        if not self.count:
            return USUAL
        normal = np.random.default_rng([seed, self.count]).standard_normal(len(self.mean))
        step = np.linalg.solve(np.linalg.cholesky(np.array(self.precision)).T, normal)
        return _as_weights(np.array(self.mean) + EXPLORATION * step)

    def after(self, told: Weights, candidates: Sequence[Weights], helped: bool) -> "Posterior":
        """One Newton step, on a memory's unweighted scores and those of all the candidates that it was among."""
        above = [told.get(name, 0) - np.mean([other.get(name, 0) for other in candidates]) for name in CHANNELS]
        features, mean = np.array([*(LOGITS_PER_POINT * np.array(above)), 1]), np.array(self.mean)
        expected = (1 + np.tanh(features @ mean / 2)) / 2
        precision = KEPT * np.array(self.precision) + (1 - KEPT) * _PRIOR_PRECISION
        precision += max(expected * (1 - expected), 0.05) * np.outer(features, features)
        mean += np.linalg.solve(precision, (helped - expected) * features)
        return Posterior(mean.tolist(), precision.tolist(), self.count + 1)


def _as_weights(drawn: NDArray[np.float64]) -> dict[str, float]:
    """Only their ratios are learned: the bars that a score must clear assume that they average 1."""
    weights = np.clip(drawn[: len(CHANNELS)], 0.01, LARGEST_WEIGHT)
    return dict(zip(CHANNELS, (weights / weights.mean()).tolist(), strict=True))
