"""Learns from feedback how much to weight each channel of recall: Bayesian logistic regression, Thompson-sampled.

The chance that a memory helped is taken to rise with its weighted score above its rivals'. The prior is centred on
weights of 1, which are the recipe's own. It is wide, so that a tenant unlike the defaults is learned quickly, and a
weight leaves 1 only as far as the evidence is clear, so that any other tenant loses nothing to chance.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# How far a tenant's best weight may be from 1. Recency's default only breaks ties, so it has far to go.
PRIOR_SPREADS = {
    "meaning": 0.6,
    "words": 0.6,
    "words_around": 0.6,
    "neighbours": 0.6,
    "kind": 0.6,
    "asked_for": 0.2,
    "speaker": 0.6,
    "recency": 15.0,
}
CHANNELS = tuple(PRIOR_SPREADS)
Weights = Mapping[str, float]
USUAL: Weights = dict.fromkeys(CHANNELS, 1.0)
LOGITS_PER_POINT = 0.55
KEPT = 0.999  # of past evidence at each new piece, so that a channel that goes bad is noticed
CLEAR = 1.0  # standard deviations
EXPLORATION = 0.1  # of the posterior's spread: a caller pays for each experiment
LARGEST_CHANGE = 5  # prior spreads
LEAST_TYPICAL = 0.2  # of a weight that the others are measured against
_SPREADS = np.array([*PRIOR_SPREADS.values()])
# After the weights comes what they all gain or lose together, which reorders nothing, and then a bias.
_PRIOR_MEAN = (*USUAL.values(), 0.0, 0.0)
_PRIOR_PRECISION = np.diag(np.array([*_SPREADS, 0.3, 2.0]) ** -2)


@dataclass(frozen=True, slots=True)
class Posterior:
    """A Gaussian. It is stored as JSON, and holds nothing of any caller."""

    mean: Sequence[float] = _PRIOR_MEAN
    precision: Sequence[Sequence[float]] = tuple(map(tuple, _PRIOR_PRECISION.tolist()))
    count: int = 0

    def __post_init__(self) -> None:
        if len(self.mean) < len(_PRIOR_MEAN):  # stored when there were fewer channels, and only a bias after them
            known = [*range(len(self.mean) - 1), -1]
            mean, precision = np.array(_PRIOR_MEAN), _PRIOR_PRECISION.copy()
            mean[known], precision[np.ix_(known, known)] = self.mean, self.precision
            mean[known[:-1]] /= max(mean[known[:-1]].mean(), LEAST_TYPICAL)  # only their ratios counted
            object.__setattr__(self, "mean", mean.tolist())
            object.__setattr__(self, "precision", precision.tolist())

    @property
    def weights(self) -> dict[str, float]:
        return self._weights(np.zeros(len(self.mean)))

    def sample(self, seed: int) -> Weights:
        """The same for the same seed until there is more feedback. With none yet, there is nothing to explore for."""
        if not self.count:
            return USUAL
        return self._weights(EXPLORATION * np.random.default_rng([seed, self.count]).standard_normal(len(self.mean)))

    def after(self, told: Weights, candidates: Sequence[Weights], helped: bool) -> "Posterior":
        """One Newton step, on a memory's unweighted scores and those of all the candidates that it was among."""
        rivals = [other for other in candidates if other is not told] or [told]
        above = LOGITS_PER_POINT * np.array([[told.get(c, 0) - other.get(c, 0) for c in CHANNELS] for other in rivals])
        against = np.column_stack([above, above.sum(axis=1), np.ones(len(rivals))])
        mean = np.array(self.mean)
        logit = -np.logaddexp.reduce(-against @ mean)  # the strongest rivals count most
        features, expected = np.exp(logit - against @ mean) @ against, (1 + np.tanh(logit / 2)) / 2
        precision = KEPT * np.array(self.precision) + (1 - KEPT) * _PRIOR_PRECISION
        precision += max(expected * (1 - expected), 0.05) * np.outer(features, features)
        mean += np.linalg.solve(precision, (helped - expected) * features)
        return Posterior(mean.tolist(), precision.tolist(), self.count + 1)

    def _weights(self, normal: NDArray[np.float64]) -> dict[str, float]:
        """Each change is judged beside the typical channel's, which stays at 1, as the bars for a score assume."""
        count, covariance = len(CHANNELS), np.linalg.inv(self.precision)
        learned = np.array(self.mean[:count]) + self.mean[count]
        shares = _SPREADS**-2 / np.sum(_SPREADS**-2)
        typical, beside = max(shares @ learned, LEAST_TYPICAL), np.eye(count) - shares
        change, covariance = beside @ learned, beside @ covariance[:count, :count] @ beside.T
        change *= np.maximum(1 - CLEAR**2 * covariance.diagonal() / (change**2 + 1e-12), 0)
        change += np.sqrt(covariance.diagonal()) * normal[:count]
        weights = np.clip(1 + change / typical, 0, 1 + LARGEST_CHANGE * _SPREADS)
        return dict(zip(CHANNELS, weights.tolist(), strict=True))
