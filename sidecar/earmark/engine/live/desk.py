"""Where the working ends of calls are made and kept: in a worker, or in the sidecar's own process if it has none."""

from earmark.engine.live.call_work import CallWork
from earmark.engine.live.conversation import Conversation
from earmark.engine.live.ends import Assignment, Front
from earmark.engine.live.primer_log import PrimerLog
from earmark.engine.live.primers import Primers
from earmark.engine.live.reactions import Reactions
from earmark.engine.live.recorder import Recorder
from earmark.engine.resources.activity import Activity
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.threads import Threads
from earmark.engine.upkeep.feedback import FeedbackTaker
from earmark.settings import Settings
from earmark.store.store import Store
from earmark_models.sound.voice_activity import Silero
from earmark_pipelines.call.events import Erased


class Desk:
    def __init__(
        self, settings: Settings, store: Store, threads: Threads, memories: Memories, activity: Activity, silero: Silero
    ) -> None:
        self._settings = settings
        self._store = store
        self._threads = threads
        self._memories = memories
        self._activity = activity
        self._silero = silero
        self._feedback = FeedbackTaker(store, threads, memories, activity)
        self.calls: dict[str, CallWork] = {}  # by connection id

    def take(self, connection_id: str, assigned: Assignment, front: Front) -> CallWork:
        store, threads, memories, activity = self._store, self._threads, self._memories, self._activity
        tenant, call = assigned.tenant, assigned.call
        hold_s = self._settings.policy_of(tenant).identity.hold_s
        conversation = Conversation(
            tenant,
            call,
            front,
            Primers(call, assigned.start.max_tokens, store, threads, memories),
            PrimerLog(call, store, threads.write, activity),
            Recorder(assigned, hold_s, store, threads, memories, front.hold_unkept, activity),
            Reactions(call, store, threads.intake, self._feedback),
            activity,
        )
        work = CallWork(assigned, front, conversation, threads, self._silero, self._settings.speech.end_of_turn_ms)
        self.calls[connection_id] = work
        return work

    def drop_drafts(self, tenant: str | None) -> None:
        for work in self.calls.values():
            if tenant in (None, work.tenant):
                work.conversation.feed(Erased())
