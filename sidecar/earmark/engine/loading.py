"""Opens the store and warms the models. It blocks, so it is done off the event loop, before the engine is made."""

import logging
from dataclasses import dataclass
from pathlib import Path

from earmark.engine.resources.llm_gateway import LlmGateway
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.speech_scheduler import SpeechScheduler
from earmark.engine.resources.text_models import load_embedder
from earmark.errors import EarmarkError
from earmark.settings import Settings
from earmark.store.disk.folder import DataFolder
from earmark.store.store import Store
from earmark_models.cache import ModelUnavailableError, whisper_folder
from earmark_models.sound.speech import Recogniser
from earmark_models.sound.voice_activity import Silero
from earmark_pipelines.ports import Embedder

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Loaded:
    """Only `Engine` takes this, and hands each part what it uses."""

    store: Store
    embedder: Embedder
    policies: Policies
    silero: Silero
    speech: SpeechScheduler | None
    llm: LlmGateway | None


def load(settings: Settings, folder: DataFolder) -> Loaded:
    try:
        embedder = load_embedder(settings.embedding.model, settings.model_dir)
        policies = Policies(settings, embedder)
        master_key = settings.master_key.get_secret_value() if settings.master_key else None
        store = Store(folder, master_key, embedder.model_id, embedder.dimensions, settings.fleet)
        speech = SpeechScheduler(_recogniser(settings), settings.speech.lanes) if settings.speech.enabled else None
    except ModelUnavailableError as error:
        raise EarmarkError("model_unavailable", str(error), 503) from error
    store.api_keys.set_default(settings.api_key.get_secret_value() if settings.api_key else folder.keys.api_key())
    llm = LlmGateway(settings.llm) if settings.llm.url and settings.llm.model else None
    return Loaded(store, embedder, policies, Silero(), speech, llm)


def _recogniser(settings: Settings) -> Recogniser:
    from earmark_models.sound.whisper import (
        WhisperRecogniser,  # CTranslate2 is large, and host transcripts don't need it
    )

    speech = settings.speech
    folder = whisper_folder(speech.model, settings.model_dir) if speech.model else _base_model(settings)
    recogniser = WhisperRecogniser(folder, speech.device, speech.threads, speech.lanes)
    if settings.language not in recogniser.languages:
        message = f"The speech model does not know the language {settings.language!r}. Change language or speech.model."
        raise EarmarkError("bad_settings", message)
    return recogniser


def _base_model(settings: Settings) -> Path:
    if settings.language == "en":
        try:
            return whisper_folder("openai/whisper-base.en", settings.model_dir)
        except ModelUnavailableError as error:
            advice = 'Every start tries again, unless you set speech.model = "openai/whisper-base".'
            log.warning("%s Using the multilingual model, which makes more errors in English. %s", error, advice)
    return whisper_folder("openai/whisper-base", settings.model_dir)
