"""One build of the embedded index: Qdrant Edge shards and their catalogue, in a numbered folder named for its model."""

import hashlib
import logging
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import qdrant_edge as qdrant

from earmark.store.disk.files import make_folder, sync
from earmark.store.index.catalogue import FILE, Catalogue, Place
from earmark.store.index.points import COLLECTIONS, TEXT, Point
from earmark.store.index.shards import Shards
from earmark.store.index.shortlists import Shortlists
from earmark_pipelines.ports import Vector
from earmark_pipelines.records import ENGRAM_DIMENSIONS, Collection, View

log = logging.getLogger(__name__)
WHOLE, UNSCRUBBED = "ready", "unscrubbed"  # empty files
LAYOUT = "veiled, catalogued"  # in a build's name, so that one written another way is deleted and made again
NAME_DIGITS = 12
PAGE = 256
KEPT_OPEN, KEPT_OPEN_IN_A_DRAFT = 0.75, 0.25  # of the shards' memory, after a write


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
    for file in folder.glob(f"{FILE}*"):
        file.unlink(missing_ok=True)
    for part in (*(folder / name for name in COLLECTIONS), folder):
        with suppress(FileNotFoundError):
            shutil.rmtree(part)


class IndexBuild:
    """Each caller's points are in one shard of each collection, which they share with those who came at that time."""

    def __init__(self, folder: Path, *, new: bool = False) -> None:
        self.folder = folder
        self._is_whole = not new
        self._catalogue = Catalogue(folder, new=new)
        self._shards = Shards(folder)
        self._shortlists = Shortlists(self._catalogue, self._shards)

    @classmethod
    def newest(cls, root: Path, model_id: str) -> Self | None:
        """It tries only the last shards. Damage to another is found when that is first used."""
        if whole := whole_builds(root, model_id):
            try:
                build = cls(whole[-1])
                for name in COLLECTIONS:
                    with build._shards.using(name, build._catalogue.last_shard()):
                        pass
                return build
            except Exception as error:  # the bindings raise nothing more specific
                log.warning("The index could not be opened, so it will be rebuilt from the ledger: %s", error)
        return None

    @classmethod
    def create(cls, root: Path, model_id: str, dimensions: int) -> Self:
        number = max(map(_number, builds_in(root)), default=0) + 1
        make_folder(folder := root / f"{_name(model_id)}-{number:0{NAME_DIGITS}}")
        build = cls(folder, new=True)
        build._shards.create(0, dimensions)
        return build

    def search(
        self, collection: Collection, tenant: str, caller: str, query: Vector, limit: int, view: View | None
    ) -> list[str]:
        space = self._catalogue.space(collection, tenant, caller, view or TEXT)
        if space is None or not (points := self._shortlists.of(space, query, limit)):
            return []
        nearest = qdrant.Query.Nearest(query.tolist() if view else [query.tolist()], using=space.vector)
        own = qdrant.Filter(must=[qdrant.HasIdCondition({*points})])
        with self._shards.using(collection, space.shard, points) as shard:
            found: list[Any] = shard.search(qdrant.SearchRequest(nearest, limit, filter=own, with_payload=True))
        return [point.payload["id"] for point in found]

    def ids(self, collection: Collection, start: str | None) -> tuple[list[str], str | None]:
        page = self._catalogue.ids(collection, start or "", PAGE)
        return page, page[-1] if len(page) == PAGE else None

    def replace(self, ids: Sequence[str], points: Sequence[Point], dimensions: int) -> None:
        """A point is in the catalogue for as long as it is in a shard, so after a crash this can be done again."""
        kept = {(point.collection, point.id): point for point in points}
        vectors = {key: point.named_vectors() for key, point in kept.items()}
        old = self._catalogue.places({*ids, *(point.id for point in points)})
        for (collection, number), places in _by_shard(old).items():
            self._delete(collection, number, {at: vectors.get((collection, id), {}) for at, id in places.items()})
        for number in range(self._catalogue.last_shard(), self._catalogue.last_shard(points)):
            self._shards.create(number + 1, dimensions)
        self._catalogue.replace(old, list(kept.values()))
        for (collection, number), places in _by_shard(self._catalogue.places(point.id for point in points)).items():
            new = [qdrant.Point(at, vectors[collection, id], {"id": id}) for at, id in places.items()]
            with self._shards.using(collection, number, places) as shard:
                shard.update(qdrant.UpdateOperation.upsert_points(new))
                shard.flush()
        for grown in {(p.collection, p.tenant, p.caller, name) for p in points for name in p.vector_names}:
            if space := self._catalogue.space(*grown):
                self._shortlists.sketch_if_long(space)
        self._shards.make_room(KEPT_OPEN if self._is_whole else KEPT_OPEN_IN_A_DRAFT)

    def mark_whole(self) -> None:
        (self.folder / WHOLE).touch()
        sync(self.folder)
        sync(self.folder.parent)
        self._is_whole = True

    def give_up(self) -> None:
        """It gets no more deletions, so it must never be opened again, and counts as unscrubbed."""
        with suppress(OSError):
            (self.folder / WHOLE).unlink(missing_ok=True)
            self._mark_unscrubbed()

    def close(self) -> None:
        self._shards.close()
        self._catalogue.close()

    def _delete(self, collection: Collection, number: int, successors: dict[int, dict[str, Any]]) -> None:
        """A scrub is owed for any vector that the point's successor does not have too."""
        with self._shards.using(collection, number, successors) as shard:
            before: list[Any] = shard.retrieve([*successors], False, True)
            changed = any(successors[old.id].get(name) != old.vector[name] for old in before for name in old.vector)
            if changed or not all(successors.values()):  # a crash may have left vectors that the shard doesn't list
                self._mark_unscrubbed()
            shard.update(qdrant.UpdateOperation.delete_points([*successors]))
            shard.flush()

    def _mark_unscrubbed(self) -> None:
        """Before the deletion, so that no crash hides that a scrub is owed."""
        if not (self.folder / UNSCRUBBED).exists():
            (self.folder / UNSCRUBBED).touch()
            sync(self.folder)


def _name(model_id: str) -> str:
    return hashlib.sha256(f"{LAYOUT} {ENGRAM_DIMENSIONS} {model_id}".encode()).hexdigest()[:NAME_DIGITS]


def _number(folder: Path) -> int:
    return int(folder.name[-NAME_DIGITS:])


def _by_shard(places: Iterable[Place]) -> dict[tuple[Collection, int], dict[int, str]]:
    """The ids in each, by their numbers."""
    found: defaultdict[tuple[Collection, int], dict[int, str]] = defaultdict(dict)
    for place in places:
        found[place.collection, place.shard][place.number] = place.id
    return found
