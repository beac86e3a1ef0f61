"""The models that read text, loaded once in each process."""

from functools import cache
from pathlib import Path

from earmark_models.analyser import OnnxAnalyser
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_models.word_vectors import WordVectors
from earmark_pipelines.language.bridge import BridgedEmbedder
from earmark_pipelines.ports import Embedder

load_analyser = cache(OnnxAnalyser)
load_word_vectors = cache(WordVectors)


@cache
def load_embedder(name: str, model_dir: Path) -> Embedder:
    """The bridge from other languages leads to the default model's vectors, and to no other's."""
    embedder = OnnxEmbedder(name, model_dir)
    return BridgedEmbedder(embedder, load_analyser) if name == DEFAULT_MODEL else embedder
