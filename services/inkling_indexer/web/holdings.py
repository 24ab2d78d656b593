"""What one collection holds of the web: a root of the kind "web", whose files' paths are URLs."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import select

from inkling.library import SkippedFile
from inkling_indexer.places import Places
from inkling_indexer.survey import undescribed
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import chunks
from inkling_runtime.catalog.schema import annotations, appearances, files, roots

ROOT = "web"
"""No folder has this path, since theirs are absolute."""


class Holdings:
    """Its caller holds the indexing lease."""

    def __init__(self, catalog: Catalog, collection: int) -> None:
        self._catalog, self._collection = catalog, collection
        self._roots = select(roots.c.id).filter_by(collection=collection, kind="web")
        self._mine = files.c.root.in_(self._roots)
        self._credited: set[int] = set()

    def root(self) -> int:
        """Made if need be."""
        row = {"collection": self._collection, "kind": "web", "path": ROOT.encode(), "exclude": [], "online": True}
        with self._catalog.write() as db:
            return db.scalar(self._roots) or db.execute(roots.insert().returning(roots.c.id), row).scalar_one()

    def indexed(self) -> set[str]:
        with self._catalog.read() as db:
            return {path.decode() for path in db.scalars(select(files.c.path).join(appearances).where(self._mine))}

    def lacking(self, keys: Collection[str]) -> set[str]:
        """The URLs of pictures without one of these descriptors."""
        query = undescribed(keys).with_only_columns(files.c.path).join_from(appearances, files).where(self._mine)
        with self._catalog.read() as db:
            return {path.decode() for path in db.scalars(query)}

    def skipped(self, among: Collection[str]) -> list[SkippedFile]:
        query = select(files.c.path, files.c.skipped).where(self._mine, files.c.skipped.is_not(None))
        with self._catalog.read() as db:
            causes = sorted((path.decode(), cause) for path, cause in db.execute(query))
        return [SkippedFile(root=ROOT, path=url, cause=cause) for url, cause in causes if url in among]

    def credit(self, said: Mapping[str, Sequence[tuple[str, str]]]) -> None:
        """Store what a site says about these URLs. Of two with one picture the first counts, so no credits mix."""
        for urls in chunks([url.encode() for url in said if said[url]]):
            query = select(files.c.path, appearances.c.picture).join_from(files, appearances)
            with self._catalog.read() as db:
                places = db.execute(query.where(self._mine, files.c.path.in_(urls)).order_by(files.c.id.desc())).all()
                new = {picture: list(said[path.decode()]) for path, picture in places if picture not in self._credited}
                # A credit without a collection has been migrated from a format that did not record one.
                is_own = (annotations.c.collection == self._collection) | annotations.c.collection.is_(None)
                theirs = annotations.c.source == "web", is_own, annotations.c.picture.in_(list(new))
                old = defaultdict(list)
                for each in db.execute(select(annotations).where(*theirs).order_by(annotations.c.id)):
                    old[each.picture].append((each.field, each.text) if each.collection else None)
            self._credited.update(new)
            if changed := [picture for picture in new if new[picture] != old[picture]]:
                rows = [{"picture": row, "field": field, "text": text} for row in changed for field, text in new[row]]
                with self._catalog.change() as change:
                    change.db.execute(annotations.delete().where(*theirs, annotations.c.picture.in_(changed)))
                    change.db.execute(annotations.insert().values(source="web", collection=self._collection), rows)
                    change.touch(changed)

    def remove(self, urls: Collection[str] | None) -> int:
        """These, or all. Gives the number of pictures that have left the collection."""
        places = Places(self._catalog, self._collection)
        with self._catalog.read() as db:
            held = db.execute(select(files.c.id, files.c.path).where(self._mine)).all()
        leaving = [id for id, path in held if urls is None or path.decode() in urls]
        for ids in chunks(leaving):
            with places.change() as change:
                places.remove_files(change, ids)
        if len(leaving) == len(held):
            with self._catalog.write() as db:
                db.execute(roots.delete().filter_by(collection=self._collection, kind="web"))
        return places.count_removed()
