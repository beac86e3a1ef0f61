"""The `recall` verb: a primer for a query, outside any live call."""

from dataclasses import replace
from datetime import UTC, datetime

from earmark.engine.resources.memory_cache import NEAREST, Memories
from earmark.engine.resources.threads import Pool
from earmark.errors import EarmarkError
from earmark.store.ledger.callers import Caller
from earmark.store.store import Store
from earmark.wire.verbs import Recall
from earmark_models.cache import ModelUnavailableError
from earmark_pipelines.ports import Reranker
from earmark_pipelines.recall.primer import Primer, hits_for, primer_for
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.search.ranking import Hit
from earmark_pipelines.recall.search.reranking import rerank


class Recaller:
    def __init__(self, store: Store, memories: Memories, read: Pool, reranker: Reranker) -> None:
        self._store = store
        self._memories = memories
        self._read = read
        self._reranker = reranker
        self._reranking = Pool("rerank", 1)  # its own thread, so that no live call waits behind it

    def close(self) -> None:
        self._reranking.close()

    async def recall(self, tenant: str, request: Recall) -> tuple[Caller | None, Primer]:
        query, hits = None, None
        if request.thorough and (found := await self._read(self._first_ranking, tenant, request)):
            query = found[0]
            try:
                hits = await self._reranking(rerank, found[1], query.text, self._reranker)
            except ModelUnavailableError as error:
                raise EarmarkError("model_unavailable", f"{error} Recall works without `thorough`.", 503) from error
        return await self._read(self._primer, tenant, request, query, hits)

    def _first_ranking(self, tenant: str, request: Recall) -> tuple[Query, list[Hit]] | None:
        caller = self._store.caller_named(tenant, request.caller)
        if caller is None or not request.query.strip():
            return None
        query = self._query(caller, request)
        with self._memories.of(caller) as memory:
            return query, hits_for(memory, query, request.limit)

    def _primer(
        self, tenant: str, request: Recall, query: Query | None, hits: list[Hit] | None
    ) -> tuple[Caller | None, Primer]:
        """The caller is looked up afresh after reranking, so a forget in between counts."""
        caller = self._store.caller_named(tenant, request.caller)
        if caller is None or not request.query.strip():
            return caller, Primer()
        query, now = query or self._query(caller, request), request.at or datetime.now(UTC)
        with self._memories.of(caller) as memory:
            return caller, primer_for(memory, query, request.limit, request.max_tokens, now=now, hits=hits)

    def _query(self, caller: Caller, request: Recall) -> Query:
        query = self._memories.fetch(caller, request.query, max(NEAREST, request.limit))
        return replace(query, mode=request.mode, at=request.at)
