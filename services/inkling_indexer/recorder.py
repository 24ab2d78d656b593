"""Writes what has been learnt about files into the catalog."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from inkling_indexer import facts, known
from inkling_indexer.entries import NO_STAMP, Entry, Gone, Skip, TryAgain, UnsupportedMediaError, decoders
from inkling_indexer.likeness import is_related
from inkling_indexer.places import Places
from inkling_indexer.study import Page, Reading
from inkling_indexer.succession.removals import schedule_search
from inkling_indexer.succession.transfer import transfer_annotations
from inkling_runtime.catalog import Change
from inkling_runtime.catalog.queries import PLACES
from inkling_runtime.catalog.schema import appearances, contents, descriptors, files, pictures, roots, thumbnails
from inkling_runtime.modes.descriptor import name_and_version
from inkling_runtime.modes.messages import Extracted

ID_DIGITS = 32
PAGES_NAMED = 10


@dataclass(frozen=True)
class Finding:
    """With neither `reading` nor `fault`, the file is not a picture."""

    entry: Entry
    reading: Reading | None = None
    pages: Sequence[Page] = ()
    fault: Skip | None = None


def picture_id(digest: str, page: int) -> str:
    return (hashlib.sha256(f"{digest}:{page}".encode()).hexdigest() if page else digest)[:ID_DIGITS]


class Recorder:
    """All that concerns one file goes into one transaction, so a run can be killed at any moment."""

    def __init__(self, places: Places) -> None:
        self._places = places

    def record(self, findings: Sequence[Finding]) -> None:
        with self._places.change() as change:
            for finding in findings:
                if finding.reading:
                    self._record_picture(change, finding.entry, finding.reading, finding.pages)
                elif not isinstance(finding.fault, Gone):  # the next listing tells whether it has moved
                    self._record_other(change, finding.entry, finding.fault)

    def _record_other(self, change: Change, entry: Entry, fault: Skip | None) -> None:
        unsupported = fault.media if isinstance(fault, UnsupportedMediaError) else None
        cause = str(fault) if fault and not unsupported else None
        if isinstance(fault, TryAgain):
            _save_file(change.db, entry, stamp=NO_STAMP, skipped=cause)
            return
        if entry.fault and not entry.named_as_picture:
            cause = None
        stamp = entry.stamp + decoders() if cause else entry.stamp
        values = {"stamp": stamp, "skipped": cause, "unsupported": unsupported}
        file, _ = _save_file(change.db, entry, digest=None, metadata=None, **values)
        self._places.withdraw(change, appearances.c.file == file)

    def _record_picture(self, change: Change, entry: Entry, reading: Reading, pages: Sequence[Page]) -> None:
        db, digest = change.db, reading.digest
        seen_before = known.content_of(db, digest)
        content = seen_before or _add_content(db, digest, pages)
        for page in pages:
            add_descriptors(change, content.pictures[page.number], page.descriptors)
        if entry.companions:
            self._join_companion(change, entry, digest, content)

        metadata = facts.to_stored(reading.metadata)
        values = {"stamp": entry.stamp, "digest": digest, "skipped": _missing_pages(content), "metadata": metadata}
        file, old = _save_file(db, entry, unsupported=None, **values)
        if old and old.metadata != metadata:
            change.touch(content.pictures.values())
        self._show(change, entry, file, content)
        if seen_before and not old:
            self._note_move_from_offline(change, file, digest, content)

    def _show(self, change: Change, entry: Entry, file: int, content: known.Content) -> None:
        db = change.db
        before = {
            row.page: (row.picture, row.format) for row in db.execute(select(appearances).filter_by(file=file)).all()
        }
        after = {page: (picture, content.formats[page]) for page, picture in content.pictures.items()}
        if outdated := [page for page in before if before[page] != after.get(page)]:
            self._places.withdraw(change, appearances.c.file == file, appearances.c.page.in_(outdated))
        for page, (picture, format) in after.items():
            if before.get(page) != after[page]:
                schedule_search(db, [picture, *known.former_pictures(db, entry, page)])
                self._places.show(change, file, page, picture, format)

    def _join_companion(self, change: Change, entry: Entry, digest: str, content: known.Content) -> None:
        """Make a camera RAW that we know show the picture of the JPEG that has turned up or changed beside it."""
        db, own = change.db, content.pictures[0]
        companions = known.companion_pictures(db, entry)
        if own in companions:
            return
        looks = known.looks_of(db, own)
        shot = next((row for row in companions if is_related(known.looks_of(db, row), looks)), None)
        if shot is None:
            return
        db.execute(contents.update().filter_by(digest=digest, page=0).values(picture=shot))
        content.pictures[0] = shot
        # Copies of the RAW elsewhere follow, unless a JPEG still shows the old picture.
        query = select(appearances, files.c.digest, roots.c.collection).select_from(PLACES)
        places = db.execute(query.where(appearances.c.picture == own)).all()
        if all(place.digest == digest for place in places):
            for place in places:
                if place.collection == self._places.collection:
                    self._places.withdraw(change, appearances.c.file == place.file)
                    self._places.show(change, place.file, 0, shot, place.format)
        transfer_annotations(change, own, shot)

    def _note_move_from_offline(self, change: Change, file: int, digest: str, content: known.Content) -> None:
        """A file that was only under offline roots may have moved here with the rest of them."""
        others = change.db.execute(
            select(files.c.root, roots.c.online)
            .select_from(PLACES)
            .where(appearances.c.picture == content.pictures[min(content.pictures)])
            .where(files.c.digest == digest, files.c.id != file, roots.c.collection == self._places.collection)
        ).all()
        if not any(other.online for other in others):
            self._places.perhaps_moved.update(other.root for other in others)


def _save_file(db: Connection, entry: Entry, **values: object) -> tuple[int, Any]:
    """The file's id, and its row as it was."""
    old = db.execute(select(files).where(files.c.root == entry.root, files.c.path == entry.path)).first()
    if old:
        db.execute(files.update().where(files.c.id == old.id).values(size=entry.size, **values))
        return old.id, old
    row = {"root": entry.root, "path": entry.path, "size": entry.size, **values}
    return db.execute(files.insert().returning(files.c.id), row).scalar_one(), None


