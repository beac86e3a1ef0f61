"""Makes the word vectors: `python -m training.word_vectors DATA/training`. It takes under a minute.

A word's vector joins what the default embedder makes of the word alone, which knows its topic, to the embedder's input
vectors for it, which know its kind. The corpora only add words to the embedder's own, and say how common each is.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx.numpy_helper import to_array
from tokenizers import Tokenizer

from earmark_models.cache import default_cache_dir, model_folder
from earmark_models.embedding import DEFAULT_MODEL, WEIGHTS, OnnxEmbedder
from earmark_models.word_vectors import WORD_VECTORS
from earmark_pipelines.words import FUNCTION_WORDS, terms

CORPORA = ("persona_chat", "multidogo", "aci_bench", "mts_dialog")
DIMENSIONS = 192
FEWEST_TEXTS = 2


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def input_vectors(weights: Path, tokenizer: Tokenizer, words: list[str]) -> np.ndarray:
    stored = {each.name: each for each in onnx.load(weights).graph.initializer}
    table, zero = (to_array(stored[f"embeddings.word_embeddings.weight_{p}"]) for p in ("quantized", "zero_point"))
    pieces = (tokenizer.encode(word, add_special_tokens=False).ids for word in words)
    return np.array([(table[ids].astype(np.float32) - zero).sum(axis=0) for ids in pieces])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    corpora, texts_with = parser.parse_args().corpora, Counter[str]()
    for name in CORPORA:
        for line in (corpora / f"{name}.jsonl").read_text().splitlines():
            texts_with.update(set(re.findall(r"[a-z]{3,}", line.lower().replace("\\n", " "))))
    folder = model_folder(DEFAULT_MODEL, ["tokenizer.json", WEIGHTS], default_cache_dir())
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    own = {word for word in tokenizer.get_vocab() if re.fullmatch("[a-z]{2,}", word)}
    words = sorted((own | {word for word, count in texts_with.items() if count >= FEWEST_TEXTS}) - FUNCTION_WORDS)
    stems, stem_of = np.unique([terms(word)[0] for word in words], return_inverse=True)
    shares = np.sqrt([[1 + texts_with[word]] for word in words])

    def by_stem(vectors: np.ndarray) -> np.ndarray:
        summed = np.zeros((len(stems), vectors.shape[1]))
        np.add.at(summed, stem_of, shares * unit(unit(vectors) - unit(vectors).mean(axis=0)))
        return unit(summed)

    alone = OnnxEmbedder(DEFAULT_MODEL, default_cache_dir()).embed(words)
    joined = np.hstack([by_stem(alone), by_stem(input_vectors(folder / WEIGHTS, tokenizer, words))])
    reduced = joined @ np.linalg.eigh(joined.T @ joined)[1][:, -DIMENSIONS:]
    table = np.round(127 * reduced / np.abs(reduced).max(axis=1, keepdims=True)).astype(np.int8)
    np.savez_compressed(WORD_VECTORS, stems=np.frombuffer(" ".join(stems).encode(), np.uint8), table=table)
    print(f"{len(stems)} stems")


if __name__ == "__main__":
    main()
