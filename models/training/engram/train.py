"""Train the engram encoder by masked reconstruction, then its decoder on the stance rules' readings.

pip install scikit-learn onnx && python -m training.engram.train DATA
"""

import argparse
import random
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from sklearn.metrics import r2_score
from sklearn.neural_network import MLPClassifier, MLPRegressor

from earmark_models.engram import DECODER, ENCODER, WEIGHTS
from earmark_pipelines.persona.baseline import NORMS
from earmark_pipelines.persona.engrams import APP_BITS, INTERACTIONS
from earmark_pipelines.records import ENGRAM_DIMENSIONS
from training.engram import examples
from training.engram.recordings import all_recordings, as_heard

SEED = 0
SYNTHETIC_TURNS, REAL_REPEATS = 60_000, 8
ENCODER_EPOCHS, DECODER_EPOCHS = 15, 30
DECODER_WIDTH = 96
MASKED_SHARE = 0.1  # of single inputs, besides whole signals
TEXT_DIMENSIONS = 384
# How much each input counts in the loss and the engram: words, approval, voice, screen elsewhere, interaction, app.
SCALE = np.array(
    [4.0] * TEXT_DIMENSIONS + [1.0, 0.8] + [0.45] * len(NORMS) + [1.2] + [0.6] * len(INTERACTIONS) + [0.2] * APP_BITS,
    np.float32,
)

Step = tuple[str, np.ndarray | None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    rng = random.Random(SEED)

    recordings = all_recordings(args.data)
    held_out = examples.held_out_speakers(recordings)
    real = [(said.text, voice) for said, _, voice in as_heard(recordings) if said.speaker not in held_out]
    turns = [examples.turn_of(text, voice, rng) for text, voice in real * REAL_REPEATS]
    words = examples.texts(args.data, held_out=False)
    turns += examples.synthetic_turns(SYNTHETIC_TURNS, words, [voice for _, voice in real], rng)
    seen = [examples.masked(turn, voice=rng.random() < 0.8, screen=rng.random() < 0.6) for turn in turns]
    whole, part = (np.hstack(examples.inputs(version)) * SCALE for version in (turns, seen))
    print(f"{len(turns)} turns, from {len(real)} recordings and {sum(map(len, words))} texts")

    autoencoder = MLPRegressor(
        hidden_layer_sizes=ENGRAM_DIMENSIONS, activation="tanh", alpha=0.05, batch_size=256, random_state=SEED
    )
    noise = np.random.default_rng(SEED)
    for _ in range(ENCODER_EPOCHS):
        kept = noise.random(part.shape, np.float32) >= MASKED_SHARE
        autoencoder.partial_fit(part * kept / np.float32(1 - MASKED_SHARE), whole)
    explained = r2_score(whole, autoencoder.predict(part), multioutput="variance_weighted")
    print(f"reconstruction explains {explained:.2f} of the training turns' variance")
    weights, bias = autoencoder.coefs_[0], autoencoder.intercepts_[0]
    hidden = np.tanh(part @ weights + bias)
    centre = hidden.mean(axis=0)
    encoder = [("Mul", SCALE), ("MatMul", weights), ("Add", bias), ("Tanh", None), ("Sub", centre)]
    save([*encoder, ("LpNormalization", None)], len(SCALE), ENGRAM_DIMENSIONS, args.out / ENCODER)

    gain = np.sqrt(np.float32(ENGRAM_DIMENSIONS)) / 2  # a unit vector's numbers are too small to learn from quickly
    engrams = (hidden - centre) / np.linalg.norm(hidden - centre, axis=1, keepdims=True)
    decoder = MLPClassifier(hidden_layer_sizes=DECODER_WIDTH, alpha=0.02, batch_size=256, random_state=SEED)
    stances = examples.labels(seen)
    for _ in range(DECODER_EPOCHS):
        decoder.partial_fit(engrams * gain, stances, classes=np.unique(stances))
    print(f"the decoder agrees with the rules on {decoder.score(engrams * gain, stances):.2f} of its training turns")
    (first, second), (first_bias, second_bias) = decoder.coefs_, decoder.intercepts_
    layers = [("MatMul", first * gain), ("Add", first_bias), ("Relu", None), ("MatMul", second), ("Add", second_bias)]
    save([*layers, ("Softmax", None)], ENGRAM_DIMENSIONS, len(second_bias), args.out / DECODER)


def save(steps: list[Step], inputs: int, outputs: int, path: Path) -> None:
    """Each step is an ONNX operator, applied to the last one's result and to its own constant."""
    nodes, constants, flowing = [], [], "input"
    for number, (operator, constant) in enumerate(steps):
        operands = [flowing]
        if constant is not None:
            constants.append(numpy_helper.from_array(constant.astype(np.float32), f"constant {number}"))
            operands.append(constants[-1].name)
        nodes.append(helper.make_node(operator, operands, [flowing := f"step {number}"]))
    first, last = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", size])
        for name, size in (("input", inputs), (flowing, outputs))
    )
    graph = helper.make_graph(nodes, path.stem, [first], [last], constants)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


if __name__ == "__main__":
    main()
