"""Whisper's encoder and decoder as ONNX graphs, for one utterance and with no padding to work through."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from earmark_models.onnx_graph import Graph, Value
from earmark_models.sound.whisper.features import FULL_POSITIONS, NEVER

NEAR_POSITIONS, NEAR_STRIDE = 720, 8  # so far into the window, the padding keeps one key in eight, in order


@dataclass(frozen=True, slots=True)
class Padding:
    """What one attention layer would see of the silence that fills Whisper's window. Each key stands for many."""

    keys: np.ndarray  # head, width, key
    values: np.ndarray  # head, key, width
    weights: np.ndarray  # head, 1, key: the logarithm of how many


class _Side:
    def __init__(self, tensors: dict[str, np.ndarray], side: str) -> None:
        self.graph = Graph()
        self.tensors = tensors
        # The decoder may read many tokens at once, and the first one's huge activations would blur the rest.
        self.project = self.graph.linear_by_row if side == "decoder" else self.graph.linear
        self.width = len(tensors["encoder/layer_norm/gamma"])
        self.heads = int(tensors[f"{side}/num_heads"])
        self.head_width = self.width // self.heads

    def layers(self, side: str) -> Iterator[str]:
        number = 0
        while f"{side}/layer_{number}/ffn/linear_0/weight" in self.tensors:
            yield f"{side}/layer_{number}"
            number += 1

    def normed(self, value: str, name: str) -> str:
        gamma, beta = (self.tensors[f"{name}/layer_norm/{part}"] for part in ("gamma", "beta"))
        return self.graph("LayerNormalization", value, gamma, beta)

    def linear(self, value: str, name: str, *, has_queries: bool = False) -> str:
        weight, bias = self.tensors[f"{name}/weight"], self.tensors[f"{name}/bias"]
        scale = np.ones_like(bias)
        scale[: self.width * has_queries] = self.head_width**-0.5
        return self.project(value, weight * scale[:, None], bias * scale)

    def by_head(self, value: str, *, keys: bool = False) -> str:
        apart = self.graph("Reshape", value, [-1, self.heads, self.head_width])
        return self.graph("Transpose", apart, perm=[1, 2, 0] if keys else [1, 0, 2])

    def self_projections(self, x: str, layer: str) -> list[str]:
        name = f"{layer}/self_attention"
        return self.graph.split(self.linear(self.normed(x, name), f"{name}/linear_0", has_queries=True), 3, axis=1)

    def attend(self, x: str, queries: str, keys: str, values: str, bias: str | None, out: str) -> tuple[str, str]:
        """Adds what it finds to `x`, and gives where each head looked too."""
        g = self.graph
        scores = g("MatMul", self.by_head(queries), keys)
        looked = g("Softmax", g("Add", scores, bias) if bias else scores)
        found = g("Reshape", g("Transpose", g("MatMul", looked, values), perm=[1, 0, 2]), [-1, self.width])
        return g("Add", x, self.linear(found, out)), looked

    def feed_forward(self, x: str, layer: str) -> str:
        wide = self.graph("Gelu", self.linear(self.normed(x, f"{layer}/ffn"), f"{layer}/ffn/linear_0"))
        return self.graph("Add", x, self.linear(wide, f"{layer}/ffn/linear_1"))


