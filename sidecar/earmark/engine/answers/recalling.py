"""The `recall` verb: a primer for a query, outside any live call."""

from dataclasses import replace
from datetime import UTC, datetime

from earmark.engine.resources.memory_cache import NEAREST
from earmark.engine.resources.services import Services
from earmark.errors import EarmarkError
from earmark.store.ledger.callers import Caller
from earmark.wire.verbs import Recall
from earmark_models.cache import ModelUnavailableError
from earmark_pipelines.recall.primer import Primer, hits_for, primer_for
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.search.ranking import Hit
from earmark_pipelines.recall.search.reranking import rerank


async def recall(services: Services, tenant: str, request: Recall) -> tuple[Caller | None, Primer]:
    query, hits = None, None
    if request.thorough and (found := await services.threads.read(_first_ranking, services, tenant, request)):
        query = found[0]
        try:
            hits = await services.reranking(rerank, found[1], query.text, services.reranker)
        except ModelUnavailableError as error:
            raise EarmarkError("model_unavailable", f"{error} Recall works without `thorough`.", 503) from error
    return await services.threads.read(_primer, services, tenant, request, query, hits)


def _first_ranking(services: Services, tenant: str, request: Recall) -> tuple[Query, list[Hit]] | None:
    caller = services.store.caller_named(tenant, request.caller)
    if caller is None or not request.query.strip():
        return None
    query = _query(services, caller, request)
    with services.memories.of(caller) as memory:
        return query, hits_for(memory, query, request.limit)


def _primer(
    services: Services, tenant: str, request: Recall, query: Query | None, hits: list[Hit] | None
) -> tuple[Caller | None, Primer]:
    """The caller is looked up afresh after reranking, so a forget in between counts."""
    caller = services.store.caller_named(tenant, request.caller)
    if caller is None or not request.query.strip():
        return caller, Primer()
    query, now = query or _query(services, caller, request), request.at or datetime.now(UTC)
    with services.memories.of(caller) as memory:
        return caller, primer_for(memory, query, request.limit, request.max_tokens, now=now, hits=hits)


def _query(services: Services, caller: Caller, request: Recall) -> Query:
    query = services.memories.fetch(caller, request.query, max(NEAREST, request.limit))
    return replace(query, mode=request.mode, at=request.at)
