"""Fusion as the after-call process runs it, with models of its own."""

from functools import cache
from pathlib import Path

from earmark.engine.resources.text_models import load_embedder
from earmark_models.embedding import DEFAULT_MODEL
from earmark_models.engram import OnnxEngrams
from earmark_pipelines.consent import Refused
from earmark_pipelines.fusion import Engrams, Scene, fuse
from earmark_pipelines.intake.noise import Noise
from earmark_pipelines.records import Entry

_engram_model = cache(OnnxEngrams)


def run(work: list[Scene], model: str, model_dir: Path, noise: Noise | None, refused: Refused) -> list[Entry]:
    engrams = None if Refused.ENGRAMS in refused else Engrams(load_embedder(DEFAULT_MODEL, model_dir), _engram_model())
    return fuse(work, load_embedder(model, model_dir), engrams, noise)
