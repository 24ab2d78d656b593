"""Takes pictures out of a collection on a program's request."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress

from sqlalchemy import select

from inkling.submissions import REF, RemovePictures
from inkling_indexer.exclusions import EXACTLY
from inkling_indexer.places import Places
from inkling_indexer.submissions.caller_fields import delete_fields
from inkling_runtime.catalog import Change
from inkling_runtime.catalog.queries import PLACES, caller_of, chunks, shown
from inkling_runtime.catalog.schema import annotations, appearances, files, pictures, roots
from inkling_runtime.service import Resources


def exclusion_of(path: bytes) -> str:
    """The pattern for one file."""
    return EXACTLY + shown(path)


class Remover:
    """Its caller holds the indexing lease."""

    def __init__(self, resources: Resources, collection: int) -> None:
        self._catalog, self.collection = resources.catalog, collection
        self.own_folder = resources.settings.added / str(collection)
        """Where Inkling keeps the files that were sent to this collection."""
        self._places = Places(self._catalog, collection)
        self._labels = select(annotations.c.picture).filter_by(source=caller_of(collection))

    def remove(self, request: RemovePictures) -> list[str]:
        """Gives the ids of the pictures that have left."""
        with self._catalog.read() as db:
            rows = set(db.scalars(select(pictures.c.row).where(pictures.c.id.in_(request.pictures))))
            having = [set(db.scalars(self._labels.filter_by(field=f, text=text))) for f, text in request.fields.items()]
        rows |= set.intersection(*having) if having else set()
        with self.change() as change:
            gone = self.take_out_unnamed(change, self.take_refs(change, request.refs))
        for some in chunks(rows):
            with self.change() as change:
                gone += self._take_out(change, some)
        return sorted(set(gone))

    def change(self) -> AbstractContextManager[Change]:
        return self._places.change()

    def take_refs(self, change: Change, refs: Sequence[str]) -> set[int]:
        """Take these ids off their pictures, and give those."""
        if not refs:  # SQLite would read them all to find none
            return set()
        theirs = annotations.delete().filter_by(source=caller_of(self.collection), field=REF)
        rows = set(change.db.scalars(theirs.where(annotations.c.text.in_(refs)).returning(annotations.c.picture)))
        change.touch(rows)
        return rows

    def take_out_unnamed(self, change: Change, rows: set[int]) -> list[str]:
        if not rows:
            return []
        named = change.db.scalars(self._labels.filter_by(field=REF).where(annotations.c.picture.in_(rows)))
        return self._take_out(change, list(rows - set(named)))

    def discard_upload(self, root: int, path: bytes) -> None:
        """Forget a file that was sent to us and holds no picture."""
        with self._catalog.change() as change:
            if change.db.scalar(select(roots.c.path).filter_by(id=root)) == os.fsencode(self.own_folder):
                self._delete(path)
                change.db.execute(files.delete().filter_by(root=root, path=path))

    def _take_out(self, change: Change, rows: Sequence[int]) -> list[str]:
        """Whole files go, and so their other pages too."""
        db, here = change.db, roots.c.collection == self.collection
        holding = (
            select(*files.c["id", "root", "path"]).select_from(PLACES).where(appearances.c.picture.in_(rows), here)
        )
        leaving = db.execute(holding.distinct()).all()
        for file in leaving:
            root = db.execute(select(roots).filter_by(id=file.root)).one()
            if root.path == os.fsencode(self.own_folder):
                self._delete(file.path)
            elif root.kind == "folder":  # or the next scan would bring it back
                patterns = list(dict.fromkeys([*root.exclude, exclusion_of(file.path)]))
                db.execute(roots.update().filter_by(id=root.id).values(exclude=patterns))
        ids = [file.id for file in leaving]
        pages = set(db.scalars(select(appearances.c.picture).where(appearances.c.file.in_(ids))))
        self._places.remove_files(change, ids)
        staying = select(appearances.c.picture).select_from(PLACES).where(appearances.c.picture.in_(pages), here)
        gone = pages - set(db.scalars(staying))
        delete_fields(db, self.collection, list(gone))
        return list(db.scalars(select(pictures.c.id).where(pictures.c.row.in_(gone))))

    def _delete(self, path: bytes) -> None:
        (file := self.own_folder / os.fsdecode(path)).unlink(missing_ok=True)
        with suppress(OSError):  # it holds the same bytes under another name
            file.parent.rmdir()
