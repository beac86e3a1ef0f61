"""The engram encoder and its decoder, on ONNX Runtime. `models/training/engram/train.py` makes the weights."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earmark_models.onnx_session import open_session

WEIGHTS = Path(__file__).with_name("weights")
ENCODER, DECODER = "engram_encoder.onnx", "engram_decoder.onnx"


class OnnxEngrams:
    """Safe to call from several threads."""

    def __init__(self, folder: Path = WEIGHTS) -> None:
        self._encoder = open_session(folder / ENCODER)
        self._decoder = open_session(folder / DECODER)

    def encode(self, text: NDArray[np.float32], signals: NDArray[np.float32]) -> NDArray[np.float32]:
        engrams: NDArray[np.float32] = self._encoder.run(None, {"input": np.hstack([text, signals])})[0]
        return engrams

    def decode(self, engrams: NDArray[np.float32]) -> NDArray[np.float32]:
        probabilities: NDArray[np.float32] = self._decoder.run(None, {"input": engrams})[0]
        return probabilities
