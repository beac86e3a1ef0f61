"""A running sidecar, less its sockets. This is the one place where its parts are made and given to each other."""

import asyncio

from earmark.engine.answers.recalling import Recaller
from earmark.engine.feed.feed import ChangeFeed
from earmark.engine.heartbeat import Heartbeat
from earmark.engine.live.call import AfterLastCall, LiveCall, OnEnd
from earmark.engine.live.capacity import Capacity
from earmark.engine.live.desk import Desk
from earmark.engine.live.ends import Assignment
from earmark.engine.live.switchboard import Switchboard
from earmark.engine.loading import Loaded, worker_count
from earmark.engine.operations.admin import Admin
from earmark.engine.operations.crm_import import CrmImport
from earmark.engine.operations.hosted_calls import HostedCalls
from earmark.engine.operations.matters import Matters
from earmark.engine.operations.remembering import Rememberer
from earmark.engine.operations.scratch import ScratchCallers
from earmark.engine.operations.verbs import Verbs
from earmark.engine.resources.activity import Activity
from earmark.engine.resources.background import Background
from earmark.engine.resources.call_ids import CallIds
from earmark.engine.resources.memory_cache import Memories
from earmark.engine.resources.peers import Peers
from earmark.engine.resources.speech_scheduler import never_behind
from earmark.engine.resources.threads import Threads
from earmark.engine.resources.unkept import UnkeptByCall
from earmark.engine.upkeep.after_call import AfterCall, Fuser
from earmark.engine.upkeep.feedback import FeedbackTaker
from earmark.engine.upkeep.index_feeder import IndexFeeder
from earmark.engine.upkeep.llm_review import LlmReview
from earmark.engine.upkeep.rereader import Rereader
from earmark.engine.upkeep.scrubbing import Scrubber
from earmark.engine.upkeep.sleep import Sleeper
from earmark.engine.workers.nursery import Nursery
from earmark.engine.workers.workers import NoWorkers, WorkerProcesses, Workers
from earmark.settings import Settings
from earmark.store.calls.journal import OpenCall
from earmark.store.fleet.membership import Membership
from earmark.wire import live
from earmark_models.reranker import DEFAULT_RERANKER, CrossEncoder
from earmark_models.sound.voice_activity import Silero


class Engine:
    """Routes and the inspector reach the parts through this. No part is given the engine itself."""

    def __init__(self, settings: Settings, loaded: Loaded, nursery: Nursery | None) -> None:
        # What the parts share.
        self.settings = settings
        self.store = store = loaded.store
        self.policies = policies = loaded.policies
        self.speech = speech = loaded.speech
        self.llm = llm = loaded.llm
        self.threads = threads = Threads(remote_index=store.database.shared)
        self.memories = memories = Memories(store, loaded.embedder, policies, settings.limits.cache_mb * 2**20)
        self.peers = peers = Peers(store.membership)
        self.activity = activity = Activity()
        self._background = background = Background()
        self._unkept = unkept = UnkeptByCall()
        call_ids = CallIds(store.journal, threads.read)
        yield_to_calls = speech.caught_up if speech else never_behind

        # Upkeep. These two functions let it reach parts that are not yet made.
        def live_calls() -> list[str]:
            return self.calls.rows()

        def wake() -> None:
            self._after_call.wake()

        fuser = Fuser(background, policies, settings.embedding.model, settings.model_dir)
        index = IndexFeeder(store, threads.index, peers)
        review = LlmReview(llm, store.fusion, threads, policies, peers, live_calls, wake) if llm else None
        after_call = AfterCall(store, threads, memories, peers, fuser, index, review, live_calls, yield_to_calls)
        self._after_call: AfterCall = after_call
        self._sleeper = Sleeper(
            settings, store, threads, memories, policies, background, activity, llm, live_calls, wake, yield_to_calls
        )
        self._rereader = Rereader(store, threads, memories, policies, peers, wake, yield_to_calls)
        self._scrubber = Scrubber(store, threads, settings.upkeep.scrub_s, yield_to_calls)
        feedback = FeedbackTaker(store, threads, memories, activity)

        # Live calls.
        self.workers: Workers
        if nursery:
            self.workers = WorkerProcesses(worker_count(settings), nursery, store, memories, activity)
        else:
            self.workers = NoWorkers(Desk(settings, store, threads, memories, activity, Silero()))
        capacity = Capacity(settings.limits, speech, loaded.audio_calls)
        calls = Switchboard(
            settings,
            store,
            threads,
            memories,
            policies,
            peers,
            activity,
            call_ids,
            capacity,
            after_call,
            self._new_call,
            self.workers.drop_drafts,
        )
        self.calls: Switchboard = calls

        # What the routes ask for.
        reranker = CrossEncoder(DEFAULT_RERANKER, settings.model_dir)  # loaded on first use
        self.recaller = Recaller(store, memories, threads.read, reranker)
        self.rememberer = Rememberer(
            settings.language, store, threads, memories, policies, unkept, activity, call_ids, calls, after_call
        )
        self.verbs = Verbs(
            store, threads, memories, activity, call_ids, calls, after_call, self.recaller, self._sleeper, feedback
        )
        self.hosted_calls = HostedCalls(settings, store, threads, memories, activity, call_ids, calls)
        self.matters = Matters(store, threads, memories, policies, activity, call_ids)
        self.crm_import = CrmImport(store, threads, policies, settings.policy_of, yield_to_calls)
        self.feed = ChangeFeed(
            settings.feed, store, threads.write, policies, peers, background, live_calls, yield_to_calls
        )
        self.admin = Admin(store, threads, memories, activity, call_ids, calls, after_call, self._scrubber, self.verbs)
        self.scratch = ScratchCallers(store.database, threads, peers, self.verbs)

    def heartbeat(self, membership: Membership, url: str) -> Heartbeat:
        """For a sidecar in a fleet, whose peers reach it at `url`."""
        lease_s, api_keys = self.settings.fleet.lease_s, self.store.api_keys
        return Heartbeat(membership, url, lease_s, self.peers, api_keys, self.memories, self.calls, self._after_call)

    async def close(self) -> None:
        await self.calls.end_all()
        await self.workers.close()
        await self.scratch.close()
        await self._scrubber.close()
        await self.feed.close()
        await self._sleeper.close()
        await self._rereader.close()
        await self._after_call.close()
        if self.llm:
            await self.llm.close()
        await asyncio.to_thread(self._close_threads_and_store)

    def _close_threads_and_store(self) -> None:
        if self.speech:
            self.speech.close()
        self._background.close()
        self.recaller.close()
        self.threads.close()
        self.peers.close()
        self.store.close()

    def _new_call(
        self, tenant: str, start: live.Start, call: OpenCall, on_end: OnEnd, after_last_call: AfterLastCall
    ) -> LiveCall:
        assigned = Assignment(tenant, start, call, self._unkept.of(call.id))
        return LiveCall(
            assigned, self.workers.assign, on_end, after_last_call, self.speech, self._unkept, self.settings.limits
        )
