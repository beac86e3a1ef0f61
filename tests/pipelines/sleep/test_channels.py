import json

import numpy as np
import pytest

from earmark.store.calls.learning import POSTERIOR_CODEC
from earmark_pipelines.recall.search.channels import CHANNELS, USUAL, Posterior


def taught(posterior, telling, rounds, rng):
    """Only the channel `telling` has anything to do with whether a memory helps."""
    for _ in range(rounds):
        shown = [dict(zip(CHANNELS, 2 * rng.standard_normal(len(CHANNELS)), strict=True)) for _ in range(5)]
        for memory in shown:
            posterior = posterior.after(memory, shown, helped=bool(memory[telling] + rng.standard_normal() > 1.5))
    return posterior


def test_without_feedback_the_weights_are_the_recipes_own():
    assert Posterior().sample(7) == Posterior().weights == USUAL


def test_the_telling_channel_gains_weight_and_loses_it_when_it_stops_telling():
    rng = np.random.default_rng(0)
    first = taught(Posterior(), "words", 100, rng)
    assert first.weights["words"] > 3 * first.weights["meaning"]
    second = taught(first, "meaning", 500, rng)
    assert second.weights["meaning"] > 3 * second.weights["words"]


def test_draws_repeat_for_one_query_and_narrow_with_evidence():
    def spread(posterior):
        return np.std([posterior.sample(seed)["words"] for seed in range(50)])

    little, much = (taught(Posterior(), "kind", rounds, np.random.default_rng(1)) for rounds in (1, 200))
    assert little.sample(3) == little.sample(3) != little.sample(4)
    assert spread(much) < spread(little)


def test_a_little_feedback_moves_no_weight():
    shown, posterior = [{"words": 1.0}, {"meaning": 1.0}], Posterior()
    for memory in shown:
        posterior = posterior.after(memory, shown, helped="words" in memory)
    assert posterior.mean[CHANNELS.index("words")] > 1
    assert posterior.weights == USUAL


@pytest.mark.parametrize("means", [[0.2, 1.8, 1, 1, 1], [0.08, 0.72, 0.4, 0.4, 0.4]])
def test_what_was_learned_of_five_channels_still_opens_and_goes_on_learning(means):
    stored = {"mean": [*means, -2], "precision": (400 * np.eye(6)).tolist(), "count": 900}
    posterior = POSTERIOR_CODEC.validate_json(json.dumps(stored))
    assert posterior.weights["meaning"] < 0.5 < 1.5 < posterior.weights["words"]
    assert posterior.weights["speaker"] == posterior.weights["recency"] == 1
    assert posterior.after(USUAL, [USUAL], helped=True).count == 901
