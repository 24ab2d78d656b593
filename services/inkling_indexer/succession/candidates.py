"""Proposes the pictures that may be the successor of a removed one. Every proposal is verified afterwards."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from inkling import limits
from inkling.errors import InklingError
from inkling.search import ImageRef, Search, Stage
from inkling_runtime import rights
from inkling_runtime.catalog.queries import PLACES, chunks
from inkling_runtime.catalog.schema import (
    appearances,
    changes,
    collections,
    contents,
    departures,
    files,
    grants,
    pictures,
    roots,
    thumbnails,
)
from inkling_runtime.service import Resources

log = logging.getLogger(__name__)

MAX_CANDIDATES_BY_NAME = 6
"""The most recently added. Every directory may have a cover.jpg."""
SEARCH_MODES = ("example", "keypoint")
HITS_PER_SEARCH = 5
_WORD_END = re.compile(rb"(?<=[^-_ .(~])(?:[-_ .(~]|$)")


class Arrival(NamedTuple):
    """A file of a picture, and the revision at which the picture joined that file's collection."""

    since: int
    picture: int
    collection: int
    path: bytes


def list_arrivals(db: Connection, after_revision: int) -> list[Arrival]:
    """Return the files of the pictures that joined a collection after `after_revision`, the latest first."""
    query = select(appearances.c.since, appearances.c.picture, roots.c.collection, files.c.path).select_from(PLACES)
    if after_revision:  # the change log has an index on the revision, and `appearances` has none
        changed = select(changes.c.picture).where(changes.c.revision > after_revision)
        query = query.where(appearances.c.picture.in_(changed), appearances.c.since > after_revision)
    return sorted(map(Arrival._make, db.execute(query)), reverse=True)


def read_eligible_collections(db: Connection) -> dict[int, set[int]]:
    """Return by collection id the collections that may hold the successors of its pictures.

    Every user has at least the same right there. So nobody loses access to their data, and nobody's data is attached
    to a picture that they may not change.
    """
    permissions: dict[int, set[tuple[str, str]]] = {id: set() for id in db.scalars(select(collections.c.id))}
    for grant in db.execute(select(grants)):
        permissions[grant.collection] |= {(grant.user, "read"), (grant.user, grant.right)}
    return {
        source: {id for id in permissions if permissions[id] >= required} for source, required in permissions.items()
    }


def find_in_place(db: Connection, rows: Collection[int], *, require_new: bool) -> dict[int, list[int]]:
    """Return by picture row the pictures that are now at a path which it has left.

    Pictures that only swap names, as when a burst is renumbered, are omitted: a candidate has joined the collection
    since or, unless `require_new`, has been at that path before.
    """
    earlier = departures.alias()
    same_path = [earlier.c[name] == departures.c[name] for name in ("root", "path", "page")]
    is_candidate = appearances.c.since >= departures.c.revision
    if not require_new:
        is_candidate |= select(earlier).where(*same_path, earlier.c.picture == appearances.c.picture).exists()
    query = (
        select(departures.c.picture, appearances.c.picture)
        .join_from(departures, files, (files.c.root == departures.c.root) & (files.c.path == departures.c.path))
        .join(appearances, (appearances.c.file == files.c.id) & (appearances.c.page == departures.c.page))
        .where(appearances.c.picture != departures.c.picture, is_candidate)
        .order_by(departures.c.revision.desc())
    )
    candidates = defaultdict(list)
    for chunk in chunks(rows):
        for row, candidate in db.execute(query.where(departures.c.picture.in_(chunk))):
            candidates[row].append(candidate)
    return candidates


def find_by_digest(db: Connection, digests: Sequence[Sequence[Any]]) -> list[int]:
    """Return the pictures that the files with these pairs of content digest and page hold."""
    query = select(contents).where(contents.c.digest.in_([digest for digest, _ in digests]))
    return [row.picture for row in db.execute(query) if [row.digest, row.page] in map(list, digests)]


def find_by_name(removed: Sequence[Row[Any]], arrivals: Sequence[Arrival]) -> dict[int, list[Arrival]]:
    """Return by picture row the `arrivals` whose file stem is the removed one's, or that plus a suffix like "-edit"."""
    by_stem: dict[bytes, list[Arrival]] = {_get_stem(removal.path): [] for removal in removed}
    for arrival in arrivals:
        stem = _get_stem(arrival.path)
        for match in _WORD_END.finditer(stem):
            if (matches := by_stem.get(stem[: match.start()])) is not None and len(matches) < MAX_CANDIDATES_BY_NAME:
                matches.append(arrival)
    return {removal.picture: by_stem[_get_stem(removal.path)] for removal in removed}


def find_by_search(resources: Resources, picture: int) -> Iterator[int]:
    """Yield the best hits for the thumbnail of `picture`, from the modes whose indexes cover the whole library."""
    with resources.catalog.read() as db:
        image = ImageRef(data=db.scalar(select(thumbnails.c.jpeg).filter_by(picture=picture)))
        names = list(db.scalars(select(collections.c.name).order_by(collections.c.id).limit(limits.COLLECTIONS)))
    for mode in SEARCH_MODES:
        try:
            request = Search(collection=names, stages=[Stage(mode=mode, image=image)], limit=HITS_PER_SEARCH)
            with rights.act_as(rights.Principal()):  # annotations keep their scope, so no result reaches the caller
                ids = [hit.id for hit in resources.bus.ask(request).hits]
        except InklingError as error:  # the picture stays listed as an orphan
            log.info("the %s mode proposed no successor for picture row %d: %s", mode, picture, error)
            continue
        with resources.catalog.read() as db:
            rows = db.scalars(select(pictures.c.row).where(pictures.c.id.in_(ids))).all()
        yield from rows


def _get_stem(path: bytes) -> bytes:
    name = path.rpartition(b"/")[2].lower()
    return name.rpartition(b".")[0] or name
