"""What the index holds: in the `factual` and `persona` collections, veiled vectors and opaque ids, and no text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, get_args

from earmark_pipelines.ports import Vector
from earmark_pipelines.records import ENGRAM_DIMENSIONS, Collection, Entry, View

COLLECTIONS: tuple[Collection, ...] = get_args(Collection)
TEXT = "text"
NOISE_DIMENSIONS = 128  # until a caller has more vectors than this in one view, no sum of them cancels the noise
VIEWS: dict[Collection, tuple[View, ...]] = {"factual": ("context", "process"), "persona": ("emotion", "engram")}


@dataclass(frozen=True, slots=True)
class Point:
    id: str
    tenant: str
    caller: str
    collection: Collection
    vectors: Vector | None  # of what was said: the whole, then its parts
    views: dict[View, Vector] = field(default_factory=dict)

    @property
    def vector_names(self) -> list[str]:
        return [*([] if self.vectors is None else [TEXT]), *self.views]

    def named_vectors(self) -> dict[str, Any]:
        said = {} if self.vectors is None else {TEXT: self.vectors.tolist()}
        return said | {view: vector.tolist() for view, vector in self.views.items()}


def points_of(entry: Entry, tenant: str, caller: str) -> Iterator[Point]:
    """One episode can be in both collections, under the same id."""
    for name, kept_here in VIEWS.items():
        views = {view: vector for view, vector in entry.views.items() if view in kept_here}
        vectors = entry.vectors if entry.collection == name else None
        if views or vectors is not None:
            yield Point(entry.record.id, tenant, caller, name, vectors, views)


def veiled_size(dimensions: int) -> int:
    """Even, since the veil turns numbers in pairs."""
    return dimensions + NOISE_DIMENSIONS + dimensions % 2


def size_of(view: View, dimensions: int) -> int:
    """In an index whose vectors of text have those `dimensions`."""
    return veiled_size(ENGRAM_DIMENSIONS) if view == "engram" else dimensions
