"""Distinguishes a disconnected drive from deleted files. An unused mount point may contain stray files."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from inkling_runtime.catalog.schema import files

MIN_LOST_FRACTION = 0.9
"""A root or mount that loses this fraction of its picture files at once is offline."""
MIN_UNMOUNTED_LOST_FRACTION = 0.5
"""The same for a directory that is no longer mounted. With fewer lost files, it has been replaced with a copy."""
MIN_REPLACED_FRACTION = 0.5
"""With this many new picture files for each missing one, the files were renamed or converted, and are not lost."""
PRESENCE_SAMPLE_SIZE = 50


def build_directory_filter(root_id: int, directory: str) -> ColumnElement[bool]:
    """Match the files at any depth below `directory`, which is in the notation of `Scope`."""
    is_in_root, prefix = files.c.root == root_id, os.fsencode(directory)
    if not prefix:
        return is_in_root
    return is_in_root & (files.c.path >= prefix) & (files.c.path < prefix[:-1] + b"0")  # "0" follows "/"


def count_picture_files(db: Connection, root_id: int, directory: str) -> int:
    query = select(func.count()).where(build_directory_filter(root_id, directory), files.c.digest.is_not(None))
    return db.execute(query).scalar_one()


def is_sample_present(db: Connection, root: Row[Any], directory: str = "") -> bool:
    """A quick check that the drive is connected: whether most of the first picture files below `directory` exist."""
    query = select(files.c.path).where(build_directory_filter(root.id, directory), files.c.digest.is_not(None))
    paths = db.scalars(query.order_by(files.c.path).limit(PRESENCE_SAMPLE_SIZE)).all()
    return 2 * sum(_is_file_present(root, path) for path in paths) >= len(paths)


def is_mass_loss(
    root: Row[Any],
    missing: Iterable[Row[Any]],
    recorded_count: int,
    new_count: int,
    new_sizes: Counter[int],
    *,
    is_unmounted: bool,
) -> bool:
    """Whether nearly all of a directory's `recorded_count` picture files are missing, and were not replaced.

    `missing` are those that a listing did not find, and `new_count` is the number of new ones that it found.
    `new_sizes` counts the sizes of new files in the whole collection: a missing file of such a size may have moved.
    With `is_unmounted`, the new files are on another file system, so they replace nothing.
    """
    unmatched_sizes, lost = new_sizes.copy(), []
    for file in missing:
        if unmatched_sizes[file.size] > 0:
            unmatched_sizes[file.size] -= 1
        else:
            lost.append(file)
    min_lost_count = (MIN_UNMOUNTED_LOST_FRACTION if is_unmounted else MIN_LOST_FRACTION) * recorded_count
    is_replaced = not is_unmounted and new_count >= MIN_REPLACED_FRACTION * len(lost)
    if not lost or len(lost) < min_lost_count or is_replaced:
        return False
    # A file that a new exclusion pattern matches is missing from the listing, but not from the drive.
    return sum(not _is_file_present(root, file.path) for file in lost) >= min_lost_count


def _is_file_present(root: Row[Any], path: bytes) -> bool:
    return os.path.exists(root.path + b"/" + path)  # noqa: PTH110 (the path is bytes)
