"""The index on a Qdrant server or cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from earmark.settings import Fleet
from earmark.store.index.embedded import IndexUnavailableError
from earmark.store.index.points import COLLECTIONS, TEXT, VIEWS, Point, size_of
from earmark.tls import trusting
from earmark_pipelines.ports import Vector
from earmark_pipelines.records import Collection, View

SEARCH_S, WRITE_S = 1, 10
PAGE = 1000
LONGEST_REASON = 1000


def connect(fleet: Fleet) -> QdrantClient:
    key = fleet.qdrant_api_key.get_secret_value() if fleet.qdrant_api_key else None
    # With no port of its own, the client would add 6333 even to an https address.
    url = str(fleet.qdrant_url).rstrip("/")
    return QdrantClient(
        url,
        port=None,
        api_key=key,
        timeout=WRITE_S,
        check_compatibility=False,
        trust_env=False,
        verify=trusting(fleet.qdrant_ca_file),
    )


class ServerIndex:
    """After a failure it refuses searches at once, so that no turn waits on it, until it has been fed up to date.

    Its collections are named for the ledger, so fleets can share a server, and for the era of the fleet's settings.
    """

    def __init__(self, client: QdrantClient, ledger: str, era: str, dimensions: int) -> None:
        self.in_step = False
        self._client = client
        self._family = f"earmark_{ledger}_"
        self._names = {collection: f"{self._family}{era}_{collection}" for collection in COLLECTIONS}
        self._dimensions = dimensions
        self._prepared = False
        self._rebuild_queued = False

    def prepare(self, before_rebuild: Callable[[], None]) -> None:
        """Makes whatever the server lacks, and drops the collections of earlier eras."""
        if self._prepared:
            return
        with self._reaching():
            present = {found.name for found in self._client.get_collections().collections}
            for name in present - set(self._names.values()):
                if name.startswith(self._family):
                    self._client.delete_collection(name)
            if not (present.issuperset(self._names.values()) or self._rebuild_queued):
                before_rebuild()
                self._rebuild_queued = True  # or each try at a server that refuses to create would queue it all again
            for collection, name in self._names.items():
                if name not in present:
                    self._create(name, VIEWS[collection])
                tenant = models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True)
                self._client.create_payload_index(name, "tenant", tenant)
                self._client.create_payload_index(name, "caller", models.PayloadSchemaType.KEYWORD)
        self._prepared, self._rebuild_queued = True, False

    def search(
        self, collection: Collection, tenant: str, caller: str, query: Vector, limit: int, view: View | None = None
    ) -> list[str]:
        if not self.in_step:
            raise IndexUnavailableError("Qdrant is out of reach, or has yet to catch up with the ledger")
        own = models.Filter(
            must=[
                models.FieldCondition(key="tenant", match=models.MatchValue(value=tenant)),
                models.FieldCondition(key="caller", match=models.MatchValue(value=caller)),
            ]
        )
        with self._reaching():
            found = self._client.query_points(
                self._names[collection],
                query.tolist() if view else [query.tolist()],
                using=view or TEXT,
                query_filter=own,
                limit=limit,
                with_payload=False,
                timeout=SEARCH_S,
            )
        return [UUID(str(point.id)).hex for point in found.points]

    def replace(self, ids: Sequence[str], points: Sequence[Point]) -> None:
        for collection, name in self._names.items():
            kept = {
                p.id: models.PointStruct(
                    id=p.id, vector=p.named_vectors(), payload={"tenant": p.tenant, "caller": p.caller}
                )
                for p in points
                if p.collection == collection
            }
            with self._reaching():
                if gone := set(ids) - kept.keys():
                    self._client.delete(name, list(gone), wait=True, ordering=models.WriteOrdering.MEDIUM)
                if kept:
                    self._client.upsert(name, list(kept.values()), wait=True, ordering=models.WriteOrdering.MEDIUM)

    def ids(self, collection: Collection, start: str | None) -> tuple[list[str], str | None]:
        with self._reaching():
            page, after = self._client.scroll(self._names[collection], limit=PAGE, offset=start, with_payload=False)
        return [UUID(str(point.id)).hex for point in page], None if after is None else str(after)

    def close(self) -> None:
        self._client.close()

    def _create(self, name: str, views: Sequence[View]) -> None:
        dot = models.Distance.DOT
        nearest_part = models.MultiVectorConfig(comparator=models.MultiVectorComparator.MAX_SIM)
        vectors = {TEXT: models.VectorParams(size=self._dimensions, distance=dot, multivector_config=nearest_part)}
        vectors |= {view: models.VectorParams(size=size_of(view, self._dimensions), distance=dot) for view in views}
        # Every search is of one caller's few points, so a graph over all callers would never be used.
        self._client.create_collection(name, vectors, hnsw_config=models.HnswConfigDiff(m=0))

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (ApiException, QdrantException) as error:
            self.in_step = self._prepared = False
            cause = " ".join(_reason(error).split())[:LONGEST_REASON]
            raise IndexUnavailableError(f"the Qdrant at fleet.qdrant_url failed ({cause})") from error


def _reason(error: Exception) -> str:
    """The client's own message cuts the server's short."""
    if not isinstance(error, UnexpectedResponse):
        return str(error)
    try:
        said = error.structured()["status"]["error"]
    except (ValueError, LookupError, TypeError):
        said = error.content.decode(errors="replace") or error.reason_phrase
    return f"HTTP {error.status_code}: {said}"
