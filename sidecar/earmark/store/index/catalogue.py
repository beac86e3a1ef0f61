"""Where each point of a build is, and whose. It is a SQLite file, so it takes no memory as callers accumulate.

Qdrant's own index of payloads would do this within a shard, but it makes one much slower to open.
"""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from earmark.store.index.points import Point
from earmark_pipelines.records import Collection

FILE = "catalogue.db"
CALLERS_A_SHARD = 64
_TABLES = """
PRAGMA journal_mode=WAL;
BEGIN;
CREATE TABLE callers (number INTEGER PRIMARY KEY, tenant TEXT, id TEXT, shard INT, UNIQUE (tenant, id));
CREATE TABLE points (
    number INTEGER PRIMARY KEY AUTOINCREMENT, collection TEXT, id TEXT, caller INT, UNIQUE (id, collection)
);
CREATE TABLE spaces (
    number INTEGER PRIMARY KEY, caller INT, collection TEXT, vector TEXT, sketched_to INT DEFAULT 0,
    deletions INT DEFAULT 0, UNIQUE (caller, collection, vector)
);
CREATE TABLE members (space INT, point INT, sketches TEXT, PRIMARY KEY (space, point)) WITHOUT ROWID;
CREATE TABLE noises (space INTEGER PRIMARY KEY, noise BLOB);
COMMIT;
"""
# Lists go in and come out as one value, since sqlite3 gives up the GIL for each row, and must wait to get it back.
_AMONG = "(SELECT value FROM json_each(?))"
_CALLER = "SELECT number FROM callers WHERE tenant = ? AND id = ?"
_ADD_CALLER = """
INSERT OR IGNORE INTO callers SELECT next, ?, ?, next / ?
FROM (SELECT coalesce(max(number), 0) + 1 AS next FROM callers)
"""
_SPACE = """
SELECT spaces.number, shard, sketched_to, deletions FROM spaces JOIN callers ON callers.number = caller
WHERE tenant = ? AND id = ? AND collection = ? AND vector = ?
"""
_SPACES_OF_POINTS = f"""
SELECT spaces.number AS space, points.number AS point FROM points JOIN spaces USING (caller, collection)
WHERE points.number IN {_AMONG}
"""
_PLACES = f"""
SELECT json_group_array(json_array(collection, points.id, shard, points.number))
FROM points JOIN callers ON callers.number = caller WHERE points.id IN {_AMONG}
"""
_ADD_MEMBERS = f"""
INSERT INTO members SELECT spaces.number, points.number, NULL FROM spaces JOIN points USING (caller, collection)
WHERE caller = ? AND collection = ? AND vector = ? AND id IN {_AMONG}
"""
_SKETCHES = """
SELECT json_group_array(point), json_group_array(length(sketches) / 2), coalesce(group_concat(sketches, ''), '')
FROM members WHERE space = ? AND point > ? AND point <= ?
"""
_SKETCH = "REPLACE INTO members SELECT ?, CAST(key AS INT), value FROM json_each(?)"


@dataclass(frozen=True, slots=True)
class Place:
    collection: Collection
    id: str
    shard: int
    number: int  # its id in Qdrant. A later point has a higher one


@dataclass(frozen=True, slots=True)
class Space:
    """One caller's vectors of one name. A search is within one."""

    collection: Collection
    vector: str
    number: int
    shard: int
    sketched_to: int  # the number of the last point that has sketches
    deletions: int  # at least as many as the points that it has lost


