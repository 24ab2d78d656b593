"""Compares a collection's folders with the catalog, and says what needs doing."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, Select, bindparam, func, select

from inkling_indexer import availability
from inkling_indexer.digests import get_file_hash
from inkling_indexer.entries import NO_STAMP, Entry, decoders, is_same_file_version
from inkling_indexer.mounts import Mount, read_mounts
from inkling_indexer.scope import Scope, folder_of, lineage
from inkling_indexer.walk import Walk
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import chunks
from inkling_runtime.catalog.schema import appearances, descriptors, files

MAX_LISTING_ATTEMPTS = 3
"""If the file system changes during each of them, missing files are left to the next scan."""


@dataclass
class Survey:
    changed: list[Entry] = field(default_factory=list)
    new: list[Entry] = field(default_factory=list)
    unchanged: list[Entry] = field(default_factory=list)
    """Files with pictures."""
    vanished: dict[int, int] = field(default_factory=dict)
    """Sizes, by file id."""

    def extend(self, other: RootSurvey) -> None:
        self.changed += other.listed.changed
        self.new += other.listed.new
        self.unchanged += other.listed.unchanged
        self.vanished |= {row.id: row.size for row in other.missing}


@dataclass
class RootSurvey:
    listed: Survey
    missing: list[Row[Any]]
    """The rows of the files that the listing did not find."""
    unlisted_directories: set[str]
    recorded_mounts: dict[str, Mount]
    mounts: dict[str, Mount]
    """`recorded_mounts`, with those in the surveyed scope replaced by the current ones."""

    def mark_offline(self, directory: str) -> None:
        """Discard the differences below the mount `directory`, so that its rows in the catalog stay as they are."""
        self.mounts[directory] = replace(self.recorded_mounts[directory], online=False)
        prefix = os.fsencode(directory)
        for entries in (self.listed.changed, self.listed.new, self.listed.unchanged):
            entries[:] = [entry for entry in entries if not entry.path.startswith(prefix)]
        self.missing = [row for row in self.missing if not row.path.startswith(prefix)]


def survey_root(
    catalog: Catalog, root: Row[Any], scope: Scope, elsewhere: Collection[Path], check: Callable[[], None]
) -> RootSurvey:
    """Compare `scope` of `root` with the catalog, and all of any drive that may be gone. `check` may interrupt."""
    with catalog.read() as db:
        recorded_mounts = read_mounts(db, root.id)
    offline_directories = {directory for directory, mount in recorded_mounts.items() if not mount.online}
    scope = scope.with_trees(offline_directories & scope.approaches())
    create_walk = partial(Walk, root.id, os.fsdecode(root.path), root.exclude, elsewhere)

    # A drive that disconnects during a listing leaves a partial one, which would pass for ordinary deletions.
    for _ in range(MAX_LISTING_ATTEMPTS):
        walk = create_walk()
        survey, missing = _compare_listing(catalog, root.id, scope, walk, check)
        if not missing or not walk.has_file_system_changed():
            break
    else:
        missing = {}
    affected_scope = Scope(folders={folder_of(os.fsdecode(path)) for path in missing})
    for entry in create_walk().entries(affected_scope) if missing else ():  # the drive may have reconnected
        check()
        missing.pop(entry.path, None)

    with catalog.read() as db:
        enclosing = affected_scope.approaches() & {"", *recorded_mounts}
        absent = {
            top for top in enclosing if not (scope.covers_tree(top) or availability.is_sample_present(db, root, top))
        }
    if absent:
        return survey_root(catalog, root, scope.with_trees(absent), elsewhere, check)
    unvisited = {directory: mount for directory, mount in recorded_mounts.items() if not scope.covers_tree(directory)}
    return RootSurvey(survey, list(missing.values()), walk.unseen, recorded_mounts, unvisited | walk.mounts)


def _compare_listing(
    catalog: Catalog, root_id: int, scope: Scope, walk: Walk, check: Callable[[], None]
) -> tuple[Survey, dict[bytes, Row[Any]]]:
    """Return the classified entries of `walk`, and by path the rows of the files that it did not find."""
    entries = []
    for entry in walk.entries(scope):
        check()
        entries.append(entry)
    with catalog.read() as db:
        queries = (_select_files(root_id, top) for top in scope.tops())
        recorded = {row.path: row for query in queries for row in db.execute(query)}

    survey = Survey()
    for entry in entries:
        row = recorded.pop(entry.path, None)
        if not row:
            survey.new.append(entry)
        elif not _is_current(row, entry):
            has_same_bytes = row.digest and not entry.fault and is_same_file_version(row.stamp, entry.stamp)
            survey.changed.append(replace(entry, file_hash=get_file_hash(row.digest)) if has_same_bytes else entry)
        elif row.digest:
            survey.unchanged.append(entry)
    missing: dict[bytes, Any] = {}
    for path, row in recorded.items():
        directory = folder_of(os.fsdecode(path))
        if scope.covers(directory) and walk.unseen.isdisjoint(lineage(directory)):
            missing[path] = row
    return survey, missing


def count_new_sizes(surveys: Sequence[RootSurvey]) -> Counter[int]:
    return Counter(entry.size for survey in surveys for entry in survey.listed.new if entry.named_as_picture)


def check_availability(
    db: Connection, root: Row[Any], survey: RootSurvey, new_sizes: Counter[int], *, are_deletions_confirmed: bool
) -> bool:
    """Return whether `root` is online. Mark its offline mounts in `survey`, and exclude their files from it."""
    if not Walk(root.id, os.fsdecode(root.path)).finds_anything():
        has_files = db.scalar(select(files.c.id).where(files.c.root == root.id).limit(1)) is not None
        return (are_deletions_confirmed or not has_files) and Path(os.fsdecode(root.path)).is_dir()
    offline_counts: dict[str, int] = {}
    for directory in sorted({"", *survey.recorded_mounts}, reverse=True):  # nested mounts first, and the root last
        prefix, mount = os.fsencode(directory), survey.recorded_mounts.get(directory)
        missing = [row for row in survey.missing if row.digest and row.path.startswith(prefix)]
        is_offline = bool(directory) and not survey.unlisted_directories.isdisjoint(lineage(directory))
        if not is_offline and (are_deletions_confirmed or not missing):
            continue
        recorded_count = availability.count_picture_files(db, root.id, directory)
        recorded_count -= sum(count for key, count in offline_counts.items() if key.startswith(directory))
        new_count = sum(entry.named_as_picture and entry.path.startswith(prefix) for entry in survey.listed.new)
        is_unmounted = mount is not None and replace(mount, online=True) != survey.mounts.get(directory)
        if is_offline or availability.is_mass_loss(
            root, missing, recorded_count, new_count, new_sizes, is_unmounted=is_unmounted
        ):
            if not directory:
                return False
            offline_counts[directory] = recorded_count
            survey.mark_offline(directory)
    return True


def undescribed(keys: Collection[str]) -> Select[Any]:
    """Pictures that appear somewhere, and lack one of these descriptors."""
    held = select(func.count()).where(descriptors.c.picture == appearances.c.picture, descriptors.c.key.in_(keys))
    return select(appearances.c.picture).where(held.scalar_subquery() < len(keys))


def lacking(db: Connection, entries: Collection[Entry], keys: Collection[str]) -> list[Entry]:
    """Of these files, one for each picture that lacks a descriptor: the first, and no RAW if there is a choice."""
    by_root = defaultdict[int, dict[bytes, Entry]](dict)
    for entry in entries if keys else ():
        by_root[entry.root][entry.path] = entry
    query = undescribed(keys).add_columns(files.c.path).join_from(appearances, files)
    query = query.where(files.c.root == bindparam("root"), files.c.path.in_(bindparam("paths", expanding=True)))
    offers = [
        (picture, by_path[path])
        for root, by_path in by_root.items()
        for paths in chunks(by_path)
        for picture, path in db.execute(query, {"root": root, "paths": paths})
    ]
    offers.sort(key=lambda offer: (offer[1].named_as_raw, offer[1].location), reverse=True)
    return list(set(dict(offers).values()))  # the last offer for a picture stands


def _select_files(root_id: int, directory: str) -> Select[Any, Any, Any, Any, Any, Any]:
    query = select(files.c.id, files.c.path, files.c.size, files.c.stamp, files.c.digest, files.c.skipped)
    return query.where(availability.build_directory_filter(root_id, directory))


def _is_current(row: Any, entry: Entry) -> bool:
    if entry.stamp == NO_STAMP:  # the listing has just tried it again
        return row.skipped == str(entry.fault)
    return row.stamp == entry.stamp or row.stamp == entry.stamp + decoders()
