"""Which files show which pictures, in one collection."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import ColumnElement, func, select

from inkling_indexer import facts
from inkling_indexer.succession.removals import Location, record_removals
from inkling_runtime.catalog import Catalog, Change
from inkling_runtime.catalog.queries import PLACES, chunks
from inkling_runtime.catalog.schema import appearances, departures, files, roots


class Places:
    """For one run, which is how it tells a picture that moves from one that joins or leaves."""

    def __init__(self, catalog: Catalog, collection: int) -> None:
        self._catalog = catalog
        self.collection = collection
        self.added = 0
        self.perhaps_moved: set[int] = set()
        """Offline roots some of whose files have turned up elsewhere."""
        self._moving: dict[int, int] = {}
        """For pictures that have lost a place in this run: when they had joined the collection."""

    @contextmanager
    def change(self) -> Iterator[Change]:
        """A change after which each touched picture's metadata is merged again."""
        with self._catalog.change() as change:
            yield change
            for picture in sorted(change.touched):
                facts.refresh(change.db, picture)

    def show(self, change: Change, file: int, page: int, picture: int, format: str) -> None:
        """Add an appearance."""
        here = appearances.c.picture == picture, roots.c.collection == self.collection
        since = change.db.scalar(select(func.min(appearances.c.since)).select_from(PLACES).where(*here))
        since = since or self._moving.get(picture)
        if not since:
            since = change.revision
            self.added += 1
        change.db.execute(
            appearances.insert(), {"file": file, "page": page, "picture": picture, "format": format, "since": since}
        )
        change.touch([picture])

    def withdraw(self, change: Change, *which: ColumnElement[bool]) -> None:
        """Remove appearances, and remember what was there."""
        query = select(appearances, files.c.root, files.c.path, roots.c.path.label("root_path")).select_from(PLACES)
        withdrawn = change.db.execute(query.where(*which)).all()
        locations = [Location(old.picture, old.root_path, old.path, old.page) for old in withdrawn]
        record_removals(change, self.collection, locations)
        for old in withdrawn:
            place = {"root": old.root, "path": old.path, "page": old.page, "picture": old.picture}
            change.db.execute(departures.delete().filter_by(**place))
            change.db.execute(departures.insert(), {**place, "revision": change.revision})
            change.db.execute(appearances.delete().filter_by(file=old.file, page=old.page))
            self._moving[old.picture] = old.since
            change.touch([old.picture])

    def remove_files(self, change: Change, ids: Sequence[int]) -> None:
        self.withdraw(change, appearances.c.file.in_(ids))
        change.db.execute(files.delete().where(files.c.id.in_(ids)))

    def remove_root(self, change: Change, root: int) -> None:
        query = select(appearances, files.c.path, roots.c.path.label("root_path")).select_from(PLACES)
        withdrawn = change.db.execute(query.where(files.c.root == root)).all()
        locations = (Location(old.picture, old.root_path, old.path, old.page) for old in withdrawn)
        record_removals(change, self.collection, locations)
        leaving = {old.picture: old.since for old in withdrawn}
        change.db.execute(roots.delete().where(roots.c.id == root))
        self._moving |= leaving
        change.touch(leaving)

    def remove_moved_roots(self) -> None:
        """A root goes once all its pictures are in online roots. Until then it may be a drive that is away."""
        online = select(appearances.c.picture).select_from(PLACES)
        online = online.where(roots.c.online, roots.c.collection == self.collection).correlate(None)
        for root in self.perhaps_moved:
            only_there = select(files.c.id).join(appearances).where(files.c.root == root)
            with self.change() as change:
                if not change.db.scalar(only_there.where(appearances.c.picture.not_in(online)).limit(1)):
                    self.remove_root(change, root)

    def count_removed(self) -> int:
        staying = select(func.count(appearances.c.picture.distinct())).select_from(PLACES)
        staying = staying.where(roots.c.collection == self.collection)
        with self._catalog.read() as db:
            return sum(
                len(rows) - db.execute(staying.where(appearances.c.picture.in_(rows))).scalar_one()
                for rows in chunks(self._moving)
            )
