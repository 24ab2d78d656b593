"""Finds and records the directories of a root at which another file system begins."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, select

from inkling_runtime.catalog.schema import mounts

_MOUNT_TABLE = Path("/proc/self/mounts")
_OCTAL_ESCAPE = re.compile(rb"\\([0-7]{3})")


@dataclass(frozen=True)
class Mount:
    mount_point: Path
    """The real path. It is outside the root if a symbolic link leads to the file system."""
    online: bool = True


def read_mount_table() -> set[Path]:
    """Return the system's mount points, or an empty set where it has no such table."""
    try:
        lines = _MOUNT_TABLE.read_bytes().splitlines()
    except OSError:
        return set()
    paths = (_OCTAL_ESCAPE.sub(lambda match: bytes([int(match[1], 8)]), line.split(b" ")[1]) for line in lines)
    return {Path(os.fsdecode(path)) for path in paths}


class MountTable:
    """A snapshot of the system's mount points. Device numbers are the fallback, since they miss bind mounts."""

    def __init__(self) -> None:
        self._paths = read_mount_table()

    def is_mount_point(self, real_path: Path) -> bool:
        return real_path in self._paths if self._paths else os.path.ismount(real_path)

    def find_mount_point(self, real_path: Path) -> Path:
        """Return the mount point of the file system that contains `real_path`."""
        return next(filter(self.is_mount_point, (real_path, *real_path.parents)), Path("/"))

    def list_mount_points(self, real_path: Path) -> frozenset[Path]:
        """Return the mount points in the table that are at or below `real_path`."""
        return frozenset(path for path in self._paths if path.is_relative_to(real_path))


def get_identity(path: str | Path) -> tuple[int, int] | None:
    """Return the device and inode numbers of `path`, or None if it is inaccessible."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def read_mounts(db: Connection, root_id: int) -> dict[str, Mount]:
    """Return the recorded mounts by directory, in the notation of `Scope`."""
    rows = db.execute(select(mounts).where(mounts.c.root == root_id).order_by(mounts.c.path))
    return {os.fsdecode(row.path): Mount(Path(os.fsdecode(row.mount_point)), row.online) for row in rows}


def replace_mounts(db: Connection, root_id: int, mounts_by_directory: Mapping[str, Mount]) -> None:
    db.execute(mounts.delete().where(mounts.c.root == root_id))
    for directory, mount in mounts_by_directory.items():
        paths = {"path": os.fsencode(directory), "mount_point": os.fsencode(mount.mount_point)}
        db.execute(mounts.insert(), {"root": root_id, "online": mount.online, **paths})
