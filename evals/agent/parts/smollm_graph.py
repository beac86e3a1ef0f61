"""Writes SmolLM2 as an ONNX graph in int8, with a scale for each row of weights and for each token."""

import json
from functools import reduce
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper

MODEL, REVISION = "HuggingFaceTB/SmolLM2-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674"
CONTRIB = "com.microsoft"
# A few activations are thirty times the rest, which int8 would then round away. This rotation spreads them out.
HADAMARD = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 6) / 8).astype(np.float32)
BLOCKS = (-1, len(HADAMARD))


def fetched(name: str) -> Path:
    return Path(hf_hub_download(MODEL, name, revision=REVISION))


class Weights:
    """Mapped, because numpy has no bfloat16 and safetensors could only copy the whole file into memory."""

    def __init__(self, file: Path) -> None:
        data = np.memmap(file, mode="r")
        start = 8 + int(data[:8].view("<u8")[0])
        self._header, self._data = json.loads(data[8:start].tobytes()), data[start:]

    def rows(self, name: str, which: slice | list[int] = slice(None)) -> np.ndarray:
        tensor = self._header[f"model.{name}.weight"]
        bits = self._data[slice(*tensor["data_offsets"])].view("<u2").reshape(tensor["shape"])[which]
        return np.left_shift(bits, 16, dtype=np.uint32).view(np.float32)  # bfloat16 is half of a float32


class _Graph:
    def __init__(self, weights: Weights, epsilon: float, file: BinaryIO) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._weights, self._epsilon, self._file = weights, epsilon, file

    def constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"c{len(self.constants)}"
        if array.dtype == np.int8:  # the matrices go in a file of their own
            tensor = TensorProto(name=name, data_type=TensorProto.INT8, dims=array.shape)
            tensor.data_location = TensorProto.EXTERNAL
            place = {"location": Path(self._file.name).name, "offset": self._file.tell(), "length": array.nbytes}
            for key, where in place.items():
                tensor.external_data.add(key=key, value=str(where))
            self._file.write(array.tobytes())
        else:
            tensor = numpy_helper.from_array(array, name)
        self.constants.append(tensor)
        return name

    def op(self, kind: str, *inputs: Any, also: tuple[str, ...] = (), **attributes: Any) -> str:
        """An input is a name or a constant. `also` names any outputs after the first."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, names, [out := f"n{len(self.nodes)}", *also], **attributes))
        return out

    def norm(self, x: str, name: str) -> str:
        return self.op("RMSNormalization", x, self._weights.rows(name), epsilon=self._epsilon)

    def linear(self, x: str, *names: str) -> str:
        matrix = np.concatenate([self._weights.rows(name) for name in names])
        matrix = (matrix.reshape(BLOCKS) @ HADAMARD).reshape(matrix.shape)
        x = self.op("MatMul", self.op("Reshape", x, BLOCKS), HADAMARD)
        x = self.op("Reshape", x, (1, -1, matrix.shape[1]))
        steps = np.maximum(matrix.max(axis=1), -matrix.min(axis=1)) / np.float32(127)
        matrix /= steps[:, None]
        whole, zero = np.rint(matrix, out=matrix).astype(np.int8).T, np.uint8(128)
        largest, step = self.op("ReduceMax", self.op("Abs", x), np.array([-1])), np.float32(1 / 127)
        rounded = self.op("QuantizeLinear", self.op("Div", x, largest), step, zero)
        product = self.op("MatMulIntegerToFloat", rounded, whole, step, steps, zero, domain=CONTRIB)
        return self.op("Mul", product, largest)


def write(config: dict[str, Any], weights: Weights, target: Path) -> None:
    heads, width = config["num_attention_heads"], config["hidden_size"]
    size = width // heads
    angles = np.outer(range(config["max_position_embeddings"]), config["rope_theta"] ** (-np.arange(0, size, 2) / size))
    caches = [f"{kind}.{number}" for number in range(config["num_hidden_layers"]) for kind in ("keys", "values")]
    with target.with_suffix(".data").open("wb") as file:
        graph, x = _Graph(weights, config["rms_norm_eps"], file), "embedded"
        turns = [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        for number in range(config["num_hidden_layers"]):
            layer, cache = f"layers.{number}", caches[2 * number : 2 * number + 2]
            roles = (f"{layer}.self_attn.{role}_proj" for role in "qkv")
            attended = graph.op(
                "GroupQueryAttention",
                *(graph.linear(graph.norm(x, f"{layer}.input_layernorm"), *roles), "", ""),
                *(*cache, "last", "length", *turns),
                also=tuple(f"new.{name}" for name in cache),
                domain=CONTRIB,
                num_heads=heads,
                kv_num_heads=config["num_key_value_heads"],
                do_rotary=1,
            )
            x = graph.op("Add", x, graph.linear(attended, f"{layer}.self_attn.o_proj"))
            normed = graph.norm(x, f"{layer}.post_attention_layernorm")
            both, up = graph.linear(normed, f"{layer}.mlp.gate_proj", f"{layer}.mlp.up_proj"), f"{layer}.up"
            gate = graph.op("Split", both, also=(up,), axis=-1, num_outputs=2)
            gated = graph.op("Mul", graph.op("QuickGelu", gate, alpha=1.0, domain=CONTRIB), up)  # which is SiLU
            x = graph.op("Add", x, graph.linear(gated, f"{layer}.mlp.down_proj"))
        logits = graph.linear(graph.norm(graph.op("Gather", x, np.array([-1]), axis=1), "norm"), "embed_tokens")

    typed, shape = helper.make_tensor_value_info, [1, config["num_key_value_heads"], "window", size]
    inputs = [typed("embedded", TensorProto.FLOAT, [1, "new", width]), typed("last", TensorProto.INT32, [1])]
    inputs += [typed("length", TensorProto.INT32, [1]), *(typed(name, TensorProto.FLOAT, shape) for name in caches)]
    outputs = [typed(name, TensorProto.FLOAT, None) for name in (logits, *(f"new.{name}" for name in caches))]
    whole = helper.make_graph(graph.nodes, "smollm", inputs, outputs, graph.constants)
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid(CONTRIB, 1)]
    target.write_bytes(helper.make_model(whole, opset_imports=opsets, ir_version=10).SerializeToString())
