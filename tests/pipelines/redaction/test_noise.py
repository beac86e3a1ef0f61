import math

import numpy as np
import pytest

from earmark_pipelines.intake.noise import SENSITIVITY, Noise


def delta_by_integration(sigma, epsilon):
    """From the definition: how far one input's density stands above e^epsilon times that of the furthest other."""
    x, step = np.linspace(-12 * sigma, 12 * sigma, 400_001, retstep=True)
    density = np.exp(-(x**2) / (2 * sigma**2)) / (sigma * math.sqrt(2 * math.pi))
    loss = (SENSITIVITY**2 - 2 * x * SENSITIVITY) / (2 * sigma**2)
    return float((density * -np.expm1(np.minimum(epsilon - loss, 0))).sum() * step)


@pytest.mark.parametrize("epsilon", [0.01, 0.5, 1, 10, 300, 1000, 10_000])
@pytest.mark.parametrize("delta", [1e-3, 1e-5, 1e-9])
def test_sigma_is_just_enough_for_any_epsilon(epsilon, delta):
    assert delta_by_integration(Noise(epsilon, delta).sigma, epsilon) == pytest.approx(delta, rel=0.001)


def test_the_noise_has_the_stated_size_and_is_new_each_time():
    noise, clean = Noise(1000, 1e-5), np.eye(384, dtype=np.float32)
    first, second = noise.added_to(clean), noise.added_to(clean)
    signal = float((first * clean).sum(axis=1).mean()) ** 2
    assert 10 * math.log10(signal / (1 - signal)) == pytest.approx(noise.describe(384)["snr_db"], abs=0.5)
    assert np.allclose(np.linalg.norm(first, axis=1), 1)
    assert not np.allclose(first, second)
