"""A build's Qdrant Edge shards. Only those lately used are open, since an open one keeps every page that was read."""

import shutil
import threading
from collections import OrderedDict
from collections.abc import Collection as Several
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import qdrant_edge as qdrant

from earmark.store.disk.files import make_folder, sync
from earmark.store.index.points import COLLECTIONS, TEXT, VIEWS, size_of
from earmark_pipelines.records import Collection

RESIDENT_BYTES = 512 * 2**20
# What an open shard is reckoned to keep resident: by itself, for each point in it, and for each that has been used.
SHARD_BYTES, POINT_BYTES, USED_POINT_BYTES = 2 * 2**20, 100, 12 * 2**10
MOST_SHARE = 4  # no shard counts for over a quarter, or one very long history would close all the others


@dataclass(slots=True)
class _Open:
    shard: qdrant.EdgeShard
    idle_bytes: int
    used: set[int] = field(default_factory=set)
    counted: int = 0


class Shards:
    """Each number has one in each collection."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: OrderedDict[tuple[Collection, int], _Open] = OrderedDict()  # the last used is last
        self._resident = 0
        self._lock = threading.Lock()

    def create(self, number: int, dimensions: int) -> None:
        nearest_part = qdrant.MultiVectorConfig(qdrant.MultiVectorComparator.MaxSim)
        dot, cold = qdrant.Distance.Dot, qdrant.Memory.Cold  # or loading would read every vector
        for name in COLLECTIONS:
            path = self._path(name, number)
            shutil.rmtree(path, ignore_errors=True)  # a crash may have left half of one
            make_folder(path.parent)
            vectors = {TEXT: qdrant.EdgeVectorParams(dimensions, dot, multivector_config=nearest_part, memory=cold)}
            vectors |= {v: qdrant.EdgeVectorParams(size_of(v, dimensions), dot, memory=cold) for v in VIEWS[name]}
            # The ledger's outbox does the work of a write-ahead log.
            config = qdrant.EdgeConfig(vectors, wal_enabled=False, max_search_threads=1)
            with closing(qdrant.EdgeShard.create(str(path), config)) as shard:
                shard.flush()
            sync(path.parent)

    @contextmanager
    def using(self, collection: Collection, number: int, points: Several[int] = ()) -> Iterator[qdrant.EdgeShard]:
        """To read or write those points. Edge holds the GIL, so nothing is lost by using one shard at a time."""
        key = collection, number
        with self._lock:
            if key not in self._open:
                if not any((self._path(*key) / "segments").iterdir()):  # Edge would open it as an empty one
                    raise FileNotFoundError(f"the shard {collection}/{number} has lost its segments")
                shard = qdrant.EdgeShard.load(str(self._path(*key)))
                self._open[key] = _Open(shard, SHARD_BYTES + POINT_BYTES * shard.info().points_count)
            self._open.move_to_end(key)
            self._count(self._open[key], points)
            yield self._open[key].shard

    def make_room(self, share_kept: float) -> None:
        """Closing a shard syncs its files, so the writer does that ahead of the searches that would have to."""
        while self._resident > RESIDENT_BYTES * share_kept:
            with self._lock:
                self._close_oldest()

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._close_oldest()

    def _count(self, newest: _Open, points: Several[int]) -> None:
        newest.used.update(points)
        size = min(newest.idle_bytes + USED_POINT_BYTES * len(newest.used), RESIDENT_BYTES // MOST_SHARE)
        self._resident += size - newest.counted
        newest.counted = size
        while self._resident > RESIDENT_BYTES:
            self._close_oldest()

    def _close_oldest(self) -> None:
        _, oldest = self._open.popitem(last=False)
        self._resident -= oldest.counted
        oldest.shard.close()

    def _path(self, collection: Collection, number: int) -> Path:
        return self._folder / collection / str(number)
