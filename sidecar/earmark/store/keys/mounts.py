"""Whether one folder would be gone while another is still there. Only Linux says, and containers are Linux."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

MOUNT_TABLE = Path("/proc/self/mountinfo")
CONTAINER_FILES = (Path("/.dockerenv"), Path("/run/.containerenv"))
CONTAINER_VARIABLES = ("container", "KUBERNETES_SERVICE_HOST")


@dataclass(frozen=True, slots=True)
class _Mount:
    source: str  # the folder of its filesystem that is mounted
    point: Path
    kind: str

    @property
    def end(self) -> str | None:
        """What it does not outlive."""
        if self.kind in ("tmpfs", "ramfs"):
            return "a restart"
        own_layer = self.point == Path("/") and ("overlay" in self.kind or _in_a_container())
        return "this container" if own_layer or "kubernetes.io~empty-dir" in self.source else None


def lost_before(folder: Path, other: Path) -> str | None:
    """What `other` would outlive and `folder` would not, if anything. Neither need exist yet."""
    mounts = _mounts()
    own, others = (_mount_of(path, mounts) for path in (folder, other))
    if own is None or others is None or others.end in (own.end, "a restart"):
        return None
    return own.end


def _mounts() -> list[_Mount]:
    try:
        lines = os.fsdecode(MOUNT_TABLE.read_bytes()).splitlines()
    except OSError:
        return []
    rows = (line.split(" ") for line in lines)
    return [_Mount(row[3], Path(_unescaped(row[4])), row[row.index("-") + 1]) for row in rows]


def _mount_of(path: Path, mounts: list[_Mount]) -> _Mount | None:
    """Of two at one point, the later hides the earlier."""
    real = path.resolve()
    above = (mount for mount in reversed(mounts) if real.is_relative_to(mount.point))
    return max(above, key=lambda mount: len(mount.point.parts), default=None)


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), field)


def _in_a_container() -> bool:
    return any(file.exists() for file in CONTAINER_FILES) or any(map(os.environ.get, CONTAINER_VARIABLES))