def encoder(tensors: dict[str, np.ndarray], padding: Sequence[Padding] | None) -> bytes:
    """From `mel`, the keys, values and weights that each layer of the decoder attends to.

    `padding_weight` is added to the weights of the padding in the encoder's own layers.
    With no `padding` it gives each layer's plain keys and values, the encoder's first, to make the padding from.
    """
    side, pads, outputs = _Side(tensors, "encoder"), iter(padding or ()), []
    g = side.graph
    x = g("Unsqueeze", g.input("mel", np.float32, tensors["encoder/conv1/weight"].shape[1], None), [0])
    for name, stride in (("encoder/conv1", 1), ("encoder/conv2", 2)):
        x = g("Gelu", g("Conv", x, tensors[f"{name}/weight"], tensors[f"{name}/bias"], pads=[1, 1], strides=[stride]))
    x = g("Transpose", g("Squeeze", x, [0]))
    positions = g("Shape", x, end=1)
    x = g("Add", x, g("Slice", tensors["encoder/position_encodings/encodings"], [0], positions))
    covered = g("Min", g("Div", positions, [NEAR_STRIDE]), [NEAR_POSITIONS // NEAR_STRIDE])
    own_weight = g.input("padding_weight", np.float32, 1)
    unweighted = g("ConstantOfShape", g("Concat", [side.heads, 1], positions, axis=0))

    def padded(weight: Value, keys: str, values: str) -> tuple[str, str, str]:
        keys, values = side.by_head(keys, keys=True), side.by_head(values)
        if (pad := next(pads, None)) is None:
            outputs.extend([keys, values])
            return keys, values, unweighted
        parts = (keys, pad.keys, 2), (values, pad.values, 1), (unweighted, g("Add", pad.weights, weight), 2)
        keys, values, weights = (
            g("Concat", own, g("Slice", rest, covered, [FULL_POSITIONS], [axis]), axis=axis)
            for own, rest, axis in parts
        )
        return keys, values, weights

    for layer in side.layers("encoder"):
        queries, keys, values = side.self_projections(x, layer)
        x, _ = side.attend(x, queries, *padded(own_weight, keys, values), f"{layer}/self_attention/linear_1")
        x = side.feed_forward(x, layer)
    x = side.normed(x, "encoder")
    for layer in side.layers("decoder"):
        heard = padded(np.zeros(1), *g.split(side.linear(x, f"{layer}/attention/linear_1"), 2, axis=1))
        outputs.extend(heard if padding else ())
    for number, value in enumerate(outputs):
        g.output(f"heard_{number}", value)
    return g.serialised()


def decoder(tensors: dict[str, np.ndarray], alignment_heads: Sequence[Sequence[int]]) -> bytes:
    """Reads any number of `tokens` after those in `past`, and for each from `first` on says what would come next."""
    side = _Side(tensors, "decoder")
    g, layers = side.graph, list(side.layers("decoder"))
    tokens, first = g.input("tokens", np.int64, None), g.input("first", np.int64, 1)
    past = g.input("past", np.float32, None, 2 * len(layers) * side.width)
    begin = g("Shape", past, end=1)
    end = g("Add", begin, g("Shape", tokens))
    vocabulary, places = tensors["decoder/embeddings/weight"], tensors["decoder/position_encodings/encodings"]
    x = g("Add", g.looked_up(vocabulary, tokens), g("Slice", places, begin, end))
    later = np.triu(np.full((len(places),) * 2, NEVER), 1)
    causal = g("Slice", later, g("Concat", begin, [0], axis=0), g("Concat", end, end, axis=0))

    # A distilled model may name its teacher's heads. Those of the later layers do nearly as well.
    later_heads = list(product(range(len(layers) // 2, len(layers)), range(side.heads)))
    aligning = [(layer, head) for layer, head in alignment_heads if layer < len(layers) and head < side.heads]
    cached, added, aligned = iter(g.split(past, 2 * len(layers), axis=1)), [], []
    for number, layer in enumerate(layers):
        queries, *new = side.self_projections(x, layer)
        keys, values = (g("Concat", next(cached), each, axis=0) for each in new)
        added += new
        said = side.by_head(keys, keys=True), side.by_head(values), causal
        x, _ = side.attend(x, queries, *said, f"{layer}/self_attention/linear_1")
        keys, values, weights = (
            g.input(f"heard_{3 * number + n}", np.float32, side.heads, None, None) for n in range(3)
        )
        queries = side.linear(side.normed(x, f"{layer}/attention"), f"{layer}/attention/linear_0", has_queries=True)
        x, looked = side.attend(x, queries, keys, values, weights, f"{layer}/attention/linear_2")
        if heads := [head for in_layer, head in aligning or later_heads if in_layer == number]:
            aligned.append(g("Gather", looked, heads))
        x = side.feed_forward(x, layer)

    asked = g("Shape", tokens)
    x = side.normed(g("Slice", x, first, asked), "decoder")
    g.output("chances", g("Softmax", side.project(x, tensors["decoder/projection/weight"], np.zeros(1))))
    g.output("looked", g("Slice", g("ReduceMean", g("Concat", *aligned, axis=0), [0], keepdims=0), first, asked))
    g.output("added", g("Concat", *added, axis=1))
    return g.serialised()
