"""What the catalog knows already about some bytes, or about a place."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select

from inkling_indexer.entries import Entry
from inkling_indexer.likeness import Looks
from inkling_runtime.catalog.schema import (
    annotations,
    appearances,
    contents,
    departures,
    descriptors,
    files,
    pictures,
    thumbnails,
)
from inkling_runtime.catalog.visibility import OCR_FIELD

FORMER_PICTURES = 8
"""How far back a path's history is compared. Each stall of a slow copy can leave a partial picture in it."""


@dataclass(frozen=True)
class Content:
    """The pictures that some bytes hold."""

    pictures: dict[int, int]
    """Rows, by page."""
    formats: dict[int, str]
    pages: int


def content_of(db: Connection, digest: str) -> Content | None:
    rows = db.execute(select(contents).where(contents.c.digest == digest).order_by(contents.c.page)).all()
    if not rows:
        return None
    return Content({row.page: row.picture for row in rows}, {row.page: row.format for row in rows}, rows[0].pages)


def keys_of(db: Connection, picture: int) -> set[str]:
    return set(db.scalars(select(descriptors.c.key).where(descriptors.c.picture == picture)))


def looks_of(db: Connection, picture: int) -> Looks:
    query = select(pictures.c.width, pictures.c.height, thumbnails.c.jpeg).join_from(pictures, thumbnails)
    width, height, thumbnail = db.execute(query.where(pictures.c.row == picture)).one()
    records = db.execute(select(annotations.c.field, annotations.c.box).filter_by(picture=picture))
    return Looks(width, height, thumbnail, tuple(tuple(box) for field, box in records if field == OCR_FIELD and box))


def former_pictures(db: Connection, entry: Entry, page: int) -> list[int]:
    """What this page of the file has shown, the latest first."""
    now = select(appearances.c.picture).join(files).where(_at(entry.root, [entry.path]), appearances.c.page == page)
    before = (
        select(departures.c.picture)
        .where(departures.c.root == entry.root, departures.c.path == entry.path, departures.c.page == page)
        .order_by(departures.c.revision.desc())
        .limit(FORMER_PICTURES)
    )
    return [*db.scalars(now), *db.scalars(before)]


def companion_pictures(db: Connection, entry: Entry) -> list[int]:
    """What the files beside a camera RAW show."""
    if not entry.companions:
        return []
    query = select(appearances.c.picture).join(files).where(_at(entry.root, entry.companions), appearances.c.page == 0)
    return list(db.scalars(query.order_by(files.c.path)))


def _at(root: int, paths: Sequence[bytes]) -> ColumnElement[bool]:
    return (files.c.root == root) & files.c.path.in_(paths)