class Catalogue:
    """One thread writes, and no reader waits for its commits."""

    def __init__(self, folder: Path, *, new: bool = False) -> None:
        address = f"{(folder / FILE).resolve().as_uri()}?mode={'rwc' if new else 'rw'}"
        self._writer, self._reader = (sqlite3.connect(address, uri=True, check_same_thread=False) for _ in range(2))
        self._writer.executescript("PRAGMA synchronous=FULL; PRAGMA temp_store=MEMORY;" + _TABLES * new)
        self._reader.execute("PRAGMA temp_store=MEMORY")
        self._reading = threading.Lock()

    def close(self) -> None:
        with self._reading:
            self._reader.close()
        self._writer.close()

    def last_shard(self, newcomers: Iterable[Point] = ()) -> int:
        """Once these points have been added."""
        strangers = sum(self._row(_CALLER, *owner) is None for owner in {(p.tenant, p.caller) for p in newcomers})
        return int(self._row("SELECT coalesce(max(number), 0) FROM callers")[0] + strangers) // CALLERS_A_SHARD

    def places(self, ids: Iterable[str]) -> list[Place]:
        return [Place(*row) for row in self._list(_PLACES, _json(ids))]

    def space(self, collection: Collection, tenant: str, caller: str, vector: str) -> Space | None:
        row = self._row(_SPACE, tenant, caller, collection, vector)
        return Space(collection, vector, *row) if row else None

    def unsketched(self, space: Space) -> list[int]:
        later = "SELECT json_group_array(point) FROM members WHERE space = ? AND point > ?"
        return self._list(later, space.number, space.sketched_to)

    def sketches(self, space: Space, after: int) -> tuple[list[int], list[int], bytes]:
        """The points after that one, the size of each one's sketches, and all those joined."""
        points, sizes, joined = self._row(_SKETCHES, space.number, after, space.sketched_to)
        return orjson.loads(points), orjson.loads(sizes), bytes.fromhex(joined)

    def noise(self, space: Space) -> bytes:
        return bytes(self._row("SELECT noise FROM noises WHERE space = ?", space.number)[0])

    def ids(self, collection: Collection, after: str, limit: int) -> list[str]:
        page = "SELECT id FROM points WHERE id > ? AND collection = ? ORDER BY id LIMIT ?"
        return sorted(self._list(f"SELECT json_group_array(id) FROM ({page})", after, collection, limit))

    def replace(self, old: Sequence[Place], points: Sequence[Point]) -> None:
        groups: defaultdict[tuple[str, str, Collection], list[Point]] = defaultdict(list)
        for point in points:
            groups[point.tenant, point.caller, point.collection].append(point)
        with self._writer:
            if old:
                self._delete(old)
            for owner, own in groups.items():
                self._add(*owner, own)

    def add_sketches(self, space: Space, noise: bytes, by_point: Mapping[int, bytes]) -> None:
        with self._writer as sql:
            sql.execute("INSERT OR IGNORE INTO noises VALUES (?, ?)", [space.number, noise])
            sql.execute(_SKETCH, [space.number, orjson.dumps({str(n): s.hex() for n, s in by_point.items()}).decode()])
            sql.execute("UPDATE spaces SET sketched_to = ? WHERE number = ?", [max(by_point), space.number])

    def _delete(self, old: Sequence[Place]) -> None:
        sql, spaces = self._writer, f"SELECT space FROM ({_SPACES_OF_POINTS})"
        numbers = [_json(place.number for place in old)]
        sql.execute(f"UPDATE spaces SET deletions = deletions + ? WHERE number IN ({spaces})", [len(old), *numbers])
        sql.execute(f"DELETE FROM members WHERE space IN ({spaces}) AND point IN {_AMONG}", numbers * 2)
        sql.execute(f"DELETE FROM points WHERE number IN {_AMONG}", numbers)

    def _add(self, tenant: str, name: str, collection: Collection, points: Sequence[Point]) -> None:
        sql, ids = self._writer, _json(point.id for point in points)
        sql.execute(_ADD_CALLER, [tenant, name, CALLERS_A_SHARD])
        (caller,) = sql.execute(_CALLER, [tenant, name]).fetchone()
        sql.execute("INSERT INTO points SELECT NULL, ?, value, ? FROM json_each(?)", [collection, caller, ids])
        for vector in {each for point in points for each in point.vector_names}:
            space = [caller, collection, vector]
            sql.execute("INSERT OR IGNORE INTO spaces (caller, collection, vector) VALUES (?, ?, ?)", space)
            sql.execute(_ADD_MEMBERS, [*space, _json(point.id for point in points if vector in point.vector_names)])

    def _row(self, statement: str, *values: object) -> Any:
        with self._reading:
            return next(iter(self._reader.execute(statement, values).fetchall()), None)

    def _list(self, statement: str, *values: object) -> list[Any]:
        found: list[Any] = orjson.loads(self._row(statement, *values)[0])
        return found


def _json(values: Iterable[object]) -> str:
    return orjson.dumps(list(values)).decode()
