"""Deletes pictures without a file, and outdated descriptors."""

import shutil
from collections.abc import Collection, Iterable
from threading import Event

from sqlalchemy import select

from inkling.indexing import Job
from inkling_indexer.jobs import check_stop
from inkling_indexer.succession import merging, saved_searches
from inkling_indexer.succession.removals import has_file, has_typed_data
from inkling_indexer.succession.transfer import delete_records
from inkling_runtime.catalog import Change
from inkling_runtime.catalog.queries import chunks
from inkling_runtime.catalog.schema import departures, descriptors, pictures, removals
from inkling_runtime.modes.descriptor import name_and_version
from inkling_runtime.service import Resources


def prune(
    resources: Resources, current_keys: Iterable[str], orphan_ids: Collection[str], job: Job, stop: Event
) -> None:
    """Delete the pictures without a file, and the descriptors that one of `current_keys` has superseded.

    A picture stays if it has typed data and is not in `orphan_ids`, or if it is an example of a saved search.
    """
    catalog = resources.catalog
    newest = dict(map(name_and_version, current_keys))
    with catalog.read() as db:
        fileless = db.execute(select(pictures.c.row, pictures.c.id).where(~has_file(pictures.c.row))).all()
        examples = saved_searches.read_referenced_rows(db, examples_only=True)
        stored = {key: name_and_version(key) for key in db.scalars(select(descriptors.c.key).distinct())}
    outdated = sorted(key for key, (name, version) in stored.items() if version < newest.get(name, 0))

    job.state, job.total = "indexing", len(fileless)
    orphan_count = example_count = 0
    for chunk in chunks(fileless):
        check_stop(stop)
        with catalog.change() as change:
            for row in (picture.row for picture in chunk if picture.id in orphan_ids):
                _delete_typed_data(change, row)
            without_data = select(pictures.c.row).where(~has_typed_data(pictures.c.row))
            rows = set(change.db.scalars(without_data.where(pictures.c.row.in_([each.row for each in chunk]))))
            change.db.execute(pictures.delete().where(pictures.c.row.in_(rows - examples)))
            change.touch(rows - examples)
        orphan_count += len(chunk) - len(rows)
        example_count += len(rows & examples)
        job.done, job.removed = job.done + len(chunk), job.removed + len(rows - examples)
    with catalog.write() as db:
        db.execute(departures.delete().where(has_file(departures.c.picture)))
        db.execute(removals.delete().where(has_file(removals.c.picture), removals.c.successor.is_(None)))
        db.execute(descriptors.delete().where(descriptors.c.key.in_(outdated)))
    if job.removed or outdated:  # the indexes hold copies of the descriptors, and are made again on demand
        shutil.rmtree(resources.indexes, ignore_errors=True)

    if orphan_count:
        job.notes = [*job.notes, f"Kept for their notes, keywords, names or fields: {orphan_count:,}."]
    if example_count:
        job.notes = [*job.notes, f"Kept as examples of saved searches: {example_count:,}."]
    if outdated:
        job.notes = [*job.notes, f"Outdated descriptors removed: {', '.join(outdated)}."]


def _delete_typed_data(change: Change, row: int) -> None:
    delete_records(
        change, row, merging.read_annotations(change.db, row), merging.read_imported_metadata(change.db, row)
    )
