"""Turns a CTranslate2 Whisper folder into graphs for the CPU.

Stock Whisper pads every input to 30 s, and most of its delay goes on that padding. Without it, the model starts to
repeat itself. So the padding is encoded here, once, and each attention layer gets a thinned copy as constants.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor

from earmark_models.onnx_session import open_session
from earmark_models.sound.audio import RATE
from earmark_models.sound.whisper import graphs
from earmark_models.sound.whisper.features import FULL_POSITIONS, log_mel
from earmark_models.sound.whisper.graphs import NEAR_POSITIONS, NEAR_STRIDE, Padding
from earmark_models.sound.whisper.weights import read_weights

FAR_KEYS = 24
CLUSTERING_ROUNDS = 6


def convert(source: Path, target: Path) -> None:
    tensors, config = read_weights(source / "model.bin"), json.loads((source / "config.json").read_bytes())
    filters = FeatureExtractor(tensors["encoder/conv1/weight"].shape[1]).mel_filters
    # Padding that follows a sound tells the decoder "it is over". Padding after pure silence does not.
    hum = log_mel((0.1 * np.sin(2 * np.pi * 200 * np.arange(RATE) / RATE)).astype("f"), FULL_POSITIONS, filters)
    whole = open_session(graphs.encoder(tensors, None)).run(None, {"mel": hum, "padding_weight": np.zeros(1, "f")})
    padding = [_thinned(keys, values) for keys, values in zip(whole[::2], whole[1::2], strict=True)]
    (target / "encoder.onnx").write_bytes(graphs.encoder(tensors, padding))
    (target / "decoder.onnx").write_bytes(graphs.decoder(tensors, config.get("alignment_heads") or ()))
    np.save(target / "mel_filters.npy", filters)
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(source / name, target / name)


def _thinned(keys: np.ndarray, values: np.ndarray) -> Padding:
    """The silence just after speech is what ends a sentence, so its keys stay as they are. The rest are merged."""
    both = np.concatenate([keys.transpose(0, 2, 1), values], axis=2)
    near, far = both[:, NEAR_STRIDE // 2 : NEAR_POSITIONS : NEAR_STRIDE], both[:, NEAR_POSITIONS:]
    members = np.stack([_clusters(head) for head in far])
    counts = np.maximum(members.sum(axis=2), 1e-6)
    kept_keys, kept_values = np.split(np.concatenate([near, members @ far / counts[..., None]], axis=1), 2, axis=2)
    weights = np.log(np.concatenate([np.full(near.shape[:2], NEAR_STRIDE), counts], axis=1))
    return Padding(kept_keys.transpose(0, 2, 1), kept_values, weights[:, None])


def _clusters(pairs: np.ndarray) -> np.ndarray:
    """By k-means: a row for each cluster, which marks its members. It starts from outliers, which draw attention."""
    keys, values = np.split(pairs, 2, axis=1)
    points = np.concatenate([keys / keys.std(), values / values.std() / 2], axis=1)
    centres, distances = points[:1], np.full(len(points), np.inf)
    while len(centres) < FAR_KEYS:
        distances = np.minimum(distances, np.square(points - centres[-1]).sum(axis=1))
        centres = np.vstack([centres, points[distances.argmax()]])
    for _ in range(CLUSTERING_ROUNDS):
        members = np.eye(FAR_KEYS)[(points @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)].T
        centres = members @ points / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return np.asarray(members)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
