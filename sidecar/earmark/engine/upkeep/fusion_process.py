"""Fusion as the after-call process runs it, with models of its own."""

from functools import cache
from pathlib import Path

from earmark.engine.resources.text_models import load_embedder
from earmark_models.engram import VoiceManners
from earmark_pipelines.consent import Refused
from earmark_pipelines.fusion import Scene, fuse
from earmark_pipelines.intake.noise import Noise
from earmark_pipelines.records import Entry

_voices = cache(VoiceManners)


def run(work: list[Scene], model: str, model_dir: Path, noise: Noise | None, refused: Refused) -> list[Entry]:
    return fuse(work, load_embedder(model, model_dir), None if Refused.ENGRAMS in refused else _voices(), noise)
