"""One build of the embedded index: a folder of Qdrant Edge shards, named for its model and numbered."""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from uuid import UUID

import qdrant_edge as qdrant

from earmark.store.disk.files import sync
from earmark.store.index.points import COLLECTIONS, TEXT, VIEWS, Point, size_of
from earmark_pipelines.ports import Vector
from earmark_pipelines.records import Collection, View

log = logging.getLogger(__name__)
WHOLE, UNSCRUBBED = "ready", "unscrubbed"  # empty files
LAYOUT = "veiled"  # in a build's name, so that one written another way is deleted and made again
NAME_DIGITS = 12
PAGE = 256


def builds_in(root: Path) -> list[Path]:
    """Oldest first, and nothing else that a user keeps there."""
    return sorted(root.glob("[0-9a-f]" * NAME_DIGITS + "-" + "[0-9]" * NAME_DIGITS), key=_number)


def whole_builds(root: Path, model_id: str) -> list[Path]:
    return [each for each in builds_in(root) if each.name.startswith(_name(model_id)) and (each / WHOLE).exists()]


def unscrubbed_since(folder: Path) -> float | None:
    try:
        return (folder / UNSCRUBBED).stat().st_mtime
    except FileNotFoundError:
        return None


def remove_build(folder: Path) -> None:
    """Its mark goes last, so that it is there for as long as any vector is."""
    (folder / WHOLE).unlink(missing_ok=True)
    for part in (*(folder / name for name in COLLECTIONS), folder):
        with suppress(FileNotFoundError):
            shutil.rmtree(part)


class IndexBuild:
    def __init__(self, folder: Path, shards: dict[Collection, qdrant.EdgeShard]) -> None:
        self.folder = folder
        self._shards = shards

    @classmethod
    def newest(cls, root: Path, model_id: str) -> Self | None:
        if whole := whole_builds(root, model_id):
            try:
                return cls(whole[-1], {name: qdrant.EdgeShard.load(str(whole[-1] / name)) for name in COLLECTIONS})
            except Exception as error:  # the bindings raise nothing more specific
                log.warning("The index could not be opened, so it will be rebuilt from the ledger: %s", error)
        return None

    @classmethod
    def create(cls, root: Path, model_id: str, dimensions: int) -> Self:
        number = max(map(_number, builds_in(root)), default=0) + 1
        folder = root / f"{_name(model_id)}-{number:0{NAME_DIGITS}}"
        return cls(folder, {name: _new_shard(folder / name, VIEWS[name], dimensions) for name in COLLECTIONS})

    def search(
        self, collection: Collection, tenant: str, caller: str, query: Vector, limit: int, view: View | None
    ) -> list[str]:
        own = qdrant.Filter(
            must=[
                qdrant.FieldCondition("tenant", match=qdrant.MatchValue(tenant)),
                qdrant.FieldCondition("caller", match=qdrant.MatchValue(caller)),
            ]
        )
        nearest = qdrant.Query.Nearest(query.tolist() if view else [query.tolist()], using=view or TEXT)
        request = qdrant.SearchRequest(nearest, limit, filter=own)
        return [_hex(point.id) for point in self._shards[collection].search(request)]

    def ids(self, collection: Collection, start: str | None) -> tuple[list[str], str | None]:
        page, following = self._shards[collection].scroll(qdrant.ScrollRequest(start, PAGE, with_payload=False))
        return [_hex(point.id) for point in page], _hex(following) if following else None

    def replace(self, ids: Sequence[str], points: Sequence[Point]) -> None:
        for name, shard in self._shards.items():
            kept = {point.id: point for point in points if point.collection == name}
            vectors = {point_id: point.named_vectors() for point_id, point in kept.items()}
            before: dict[str, Any] = {_hex(old.id): old.vector for old in shard.retrieve(list(set(ids)), False, True)}
            if any(vectors.get(at, {}).get(part) != old[part] for at, old in before.items() for part in old):
                self._mark_unscrubbed()
            if before or kept:
                shard.update(qdrant.UpdateOperation.delete_points(list(before.keys() - kept.keys())))
                new = [
                    qdrant.Point(p.id, vectors[p.id], {"tenant": p.tenant, "caller": p.caller}) for p in kept.values()
                ]
                shard.update(qdrant.UpdateOperation.upsert_points(new))
                shard.flush()

    def mark_whole(self) -> None:
        (self.folder / WHOLE).touch()
        sync(self.folder)
        sync(self.folder.parent)

    def give_up(self) -> None:
        """It gets no more deletions, so it must never be opened again, and counts as unscrubbed."""
        with suppress(OSError):
            (self.folder / WHOLE).unlink(missing_ok=True)
            self._mark_unscrubbed()

    def close(self) -> None:
        for shard in self._shards.values():
            shard.close()

    def _mark_unscrubbed(self) -> None:
        """Before the deletion, so that no crash hides that a scrub is owed."""
        if not (self.folder / UNSCRUBBED).exists():
            (self.folder / UNSCRUBBED).touch()
            sync(self.folder)


def _name(model_id: str) -> str:
    return hashlib.sha256(f"{LAYOUT} {model_id}".encode()).hexdigest()[:NAME_DIGITS]


def _number(folder: Path) -> int:
    return int(folder.name[-NAME_DIGITS:])


def _hex(point_id: object) -> str:
    return UUID(str(point_id)).hex


def _new_shard(path: Path, views: Sequence[View], dimensions: int) -> qdrant.EdgeShard:
    nearest_part = qdrant.MultiVectorConfig(qdrant.MultiVectorComparator.MaxSim)
    vectors = {TEXT: qdrant.EdgeVectorParams(dimensions, qdrant.Distance.Dot, multivector_config=nearest_part)}
    vectors |= {view: qdrant.EdgeVectorParams(size_of(view, dimensions), qdrant.Distance.Dot) for view in views}
    # The ledger's outbox does the work of a write-ahead log.
    shard = qdrant.EdgeShard.create(str(path), qdrant.EdgeConfig(vectors, wal_enabled=False, max_search_threads=1))
    shard.update(qdrant.UpdateOperation.create_field_index("tenant", qdrant.KeywordIndexParams(is_tenant=True)))
    shard.update(qdrant.UpdateOperation.create_field_index("caller", qdrant.KeywordIndexParams()))
    shard.flush()
    return shard
