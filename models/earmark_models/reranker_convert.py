"""Turn a BERT cross-encoder's safetensors into an int8 ONNX graph that reads one pair, with no torch."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from earmark_models.onnx_graph import Graph

LARGEST_WEIGHT = 63  # seven bits, as in the graphs that are already cached


class Bert:
    """Writes the graph. Each method adds nodes, and returns the name of their output."""

    def __init__(self, source: Path) -> None:
        self._config = json.loads((source / "config.json").read_bytes())
        self._tensors = {k.removeprefix("bert."): v for k, v in load_file(source / "model.safetensors").items()}
        self.graph = Graph()

    def logit(self) -> str:
        state, layers = self._embedded(), self._config["num_hidden_layers"]
        for number in range(layers):
            # Only the first token is classified, so the last layer works out no other.
            wanted = self.graph("Gather", state, np.array([0]), axis=1) if number == layers - 1 else state
            state = self._layer(f"encoder.layer.{number}", wanted, state)
        return self._exact(self.graph("Tanh", self._exact(state, "pooler.dense")), "classifier")

    def _embedded(self) -> str:
        word, kind, place = (
            self._tensors[f"embeddings.{name}_embeddings.weight"] for name in ("word", "token_type", "position")
        )
        g = self.graph
        ids, types, positions = (g.input(name, np.int64, 1, None) for name in ("words", "token_types", "positions"))
        words, others = g.looked_up(word, ids), g("Add", g("Gather", kind, types), g("Gather", place, positions))
        return self._normed(words, others, "embeddings")

    def _layer(self, name: str, wanted: str, state: str) -> str:
        roles = {"query": wanted, "key": state, "value": state}
        projected = (self._linear(source, f"{name}.attention.self.{role}") for role, source in roles.items())
        heard = self.graph("MultiHeadAttention", *projected, num_heads=self._config["num_attention_heads"])
        state = self._normed(self._linear(heard, f"{name}.attention.output.dense"), wanted, f"{name}.attention.output")
        wide = self.graph("Gelu", self._linear(state, f"{name}.intermediate.dense"))
        return self._normed(self._linear(wide, f"{name}.output.dense"), state, f"{name}.output")

    def _linear(self, source: str, name: str) -> str:
        return self.graph.linear(source, *self._pair(name), LARGEST_WEIGHT)

    def _exact(self, source: str, name: str) -> str:
        weight, bias = self._pair(name)
        return self.graph("Add", self.graph("MatMul", source, weight.T), bias)

    def _normed(self, one: str, other: str, name: str) -> str:
        summed, epsilon = self.graph("Add", one, other), self._config["layer_norm_eps"]
        return self.graph("LayerNormalization", summed, *self._pair(f"{name}.LayerNorm"), epsilon=epsilon)

    def _pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]


def convert(source: Path, target: Path) -> None:
    bert = Bert(source)
    bert.graph.output("logit", bert.logit())
    (target / "model.onnx").write_bytes(bert.graph.serialised())
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
