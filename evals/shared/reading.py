"""Reads scripted turns with the real models, and no sidecar."""

from collections.abc import Iterable
from datetime import UTC, datetime

from earmark.engine.resources.text_models import load_analyser, load_embedder
from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL
from earmark_models.mood import MoodHeads
from earmark_pipelines.factual import Extractor, Relation, load_relations
from earmark_pipelines.intake.intake import Intake
from earmark_pipelines.persona.senses import MoodReader
from earmark_pipelines.records import Turn
from earmark_pipelines.redaction import WINDOW, Redactor

SAID_AT = datetime(2026, 3, 10, 12, tzinfo=UTC)


def extractor_for(own: Iterable[Relation] = ()) -> Extractor:
    return Extractor(load_analyser(), load_embedder(DEFAULT_MODEL, default_cache_dir()), load_relations(own))


def default_intake() -> Intake:
    embedder = load_embedder(DEFAULT_MODEL, default_cache_dir())
    return Intake(Redactor(), embedder, extractor_for(), moods=MoodReader(embedder, MoodHeads()))


def as_turns(lines: Iterable[tuple[bool, str]]) -> list[Turn]:
    """Each line says whether it is the caller's."""
    return [
        Turn(
            id=str(at),
            call_id="call",
            turn_id=str(at),
            position=at,
            speaker="caller" if by_caller else "agent",
            text=text,
            said_at=SAID_AT,
        )
        for at, (by_caller, text) in enumerate(lines, 1)
    ]


def read_last(turns: list[Turn], extractor: Extractor) -> Turn:
    earlier = turns[-WINDOW - 1 : -1]
    return extractor.read(extractor.analyse(turns[-1], earlier, "en"), earlier)
