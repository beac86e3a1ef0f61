"""Fits the bridge to the default embedder, and writes the network as int8 ONNX."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer

from earmark_models.analyser_input import windows
from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from training.analyser.examples import HEADS
from training.analyser.network import Network

TRANSLATIONS = Path(__file__).with_name("translations")
TRANSLATION_WEIGHT, RIDGE = 3.0, 10.0


def _inputs(text: str, tokenizer: Tokenizer) -> tuple[torch.Tensor, torch.Tensor]:
    window = next(windows([(True, text)], tokenizer))
    return torch.tensor([[token.id for token in window.tokens]]), torch.tensor([window.roles])


@torch.no_grad()
def fit_bridge(network: Network, tokenizer: Tokenizer, english: Sequence[str]) -> None:
    """A ridge regression. The base puts translations near each other, so English teaches most of it."""
    pairs = [line.split("\t") for path in sorted(TRANSLATIONS.glob("*.tsv")) for line in path.read_text().splitlines()]
    said, meant = zip(*pairs, *zip(english, english, strict=True), strict=True)
    inputs, pooled = [_inputs(text, tokenizer) for text in said], torch.zeros(len(said), network.bridge.in_features)
    for length in {ids.shape[1] for ids, _ in inputs}:
        rows = [row for row, (ids, _) in enumerate(inputs) if ids.shape[1] == length]
        ids, roles = (torch.cat([inputs[row][part] for row in rows]) for part in range(2))
        pooled[rows] = network.pooled(network.eval().states(ids, roles))
    weights = torch.tensor([TRANSLATION_WEIGHT] * len(pairs) + [1.0] * len(english))[:, None]
    given = torch.cat([pooled, torch.ones(len(said), 1)], 1).double() * weights
    wanted = torch.tensor(OnnxEmbedder(DEFAULT_MODEL, default_cache_dir()).embed(meant)).double() * weights
    solved = torch.linalg.solve(given.T @ given + RIDGE * torch.eye(given.shape[1]), given.T @ wanted)
    network.bridge.load_state_dict({"weight": solved[:-1].T, "bias": solved[-1]})


def export(network: Network, tokenizer: Tokenizer, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / "analyser.onnx"
    with TemporaryDirectory() as scratch:
        full = Path(scratch) / "full.onnx"
        torch.onnx.export(
            network.eval(),
            _inputs("a turn of a call", tokenizer),
            full,
            input_names=["ids", "roles"],
            output_names=["logits", "meaning"],
            dynamic_axes={name: {1: "tokens"} for name in ("ids", "roles", "logits")},
            dynamo=False,
        )
        # Seven-bit weights: processors without VNNI overflow on eight.
        quantize_dynamic(full, target, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    version = hashlib.sha256(target.read_bytes()).hexdigest()[:12]
    (folder / "analyser.json").write_text(json.dumps({"version": version, "heads": HEADS}) + "\n")
