"""Writes an ONNX graph one operation at a time. Only a model's first start needs it."""

from itertools import count
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

OPSETS = {"": 20, "com.microsoft": 1}
FUSED = ("DynamicQuantizeMatMul", "MatMulIntegerToFloat", "MultiHeadAttention")
# Without VNNI, x86 adds pairs of products in 16 bits, which a weight of 8 full bits can overflow.
LARGEST_WEIGHT = 64
Value = str | np.ndarray | list[int]


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self._names = (f"v{number}" for number in count())

    def input(self, name: str, kind: type, *shape: int | None) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape))
        return name

    def output(self, name: str, value: str) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_empty_tensor_value_info(name))

    def __call__(self, operation: str, *values: Value, **attributes: Any) -> str:
        return self._add(operation, values, 1, attributes)[0]

    def split(self, value: str, parts: int, axis: int) -> list[str]:
        return self._add("Split", (value,), parts, {"axis": axis, "num_outputs": parts})

    def linear(self, value: str, weight: np.ndarray, bias: np.ndarray, largest: int = LARGEST_WEIGHT) -> str:
        """In int8. `weight` has one row for each output."""
        return self("DynamicQuantizeMatMul", value, *_quantised(weight, largest), "", bias)

    def looked_up(self, table: np.ndarray, ids: str) -> str:
        """Those rows of an embedding table, which is kept in int8."""
        whole, scale = _quantised(table, 127)
        return self("Mul", self("Cast", self("Gather", whole.T, ids), to=1), self("Gather", scale[:, None], ids))

    def linear_by_row(self, value: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """Each row of `value` has a scale of its own, so its result does not depend on the others."""
        largest, step, zero = self("ReduceMax", self("Abs", value), [1]), np.array(1 / 127), np.array(128, np.uint8)
        whole, scale = _quantised(weight)
        rows = self("QuantizeLinear", self("Div", value, largest), step, zero)
        return self("Add", self("Mul", self("MatMulIntegerToFloat", rows, whole, step, scale, zero), largest), bias)

    def serialised(self) -> bytes:
        graph = helper.make_graph(self._nodes, "graph", self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())

    def _add(self, operation: str, values: tuple[Value, ...], results: int, attributes: dict[str, Any]) -> list[str]:
        names, domain = [next(self._names) for _ in range(results)], "com.microsoft" * (operation in FUSED)
        self._nodes.append(
            helper.make_node(operation, list(map(self._named, values)), names, domain=domain, **attributes)
        )
        return names

    def _named(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self._constants.append(numpy_helper.from_array(array, name := next(self._names)))
        return name


def _quantised(weight: np.ndarray, largest: int = LARGEST_WEIGHT) -> tuple[np.ndarray, np.ndarray]:
    scale = np.maximum(np.abs(weight).max(axis=1), 1e-8) / largest
    return np.round(weight.T / scale).astype(np.int8), scale