def _add_content(db: Connection, digest: str, pages: Sequence[Page]) -> known.Content:
    rows = {page.number: page.picture or _add_picture(db, picture_id(digest, page.number), page) for page in pages}
    db.execute(
        contents.insert(),
        [
            {"digest": digest, "page": page.number, "picture": rows[page.number], "format": page.format}
            | {"pages": page.pages}
            for page in pages
        ],
    )
    return known.Content(rows, {page.number: page.format for page in pages}, pages[0].pages)


def _add_picture(db: Connection, id: str, page: Page) -> int:
    # A RAW's own picture may outlive the JPEG's, to which its content had gone over.
    if row := db.scalar(select(pictures.c.row).where(pictures.c.id == id)):
        return row
    assert page.looks
    values = {"id": id, "width": page.looks.width, "height": page.looks.height}
    row = db.execute(pictures.insert().returning(pictures.c.row), values).scalar_one()
    db.execute(thumbnails.insert(), {"picture": row, "jpeg": page.looks.thumbnail})
    return row


def add_descriptors(change: Change, picture: int, made: Extracted) -> None:
    if keys := sorted(made.parts.keys() - known.keys_of(change.db, picture)):
        rows = [{"picture": picture, "key": key, "revision": change.revision, "parts": made.parts[key]} for key in keys]
        change.db.execute(descriptors.insert(), rows)
    for key in made.words.keys() & keys:
        if facts.replace_words(change.db, picture, name_and_version(key)[0], made.words[key]):
            change.touch([picture])


def _missing_pages(content: known.Content) -> str | None:
    missing = [str(page + 1) for page in range(content.pages) if page not in content.pictures]
    if not missing:
        return None
    named = ", ".join(missing[:PAGES_NAMED]) + (" and more" if len(missing) > PAGES_NAMED else "")
    return f"{len(missing):,} of its {content.pages:,} pages cannot be read ({named}); the others are indexed"
