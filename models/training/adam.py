"""Adam (Kingma and Ba, 2015), for networks too small to need torch."""

import numpy as np


class Adam:
    """It changes the arrays in place, at a rate that falls to nothing over `steps`."""

    def __init__(self, arrays: list[np.ndarray], rate: float, steps: int) -> None:
        self._arrays, self._rate, self._steps, self._taken = arrays, rate, steps, 0
        self._means, self._squares = ([np.zeros_like(array) for array in arrays] for _ in range(2))

    def step(self, gradients: list[np.ndarray]) -> None:
        rate = self._rate * (1 - self._taken / self._steps)
        self._taken += 1
        for array, gradient, mean, square in zip(self._arrays, gradients, self._means, self._squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            array -= rate * mean / (1 - 0.9**self._taken) / (np.sqrt(square / (1 - 0.999**self._taken)) + 1e-8)
