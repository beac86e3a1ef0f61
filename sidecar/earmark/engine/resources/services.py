"""The models, the store and the threads that the verbs and the live calls share."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from earmark.engine.resources.activity import Activity
from earmark.engine.resources.background import Background
from earmark.engine.resources.llm_gateway import LlmGateway
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.peers import Peers
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.speech_scheduler import SpeechScheduler
from earmark.engine.resources.text_models import load_embedder
from earmark.engine.resources.threads import Pool, Threads
from earmark.engine.resources.unkept import UnkeptByCall
from earmark.errors import EarmarkError
from earmark.settings import Settings
from earmark.store.disk.folder import DataFolder
from earmark.store.ledger.callers import Caller
from earmark.store.ledger.spellings import spellings
from earmark.store.store import Store
from earmark_models.cache import ModelUnavailableError, whisper_folder
from earmark_models.reranker import DEFAULT_RERANKER, CrossEncoder
from earmark_models.speech import Recogniser
from earmark_models.voice_activity import Silero
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.intake.so_far import SoFar
from earmark_pipelines.ports import Reranker, Vector
from earmark_pipelines.records import Turn

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Services:
    settings: Settings
    store: Store
    memories: Memories
    policies: Policies
    silero: Silero
    speech: SpeechScheduler | None
    threads: Threads
    reranker: Reranker  # loaded on first use
    reranking: Pool  # its own thread, so that no live call waits behind it
    llm: LlmGateway | None
    peers: Peers
    background: Background = field(default_factory=Background)
    activity: Activity = field(default_factory=Activity)
    unkept: UnkeptByCall = field(default_factory=UnkeptByCall)

    @classmethod
    def load(cls, settings: Settings, folder: DataFolder) -> "Services":
        """Blocks until every model is warm."""
        try:
            embedder = load_embedder(settings.embedding.model, settings.model_dir)
            policies = Policies(settings, embedder)
            master_key = settings.master_key.get_secret_value() if settings.master_key else None
            store = Store(folder, master_key, embedder.model_id, embedder.dimensions, settings.fleet)
            speech = SpeechScheduler(_recogniser(settings), settings.speech.lanes) if settings.speech.enabled else None
        except ModelUnavailableError as error:
            raise EarmarkError("model_unavailable", str(error), 503) from error
        store.api_keys.set_default(settings.api_key.get_secret_value() if settings.api_key else folder.keys.api_key())
        memories = Memories(store, embedder, policies, settings.limits.cache_mb * 2**20)
        reranker = CrossEncoder(DEFAULT_RERANKER, settings.model_dir)
        llm = LlmGateway(settings.llm) if settings.llm.url and settings.llm.model else None
        threads, peers = Threads(remote_index=store.database.shared), Peers(store.membership)
        return cls(
            settings, store, memories, policies, Silero(), speech, threads, reranker, Pool("rerank", 1), llm, peers
        )

    def close(self) -> None:
        if self.speech:
            self.speech.close()
        self.background.close()
        self.reranking.close()
        self.threads.close()
        self.peers.close()
        self.store.close()

    async def yield_to_calls(self) -> None:
        """Work that nobody is waiting for starts here. It waits for as long as live recognition is behind."""
        if self.speech:
            await self.speech.caught_up()

    async def call_id(self, tenant: str, written: str) -> str:
        """Locks and leases go by a call's id too, so its spelling is settled before anything else is done."""
        if len(spellings(written)) == 1:
            return written
        return await self.threads.read(self.store.journal.call_as_stored, tenant, written)

    def admit(
        self,
        tenant: str,
        caller: Caller | None,
        heard: Sequence[Turn],
        language: str,
        so_far: SoFar,
        embedded: Mapping[str, Vector] | None = None,
    ) -> Admission:
        """Every write starts here."""

        def remembered() -> list[Turn]:
            if caller is None:
                return []
            with self.memories.of(caller) as memory:
                return list(memory.turns.values())

        return self.policies.of(tenant).intake.admit(heard, language, so_far, remembered, embedded)


def _recogniser(settings: Settings) -> Recogniser:
    from earmark_models.whisper import WhisperRecogniser  # CTranslate2 is large, and host transcripts don't need it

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
