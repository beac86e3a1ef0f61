"""What a fleet has in place of the embedded index."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

from earmark.settings import Fleet
from earmark.store.index.embedded import Index, IndexUnavailableError
from earmark.store.index.points import Point
from earmark.store.ledger.postgres import missing_extra
from earmark_pipelines.ports import Vector
from earmark_pipelines.records import Collection, View


@runtime_checkable
class RemoteIndex(Index, Protocol):
    in_step: bool  # it has been fed up to date since it last failed

    def prepare(self, before_rebuild: Callable[[], None]) -> None: ...


class NoIndex:
    """An index in each sidecar would miss what the others write. So there is none, and recall searches its cache."""

    def search(
        self, collection: Collection, tenant: str, caller: str, query: Vector, limit: int, view: View | None = None
    ) -> list[str]:
        raise IndexUnavailableError("this fleet has no fleet.qdrant_url")

    def replace(self, ids: Sequence[str], points: Sequence[Point]) -> None:
        pass

    def ids(self, collection: Collection, start: str | None) -> tuple[list[str], str | None]:
        raise IndexUnavailableError("this fleet has no fleet.qdrant_url")

    def close(self) -> None:
        pass


def fleet_index(fleet: Fleet, ledger: str, era: str, dimensions: int) -> Index:
    if fleet.qdrant_url is None:
        return NoIndex()
    try:
        from earmark.store.index.server_index import ServerIndex, connect
    except ImportError as error:
        raise missing_extra(error) from None
    return ServerIndex(connect(fleet), ledger, era, dimensions)
