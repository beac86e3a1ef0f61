"""The vector index, which only proposes: the ledger can make it again, and recall can do without it."""

import logging
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from earmark.errors import EarmarkError
from earmark.store.index.build import IndexBuild, builds_in, remove_build, unscrubbed_since
from earmark.store.index.points import Point
from earmark_pipelines.ports import Vector
from earmark_pipelines.records import Collection, View

log = logging.getLogger(__name__)
ROOM_BYTES = 16 * 2**20
NO_ROOM = f"the data folder's disk has under {ROOM_BYTES >> 20} MB free"


class IndexUnavailableError(EarmarkError):
    def __init__(self, reason: str) -> None:
        message = f"The vector index can't be used: {reason}. Nothing is lost, and recall goes on without it."
        super().__init__("index_unavailable", message, 503)


class Index(Protocol):
    def search(
        self, collection: Collection, tenant: str, caller: str, query: Vector, limit: int, view: View | None = None
    ) -> list[str]:
        """Ids, nearest first: in one view, or else by the nearest part of what was said."""

    def replace(self, ids: Sequence[str], points: Sequence[Point]) -> None:
        """Afterwards, of `ids`, only `points` are there. Durable when it returns."""

    def ids(self, collection: Collection, start: str | None) -> tuple[list[str], str | None]:
        """One page of the points' ids, and where the next begins."""

    def close(self) -> None: ...


class EdgeIndex:
    """Qdrant's own engine, in this process. `before_rebuild` is called before an empty index is made at start-up.

    Qdrant only marks a vector as deleted, so scrubbing its files takes a rebuild: a draft is filled beside the build
    in use, gets every write made meanwhile, and takes its place. A build that fails is given up and rebuilt too.
    One thread does all but `search` and `remove_old`.
    """

    def __init__(self, root: Path, model_id: str, dimensions: int, before_rebuild: Callable[[], None]) -> None:
        self._root, self._model_id, self._dimensions = root, model_id, dimensions
        self._swapping = threading.Lock()
        self._draft: IndexBuild | None = None
        self._behind = False  # its last write was refused
        self._current = IndexBuild.newest(root, model_id)
        self.remove_old()
        if self._current is None:
            before_rebuild()
            with suppress(IndexUnavailableError):  # calls can be served without it
                self.begin_rebuild()
                self.finish_rebuild()

    @property
    def is_usable(self) -> bool:
        return self._current is not None

    def unscrubbed_since(self) -> float | None:
        """Since when its files have held a vector that was deleted."""
        return min((since for folder in builds_in(self._root) if (since := unscrubbed_since(folder))), default=None)

    def search(
        self, collection: Collection, tenant: str, caller: str, query: Vector, limit: int, view: View | None = None
    ) -> list[str]:
        if self._behind or not self._has_room():  # opening a shard writes to it
            raise IndexUnavailableError(NO_ROOM)
        with self._swapping, self._using(self._current) as build:
            return build.search(collection, tenant, caller, query, limit, view)

    def replace(self, ids: Sequence[str], points: Sequence[Point]) -> None:
        """A build that was given up needs no writes, since the next is made from the ledger."""
        if self._current:
            self._behind = not self._has_room()
            if self._behind:
                raise IndexUnavailableError(NO_ROOM)
            with self._using(self._current) as build:
                build.replace(ids, points, self._dimensions)
        if self._draft:
            with suppress(IndexUnavailableError):  # the rebuild finds out, and starts again
                self.fill(ids, points)

    def ids(self, collection: Collection, start: str | None) -> tuple[list[str], str | None]:
        with self._using(self._current) as build:
            return build.ids(collection, start)

    def begin_rebuild(self) -> None:
        self.abandon_rebuild()
        self._check_room()
        try:
            self._draft = IndexBuild.create(self._root, self._model_id, self._dimensions)
        except Exception as error:
            raise IndexUnavailableError(str(error)) from error

    def fill(self, ids: Sequence[str], points: Sequence[Point]) -> None:
        with self._using(self._draft) as draft:
            self._check_room()
            draft.replace(ids, points, self._dimensions)

    def finish_rebuild(self) -> None:
        with self._using(self._draft) as draft:
            draft.mark_whole()
        with self._swapping:
            old, self._current, self._draft = self._current, draft, None
        if old:
            old.close()

    def abandon_rebuild(self) -> None:
        if draft := self._draft:
            self._draft = None
            draft.close()

    def remove_old(self) -> None:
        """Not while a rebuild may begin."""
        for folder in set(builds_in(self._root)) - {e.folder for e in (self._current, self._draft) if e}:
            remove_build(folder)

    def close(self) -> None:
        self.abandon_rebuild()
        if self._current:
            self._current.close()

    @contextmanager
    def _using(self, build: IndexBuild | None) -> Iterator[IndexBuild]:
        if build is None:
            raise IndexUnavailableError("it failed, and is being rebuilt from the ledger")
        try:
            yield build
        except Exception as error:  # the bindings raise nothing more specific
            log.warning("The index failed, and will be rebuilt from the ledger: %s", error)
            if build is self._current:
                self._current = None
            elif build is self._draft:
                self._draft = None
            build.give_up()
            raise error if isinstance(error, IndexUnavailableError) else IndexUnavailableError(str(error)) from None

    def _has_room(self) -> bool:
        """Qdrant writes through memory maps, where a full disk is no error but SIGBUS."""
        return shutil.disk_usage(self._root.parent).free >= ROOM_BYTES

    def _check_room(self) -> None:
        if not self._has_room():
            raise IndexUnavailableError(NO_ROOM)
