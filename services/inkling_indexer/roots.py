"""Collections, and the folders that they are made of."""

import os
import stat
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, select

from inkling.errors import Invalid, NotFound
from inkling_indexer.availability import is_sample_present
from inkling_runtime.catalog import Catalog, Change
from inkling_runtime.catalog.queries import find_collections, shown
from inkling_runtime.catalog.schema import appearances, collections, files, roots
from inkling_runtime.settings import Settings

MOVED_SHARE = 0.9
"""A new folder is a missing root, moved, if it has this share of its pictures at the same paths and sizes."""
MOVED_SAMPLE = 500


def folder_roots(db: Connection, collection: int | None = None) -> Sequence[Row[Any]]:
    query = select(roots).where(roots.c.kind == "folder").order_by(roots.c.path)
    return db.execute(query if collection is None else query.where(roots.c.collection == collection)).all()


def own_folders(settings: Settings) -> list[Path]:
    return [settings.data, settings.cache]


def real_path(given: bytes) -> bytes:
    if not given.startswith(b"/") or b"\0" in given:
        raise Invalid(f"{shown(given)!r} is not an absolute path")
    return os.path.realpath(given)


def checked_folder(db: Connection, settings: Settings, collection: str, given: bytes) -> bytes:
    """The real path of a folder that can be a root. One that is a root already may be offline."""
    path = real_path(given)
    if db.scalar(select(roots.c.id).join(collections).where(collections.c.name == collection, roots.c.path == path)):
        return path
    folder = Path(os.fsdecode(path))
    try:
        if not stat.S_ISDIR(folder.stat().st_mode):
            raise Invalid(f"{shown(given)} is not a folder")
        os.scandir(folder).close()
    except FileNotFoundError:
        raise NotFound(f"the folder {shown(given)} does not exist") from None
    except OSError as error:
        raise Invalid(f"the folder {shown(given)} cannot be read: {error.strerror}") from None
    if folder in own_folders(settings):
        raise Invalid(f"{shown(given)} is where Inkling keeps its own files; keep those in a folder of their own")
    return path


def open_collection(catalog: Catalog, name: str, methods: Collection[str]) -> int:
    """Make the collection if need be, and turn the methods on."""
    mine = select(collections).where(collections.c.name == name)
    with catalog.read() as db:
        found = db.execute(mine).first()
    if found and set(methods) <= set(found.methods):
        return found.id
    with catalog.change() as change:
        if found := change.db.execute(mine).first():
            turned_on = sorted({*found.methods, *methods})
            change.db.execute(collections.update().where(collections.c.id == found.id).values(methods=turned_on))
        else:
            change.db.execute(collections.insert(), {"name": name, "methods": sorted(methods)})
        return find_collections(change.db, [name])[0].id


def add_roots(catalog: Catalog, collection: int, paths: Sequence[bytes], exclude: Sequence[str]) -> list[str]:
    """Gives notes for the user. The patterns are for these roots, or for all if there are none."""
    notes = []
    for path in dict.fromkeys(paths):
        with catalog.read() as db:
            present = folder_roots(db, collection)
            if any(root.path == path for root in present):
                continue
            absent = (root for root in present if not is_sample_present(db, root))
            moved = next((root for root in absent if _has_moved(db, root, path)), None)
        with catalog.change() as change:
            if moved:
                _relocate(change, moved.id, path)
                notes.append(f"{shown(moved.path)} has moved to {shown(path)}.")
            else:
                row = {"collection": collection, "kind": "folder", "path": path, "exclude": [], "online": True}
                change.db.execute(roots.insert(), row)
    if exclude:
        with catalog.write() as db:
            for root in folder_roots(db, collection):
                if root.path in paths or not paths:
                    patterns = list(dict.fromkeys([*root.exclude, *exclude]))
                    db.execute(roots.update().where(roots.c.id == root.id).values(exclude=patterns))
    return notes


def find_root(db: Connection, collection: Row[Any], given: bytes) -> int:
    present = {root.path: root.id for root in folder_roots(db, collection.id)}
    if root := present.get(os.path.normpath(given)) or present.get(real_path(given)):
        return root
    listed = ", ".join(map(shown, present)) or "none"
    raise NotFound(f"{shown(given)} is not one of the folders of {collection.name!r}, which are: {listed}")


def _has_moved(db: Connection, root: Row[Any], to: bytes) -> bool:
    mine = select(files.c.path, files.c.size).where(files.c.root == root.id, files.c.digest.is_not(None))
    sample = db.execute(mine.order_by(files.c.digest).limit(MOVED_SAMPLE)).all()  # digests are as good as random
    there = [(Path(os.fsdecode(to + b"/" + file.path)), file.size) for file in sample]
    return bool(sample) and sum(_size(path) == size for path, size in there) >= MOVED_SHARE * len(sample)


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def _relocate(change: Change, root: int, to: bytes) -> None:
    change.db.execute(roots.update().where(roots.c.id == root).values(path=to, online=True))
    change.touch(change.db.scalars(select(appearances.c.picture).join(files).where(files.c.root == root)))
