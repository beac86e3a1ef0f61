"""Finds rows that contradict an earlier one. Both would be stored, and each import would then swap them again."""

import hashlib
import os
import sqlite3

import orjson

from earmark.transcripts.rows import Unreadable, key_of
from earmark.wire.crm import Row


class Repeats:
    """Its table is in a temporary file, so that memory stays flat. It holds digests, under a key that is not kept."""

    def __init__(self) -> None:
        self._key = os.urandom(16)
        self._seen = sqlite3.connect("")
        self._seen.execute("CREATE TABLE seen (thing BLOB PRIMARY KEY, value BLOB, file INT, line INT) WITHOUT ROWID")

    def close(self) -> None:
        self._seen.close()

    def check(self, row: Row, file: int, line: int) -> None:
        """Of a row that is refused, nothing is noted."""
        said: list[tuple[str, object, object]] = [
            (f"this customer another {field.aspect or field.relation}", field.aspect, sorted(field.values))
            for field in row.fields
        ]
        for matter in row.matters:
            known_by = key_of(matter.reference or "") or (matter.when, matter.about)
            given = matter.model_dump(exclude_none=True).items()
            said += [(f"this {matter.kind} another {name}", known_by, value) for name, value in given]
        new = []
        for what, which, value in said:
            thing, digest = self._digest(row.caller, what, which), self._digest(value)
            earlier = self._seen.execute("SELECT value, file, line FROM seen WHERE thing = ?", [thing]).fetchone()
            if earlier is None:
                new.append((thing, digest, file, line))
            elif earlier[0] != digest:
                where = f"line {earlier[2]}{'' if earlier[1] == file else ' of an earlier file'}"
                raise Unreadable(line, f"{where} gives {what}. Keep one, or put a list in one cell with semicolons")
        self._seen.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?)", new)

    def _digest(self, *parts: object) -> bytes:
        return hashlib.blake2b(orjson.dumps(parts), key=self._key, digest_size=12).digest()
