"""The learned part of an engram: the manner that listeners would hear in a voice. `training.engram.train` makes it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

WEIGHTS = Path(__file__).with_name("weights") / "engram.npz"


class VoiceManners:
    """A softmax over a turn's measures, each in steps from the speaker's usual. A missing one counts as usual."""

    def __init__(self, weights: Path = WEIGHTS) -> None:
        with np.load(weights) as arrays:
            self._manners: list[str] = arrays["manners"].tolist()
            self._measures: list[str] = arrays["measures"].tolist()
            self._slopes, self._bias = arrays["slopes"], arrays["bias"]

    def chances(self, voice: Mapping[str, float]) -> dict[str, float]:
        logits = self._slopes @ [voice.get(name, 0.0) for name in self._measures] + self._bias
        odds = np.exp(logits - logits.max())
        return dict(zip(self._manners, (odds / odds.sum()).tolist(), strict=True))
