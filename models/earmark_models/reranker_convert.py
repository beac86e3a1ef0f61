"""Turn a BERT cross-encoder's safetensors into an int8 ONNX graph that reads one pair, with no torch."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

FUSED = "com.microsoft"
LARGEST_WEIGHT = 63  # seven bits: with eight, sums overflow on a CPU that has AVX2 and no VNNI


class Bert:
    """Writes the graph. Each method adds nodes, and returns the name of their output."""

    def __init__(self, source: Path) -> None:
        self._config = json.loads((source / "config.json").read_bytes())
        self._tensors = {k.removeprefix("bert."): v for k, v in load_file(source / "model.safetensors").items()}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def logit(self) -> str:
        state, layers = self._embedded(), self._config["num_hidden_layers"]
        for number in range(layers):
            # Only the first token is classified, so the last layer works out no other.
            wanted = self._node("Gather", state, np.array([0]), axis=1) if number == layers - 1 else state
            state = self._layer(f"encoder.layer.{number}", wanted, state)
        return self._exact(self._node("Tanh", self._exact(state, "pooler.dense")), "classifier")

    def save(self, output: str, path: Path) -> None:
        names = ("words", "token_types", "positions")
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in names]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)

    def _embedded(self) -> str:
        word, kind, place = (
            self._tensors[f"embeddings.{name}_embeddings.weight"] for name in ("word", "token_type", "position")
        )
        table, scales = _quantised(word, 127)
        rows = self._node("Cast", self._node("Gather", table, "words"), to=TensorProto.FLOAT)
        words = self._node("Mul", rows, self._node("Gather", scales[:, None], "words"))
        others = self._node("Add", self._node("Gather", kind, "token_types"), self._node("Gather", place, "positions"))
        return self._normed(words, others, "embeddings")

    def _layer(self, name: str, wanted: str, state: str) -> str:
        roles = {"query": wanted, "key": state, "value": state}
        projected = (self._linear(source, f"{name}.attention.self.{role}") for role, source in roles.items())
        heard = self._node(
            "MultiHeadAttention", *projected, domain=FUSED, num_heads=self._config["num_attention_heads"]
        )
        state = self._normed(self._linear(heard, f"{name}.attention.output.dense"), wanted, f"{name}.attention.output")
        wide = self._node("Gelu", self._linear(state, f"{name}.intermediate.dense"), domain=FUSED)
        return self._normed(self._linear(wide, f"{name}.output.dense"), state, f"{name}.output")

    def _linear(self, source: str, name: str) -> str:
        weight, bias = self._pair(name)
        whole, scales = _quantised(weight, LARGEST_WEIGHT)
        return self._node("DynamicQuantizeMatMul", source, whole.T, scales, "", bias, domain=FUSED)

    def _exact(self, source: str, name: str) -> str:
        weight, bias = self._pair(name)
        return self._node("Add", self._node("MatMul", source, weight.T), bias)

    def _normed(self, one: str, other: str, name: str) -> str:
        summed, epsilon = self._node("Add", one, other), self._config["layer_norm_eps"]
        return self._node("LayerNormalization", summed, *self._pair(f"{name}.LayerNorm"), epsilon=epsilon)

    def _pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]

    def _node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), f"constant{len(self._constants)}"))
        return self._constants[-1].name


def _quantised(rows: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-8) / largest
    return np.round(rows / scales[:, None]).astype(np.int8), scales.astype(np.float32)


def convert(source: Path, target: Path) -> None:
    bert = Bert(source)
    bert.save(bert.logit(), target / "model.onnx")
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
