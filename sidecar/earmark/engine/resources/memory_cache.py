"""Reads callers' memories through a cache that is bounded in bytes. Everything here blocks."""

import threading
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np
from cachetools import LRUCache, TTLCache

from earmark.engine.resources.policies import Policies
from earmark.engine.resources.text_models import load_word_vectors
from earmark.store.index.embedded import IndexUnavailableError
from earmark.store.index.points import COLLECTIONS, VIEWS
from earmark.store.ledger.callers import Caller
from earmark.store.store import Store
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.intake.so_far import SoFar
from earmark_pipelines.ports import Embedder, Vector
from earmark_pipelines.recall.search.asking import query_for
from earmark_pipelines.recall.search.channels import Posterior
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn

NEAREST = 24  # from each collection
# A fleet's Qdrant server reads all of a caller's vectors. Past this many episodes, the working set's sketches search.
MOST_FOR_A_SERVER = 2000
LEARNED_STALE_S = 5  # another sidecar may have had feedback


def index_suits(store: Store, memory: WorkingSet) -> bool:
    return not store.database.shared or len(memory.episodes) <= MOST_FOR_A_SERVER


@dataclass(slots=True)
class _Cached:
    memory: WorkingSet
    generation: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Memories:
    def __init__(self, store: Store, embedder: Embedder, policies: Policies, cache_bytes: int) -> None:
        self._store = store
        self._embedder = embedder
        self._lexicon = load_word_vectors()
        self._policies = policies
        self._cache: LRUCache[str, _Cached] = LRUCache(cache_bytes, lambda cached: cached.memory.size_bytes)
        self._learned: TTLCache[str, Posterior] = TTLCache(10_000, LEARNED_STALE_S)
        self._cache_lock = threading.Lock()
        self.on_evict: Callable[[str], object] = lambda _: None  # for the caches of other processes

    @contextmanager
    def of(self, caller: Caller) -> Iterator[WorkingSet]:
        """At least as new as `caller.generation`, and this thread's alone until the block ends."""
        relations = self._policies.of(caller.tenant).relations
        with self._cache_lock:
            cached = self._cache.get(caller.id) or _Cached(WorkingSet(relations))
        with cached.lock:
            if cached.generation < caller.generation:
                changes = self._store.changes(caller.id, cached.generation)
                if changes.whole:
                    cached.memory = WorkingSet(relations)
                cached.memory.update(changes.entries, changes.imported, changes.notes)
                cached.generation = changes.generation
                with self._cache_lock, suppress(ValueError):  # larger than the whole cache
                    self._cache.pop(caller.id, None)
                    self._cache[caller.id] = cached
            cached.memory.now = datetime.now(UTC)
            yield cached.memory

    def evict(self, caller_id: str) -> None:
        self.evict_here(caller_id)
        self.on_evict(caller_id)

    def evict_here(self, caller_id: str) -> None:
        with self._cache_lock:
            self._cache.pop(caller_id, None)

    def fetch(self, caller: Caller, text: str, nearest: int = NEAREST) -> Query:
        """Embeds the text and asks both collections for candidates."""
        with self.of(caller) as memory:
            speakers, searchable = frozenset(memory.names), index_suits(self._store, memory)
        query = query_for(text, speakers, self._embedder, self._lexicon)
        mood = self._policies.moods.read(query.text, query.vector, self._embedder)
        weights = self.learned(caller.tenant).sample(zlib.crc32(query.text.encode()))
        query, vector = replace(query, mood=mood, weights=weights), query.sought
        if not searchable:
            return query
        view = query.view
        searches = [*((name, None) for name in COLLECTIONS), *((name, view) for name in VIEWS if view in VIEWS[name])]
        try:
            found = [self._store.nearest(caller, n, vector, nearest, v) for n, v in searches]
        except IndexUnavailableError:
            return query  # the sketches do its work
        return replace(query, proposed=frozenset().union(*found))

    def open_shards(self, caller: Caller) -> None:
        """So that a call's first turn does not wait for the embedded index to."""
        if not self._store.database.shared:
            with suppress(IndexUnavailableError):
                for name in COLLECTIONS:
                    self._store.nearest(caller, name, np.ones(self._embedder.dimensions, np.float32), 1)

    def admit(
        self,
        tenant: str,
        caller: Caller | None,
        heard: Sequence[Turn],
        language: str,
        so_far: SoFar,
        embedded: Mapping[str, Vector] | None = None,
    ) -> Admission:
        """Takes turns through the tenant's intake, beside what is remembered of the caller. Every write starts here."""

        def remembered() -> list[Turn]:
            if caller is None:
                return []
            with self.of(caller) as memory:
                return list(memory.turns.values())

        return self._policies.of(tenant).intake.admit(heard, language, so_far, remembered, embedded)

    def learned(self, tenant: str, *, afresh: bool = False) -> Posterior:
        with self._cache_lock:
            known = None if afresh else self._learned.get(tenant)
        if known is None:
            known = self._store.learning.learned(tenant)
            with self._cache_lock:
                self._learned[tenant] = known
        return known
