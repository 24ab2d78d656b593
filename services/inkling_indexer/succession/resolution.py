"""Resolves the pending rows of `removals`, after the indexer has recorded files.

Its state is all in the catalog, so a run that was interrupted is completed by the next.
"""

from collections.abc import Collection, Mapping
from threading import Event
from typing import Any

from sqlalchemy import Connection, Row, exists, select

from inkling_indexer.jobs import check_stop
from inkling_indexer.succession import candidates, saved_searches
from inkling_indexer.succession.edits import estimate_edit
from inkling_indexer.succession.removals import IS_TYPED, NOT_SEARCHED, has_file, has_typed_data
from inkling_indexer.succession.search import SuccessorSearch
from inkling_indexer.succession.transfer import list_collections, read_version, synchronize_link, transfer_annotations
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import PLACES, chunks
from inkling_runtime.catalog.schema import annotations, appearances, collections, removals, roots
from inkling_runtime.service import Resources

_IS_PENDING = removals.c.collection.in_(select(collections.c.id)) & removals.c.searched_revision.is_not(None)
"""The condition on `collection` lets the database use the index."""


def resolve_removals(resources: Resources, stop: Event) -> list[str]:
    """Transfer annotations to the successors of removed pictures, and return notes for the job's summary.

    The caller holds the indexing lease.
    """
    catalog = resources.catalog
    revision = catalog.revision()
    with catalog.read() as db:
        pending = _read_pending(db)
        if all(removal.searched_revision == revision for removal in pending):
            return []
        referenced = saved_searches.read_referenced_rows(db)

    def is_relevant(removal: Row[Any]) -> bool:
        return removal.has_annotations or removal.picture in referenced

    new = [removal for removal in pending if removal.searched_revision == NOT_SEARCHED]
    successors = _transfer(catalog, _find_in_place(catalog, list(filter(is_relevant, new)), stop))
    _synchronize_links(catalog, {removal.picture for removal in new} - successors.keys(), stop)
    successors |= _transfer(catalog, _find_by_digest(catalog, pending))

    with catalog.read() as db:
        unresolved = [
            removal
            for removal in _read_pending(db)
            if (removal.has_typed_data or removal.picture in referenced)
            and not (removal.is_in_collection or removal.successor)
        ]
    if unresolved:
        successors |= _transfer(catalog, SuccessorSearch(resources, unresolved, stop).find_successors())

    orphans = {removal.picture for removal in unresolved if not removal.has_file} - successors.keys()
    with catalog.write() as db:
        if successors.keys() & referenced:
            saved_searches.add_successors(db, successors)
        _set_searched_revision(db, {removal.picture for removal in pending} - orphans, None, features=None)
        _set_searched_revision(db, orphans, revision)
    orphan_count = len({removal.picture for removal in new if removal.has_typed_data} & orphans)
    return _build_notes(
        len({removal.picture for removal in pending if removal.has_typed_data} & successors.keys()), orphan_count
    )


def _read_pending(db: Connection) -> list[Row[Any]]:
    """Return the pending removals: first those with a note, keyword or name, and of those the latest."""
    picture = removals.c.picture
    in_collection = select(appearances).select_from(PLACES).where(appearances.c.picture == picture)
    has_user_input = has_typed_data(picture, annotations.c.source.in_(["user", "face"])).label("has_user_input")
    query = select(
        *(column for column in removals.c if column.name not in ("features", "transferred")),
        has_file(picture).label("has_file"),
        in_collection.where(roots.c.collection == removals.c.collection).exists().label("is_in_collection"),
        has_typed_data(picture).label("has_typed_data"),
        has_user_input,
        exists()
        .where(annotations.c.picture == picture, IS_TYPED | (annotations.c.source == "feedback"))
        .label("has_annotations"),
    )
    query = query.where(_IS_PENDING).order_by(has_user_input.desc(), removals.c.revision.desc(), picture)
    return list(db.execute(query))


def _find_in_place(catalog: Catalog, removed: Collection[Row[Any]], stop: Event) -> dict[int, int]:
    """Return the successors of the pictures that were edited at their own path."""
    with catalog.read() as db:
        proposed = candidates.find_in_place(db, {r.picture for r in removed if r.has_file}, require_new=True)
        proposed |= candidates.find_in_place(db, {r.picture for r in removed if not r.has_file}, require_new=False)
    successors = {}
    for row, rows_in_place in proposed.items():
        check_stop(stop)
        with catalog.read() as db:
            if not _read_linked(db, row).isdisjoint(rows_in_place):
                continue
            old = read_version(db, row)
            versions = {candidate: read_version(db, candidate) for candidate in rows_in_place}
        if successor := next((c for c, new in versions.items() if estimate_edit(old, new, in_place=True)), None):
            successors[row] = successor
    return successors


def _find_by_digest(catalog: Catalog, removed: Collection[Row[Any]]) -> dict[int, int]:
    """Return the pictures of imported records whose file has been indexed since."""
    with catalog.read() as db:
        eligible = candidates.read_eligible_collections(db)
        return {
            removal.picture: row
            for removal in removed
            if removal.digests and not removal.successor
            for row in candidates.find_by_digest(db, removal.digests)
            if list_collections(db, row) & eligible[removal.collection]
        }


def _read_linked(db: Connection, row: int) -> set[int | None]:
    links = select(removals.c.picture, removals.c.successor)
    return {
        end
        for link in db.execute(links.where((removals.c.picture == row) | (removals.c.successor == row)))
        for end in link
    }


def _synchronize_links(catalog: Catalog, rows: Collection[int], stop: Event) -> None:
    """For the links of `rows`, which have just lost or regained a file."""
    linked: set[int] = set()
    with catalog.read() as db:
        for chunk in chunks(rows):
            query = select(removals.c.picture).where(removals.c.successor.is_not(None))
            linked.update(db.scalars(query.where(removals.c.picture.in_(chunk))))
            linked.update(db.scalars(query.where(removals.c.successor.in_(chunk))))
    for row in sorted(linked):
        check_stop(stop)
        with catalog.change() as change:
            synchronize_link(change, row)


def _transfer(catalog: Catalog, successors: Mapping[int, int]) -> dict[int, int]:
    for source, target in successors.items():
        with catalog.change() as change:
            transfer_annotations(change, source, target)
    return dict(successors)


def _set_searched_revision(db: Connection, rows: Collection[int], revision: int | None, **values: None) -> None:
    for chunk in chunks(rows):
        statement = removals.update().where(removals.c.picture.in_(chunk), removals.c.searched_revision.is_not(None))
        db.execute(statement.values(searched_revision=revision, **values))


def _build_notes(successor_count: int, orphan_count: int) -> list[str]:
    notes = []
    if successor_count:
        notes.append(f"Pictures whose notes, keywords and names went to an edited version: {successor_count:,}.")
    if orphan_count:
        notes.append(
            f"Removed pictures with notes, keywords or names: {orphan_count:,}. That data is kept; "
            "`inkling orphans list` shows it."
        )
    return notes
