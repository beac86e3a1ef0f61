"""Turns become claims, and claims fold into beliefs: facts that get revised, and promises that get kept."""

from earmark_pipelines.claims import CALLER, Claim, imported, retraction
from earmark_pipelines.factual.fold import beliefs
from earmark_pipelines.factual.matching import sound_key, sounds_alike
from earmark_pipelines.factual.reading.extraction import Extractor
from earmark_pipelines.factual.relations import Relation, Relations, load_relations
from earmark_pipelines.factual.views import Beliefs, Dispute, Fact, Promise, Source

__all__ = [
    "CALLER",
    "Beliefs",
    "Claim",
    "Dispute",
    "Extractor",
    "Fact",
    "Promise",
    "Relation",
    "Relations",
    "Source",
    "beliefs",
    "imported",
    "load_relations",
    "retraction",
    "sound_key",
    "sounds_alike",
]
