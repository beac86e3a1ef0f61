"""The models that read text, loaded once in each process."""

from functools import cache
from pathlib import Path

from earmark_models.analyser import OnnxAnalyser
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_models.retrieval import AnswerMap, WordVectors
from earmark_pipelines.language.bridge import BridgedEmbedder
from earmark_pipelines.ports import Embedder
from earmark_pipelines.recall.search.asking import Asker

load_analyser = cache(OnnxAnalyser)
_load_word_vectors = cache(WordVectors)


@cache
def load_embedder(name: str, model_dir: Path) -> Embedder:
    """The bridge from other languages leads to the default model's vectors, and to no other's."""
    embedder = OnnxEmbedder(name, model_dir)
    return BridgedEmbedder(embedder, load_analyser) if name == DEFAULT_MODEL else embedder


def asker_for(embedder: Embedder) -> Asker:
    return Asker(embedder, _load_word_vectors(), AnswerMap() if embedder.model_id == DEFAULT_MODEL else None)
