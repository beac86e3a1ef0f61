"""Opens the store and warms the models. It blocks, so it is done off the event loop, before the engine is made."""

import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from loky import cpu_count  # it heeds a container's quota

from earmark.engine.live.capacity import audio_calls_held
from earmark.engine.resources import metrics
from earmark.engine.resources.llm_gateway import LlmGateway
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.speech_scheduler import SpeechScheduler
from earmark.engine.resources.text_models import load_embedder
from earmark.engine.resources.warm_up import warm_up
from earmark.errors import EarmarkError
from earmark.settings import Settings
from earmark.store.disk.folder import DataFolder
from earmark.store.store import Store
from earmark_models.cache import ModelUnavailableError, whisper_folder, whisper_onnx_folder
from earmark_models.sound.speech import Recogniser
from earmark_models.sound.whisper.recogniser import WhisperRecogniser
from earmark_pipelines.ports import Embedder

log = logging.getLogger(__name__)
MOST_WORKERS = 8  # past this, the process that holds the sockets is the limit
GPU_LANES = 2
MEASUREMENTS = 2  # the first also warms the model


@dataclass(frozen=True, slots=True)
class Loaded:
    """Only `Engine` takes this, and hands each part what it uses."""

    store: Store
    embedder: Embedder
    policies: Policies
    speech: SpeechScheduler | None
    audio_calls: int  # how many may use it
    llm: LlmGateway | None


def load(settings: Settings, folder: DataFolder) -> Loaded:
    try:
        embedder = load_embedder(settings.embedding.model, settings.model_dir)
        policies = Policies(settings, embedder)
        master_key = settings.master_key.get_secret_value() if settings.master_key else None
        store = Store(folder, master_key, embedder.model_id, embedder.dimensions, settings.fleet)
        speech = _speech(settings) if settings.speech.enabled else None
    except ModelUnavailableError as error:
        raise EarmarkError("model_unavailable", str(error), 503) from error
    warm_up(policies)
    store.api_keys.set_default(settings.api_key.get_secret_value() if settings.api_key else folder.keys.api_key())
    llm = LlmGateway(settings.llm) if settings.llm.url and settings.llm.model else None
    return Loaded(store, embedder, policies, speech, _audio_calls(settings, speech) if speech else 0, llm)


def worker_count(settings: Settings) -> int:
    """Forking a process that has loaded the system's numerical libraries is known to be safe only on Linux."""
    return settings.workers or (min(cpu_count(), MOST_WORKERS) if sys.platform == "linux" else 1)


def _audio_calls(settings: Settings, speech: SpeechScheduler) -> int:
    if per_lane := settings.limits.audio_calls_per_lane:
        calls = per_lane * speech.lanes
    else:
        turn_s = min(speech.recogniser.usual_turn_s() for _ in range(MEASUREMENTS))
        calls = audio_calls_held(turn_s, min(speech.lanes, cpu_count()))
        log.info("A usual turn takes the recogniser %.0f ms here, so it will take %d calls.", turn_s * 1000, calls)
    metrics.AUDIO_CALL_LIMIT.set(calls)
    return calls


def _on_gpu(device: str) -> bool:
    if device != "auto":
        return device == "cuda"
    import ctranslate2  # large, and nothing on the CPU needs it

    return bool(ctranslate2.get_cuda_device_count())


def _speech(settings: Settings) -> SpeechScheduler:
    speech = settings.speech
    recogniser: Recogniser
    if _on_gpu(speech.device):
        from earmark_models.sound.whisper.on_gpu import GpuRecogniser

        lanes = speech.lanes or GPU_LANES
        recogniser = GpuRecogniser(_speech_model(settings, whisper_folder), lanes)
    else:
        lanes = speech.lanes or cpu_count()
        recogniser = WhisperRecogniser(_speech_model(settings, whisper_onnx_folder), min(speech.threads, cpu_count()))
    if settings.language not in recogniser.languages:
        message = f"The speech model does not know the language {settings.language!r}. Change language or speech.model."
        raise EarmarkError("bad_settings", message)
    return SpeechScheduler(recogniser, lanes)


def _speech_model(settings: Settings, folder_of: Callable[[str, Path], Path]) -> Path:
    if settings.speech.model:
        return folder_of(settings.speech.model, settings.model_dir)
    if settings.language == "en":
        try:
            return folder_of("openai/whisper-base.en", settings.model_dir)
        except ModelUnavailableError as error:
            advice = 'Every start tries again, unless you set speech.model = "openai/whisper-base".'
            log.warning("%s Using the multilingual model, which makes more errors in English. %s", error, advice)
    return folder_of("openai/whisper-base", settings.model_dir)
