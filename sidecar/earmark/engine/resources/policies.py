"""Each tenant's way of taking turns in: its redaction, its relations and its noise."""

from dataclasses import dataclass

from earmark.engine.resources.text_models import load_analyser, load_embedder
from earmark.errors import EarmarkError
from earmark.settings import Policy, Settings
from earmark_models.embedding import DEFAULT_MODEL
from earmark_models.mood import MoodHeads
from earmark_pipelines.factual import Extractor, Relation, Relations, load_relations
from earmark_pipelines.intake.intake import Intake
from earmark_pipelines.intake.noise import Noise
from earmark_pipelines.persona.senses import MoodReader
from earmark_pipelines.ports import Embedder
from earmark_pipelines.redaction import CATEGORIES, Redactor


@dataclass(frozen=True, slots=True)
class TenantRules:
    intake: Intake
    relations: Relations


class Policies:
    """All are built at start-up, so that a bad one stops the start and not a call."""

    def __init__(self, settings: Settings, embedder: Embedder) -> None:
        default = embedder if embedder.model_id == DEFAULT_MODEL else load_embedder(DEFAULT_MODEL, settings.model_dir)
        self.moods = MoodReader(default, MoodHeads())
        models = (embedder, self.moods)
        self._usual = _rules(settings, *models)
        self._own = {tenant: _rules(settings.policy_of(tenant), *models) for tenant in settings.tenants}

    def of(self, tenant: str) -> TenantRules:
        return self._own.get(tenant, self._usual)


def _rules(policy: Policy, embedder: Embedder, moods: MoodReader) -> TenantRules:
    redaction = policy.redaction
    try:
        redactor = Redactor(CATEGORIES if redaction.categories is None else redaction.categories, redaction.custom)
        own = [Relation(name=name, **fields.model_dump(by_alias=True)) for name, fields in policy.relations.items()]
    except ValueError as error:
        raise EarmarkError("bad_settings", f"Bad redaction or relation settings: {error}") from None
    relations = load_relations(own)
    noise = Noise(policy.noise.epsilon, policy.noise.delta) if policy.noise.epsilon else None
    extractor = Extractor(load_analyser(), embedder, relations)
    return TenantRules(
        Intake(redactor, embedder, extractor, noise, redaction.store_uncovered_languages, moods), relations
    )
