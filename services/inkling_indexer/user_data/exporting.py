"""Builds the pages of an export: first the pictures, then each saved search followed by its uploads."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Row, false, null, select

from inkling.errors import Invalid
from inkling.search import ImageRef, Stage
from inkling.user_data import (
    FORMAT,
    MAX_RECORDS_PER_PAGE,
    ContentDigest,
    ExportUserData,
    MetadataRecord,
    NodeRecord,
    PictureRecord,
    SearchRecord,
    UploadRecord,
    UserAnnotation,
    UserData,
)
from inkling_indexer.succession import saved_searches
from inkling_indexer.succession.removals import has_file
from inkling_indexer.user_data.records import (
    IS_EXPORTED,
    REMOVED_PICTURES,
    RecordReader,
    build_location,
    filter_managed,
)
from inkling_runtime import rights
from inkling_runtime.catalog.queries import PLACES, find_collections
from inkling_runtime.catalog.schema import (
    annotations,
    appearances,
    collections,
    contents,
    files,
    nodes,
    picture_metadata,
    pictures,
    removals,
    roots,
    sessions,
    thumbnails,
    uploads,
)

PAGE_BYTES = 4 * 2**20
"""A page ends with the record that exceeds this, so that it fits into one message on the broker."""
QUERY_ROWS = 200
_CURSOR = re.compile(r"picture:(?P<row>\d{1,9})|search:(?P<index>\d{1,9}):(?P<search>.*)", re.DOTALL)

type ExportRecord = PictureRecord | SearchRecord | UploadRecord


def compute_upload_name(png: bytes) -> str:
    """A session names an upload after the file that was sent, which is not kept. This name can be verified."""
    return hashlib.sha256(png).hexdigest()[:32]


def export_page(db: Connection, request: ExportUserData) -> UserData:
    records: dict[type, list[Any]] = defaultdict(list)
    size, last_cursor, next_cursor = 0, None, None
    for count, (cursor, record) in enumerate(_Exporter(db, request.collections).list_records(request.after)):
        if size > PAGE_BYTES or count == MAX_RECORDS_PER_PAGE:
            next_cursor = last_cursor
            break
        records[type(record)].append(record)
        size, last_cursor = size + len(record.model_dump_json(exclude_defaults=True)), cursor
    lists = {"pictures": records[PictureRecord], "searches": records[SearchRecord], "uploads": records[UploadRecord]}
    return UserData(format=FORMAT, next=next_cursor, **lists)


class _Exporter:
    def __init__(self, db: Connection, collection_names: Sequence[str] | None) -> None:
        self._db, self._reader = db, RecordReader(db)
        readable = [name for name in db.scalars(select(collections.c.name)) if rights.may_use(name)]
        selected = {row.name: row.id for row in find_collections(db, collection_names or readable)}
        self._collection_ids = list(selected.values())
        query = select(sessions).where(sessions.c.name.is_not(None)).order_by(sessions.c.id)
        if rights.user() is not None:  # the machine's owner exports those of all users
            query = query.filter_by(owner=rights.user())
        found = [search for search in db.execute(query) if selected.keys() >= set(search.collection)]
        self._searches = sorted(found, key=lambda search: search.id)  # the cursor's order, whatever the collation

    def list_records(self, after: str | None) -> Iterator[tuple[str, ExportRecord]]:
        """Yield the records that follow the cursor `after`, each with its own cursor."""
        if not (cursor := _CURSOR.fullmatch(after or "picture:0")):
            raise Invalid(f"after must be the `next` of an earlier page, not {after!r}")
        if cursor["row"]:
            yield from self._list_pictures(int(cursor["row"]))
        position = cursor["search"] or "", int(cursor["index"] or 0)
        for search in self._searches:
            if search.id >= position[0]:
                for index, record in enumerate(self._list_search_records(search)):
                    if (search.id, index) > position:
                        yield f"search:{index}:{search.id}", record

    def _list_pictures(self, after_row: int) -> Iterator[tuple[str, PictureRecord]]:
        search_ids = {search.id for search in self._searches}
        referenced = saved_searches.read_referenced_rows(self._db, search_ids)
        query = select(annotations.c.picture).distinct().where(IS_EXPORTED, self._reader.visibility.build_filter())
        query = query.order_by(annotations.c.picture).limit(QUERY_ROWS)
        while True:
            annotated = self._db.scalars(query.where(annotations.c.picture > after_row))
            if not (rows := sorted({*annotated, *(row for row in referenced if row > after_row)})[:QUERY_ROWS]):
                return
            yield from self._build_picture_records(rows, referenced)
            after_row = rows[-1]

    def _build_picture_records(self, rows: list[int], referenced: set[int]) -> Iterator[tuple[str, PictureRecord]]:
        typed = self._reader.read_records(UserAnnotation, annotations, rows)
        metadata = self._reader.read_records(MetadataRecord, picture_metadata, rows)
        digests = self._read_digests(rows)
        for row, picture in sorted(self._read_locations(rows, referenced).items()):
            if picture.is_superseded:  # its data is exported with its successor
                typed[row], metadata[row] = [], []
            if not (typed[row] or row in referenced):
                continue
            thumbnail = None
            # A spreadsheet may annotate a million pictures. Those are identified by their digests alone.
            if row in referenced or any(annotation.source in ("user", "face") for annotation in typed[row]):
                thumbnail = self._db.scalar(select(thumbnails.c.jpeg).filter_by(picture=row))
            pairs = (digests[row] or picture.digests or [])[:MAX_RECORDS_PER_PAGE]
            record = PictureRecord(
                **build_location(picture),
                annotations=typed[row],
                metadata=metadata[row],
                digests=[ContentDigest(digest=digest, page=page) for digest, page in pairs],
                thumbnail=thumbnail,
            )
            yield f"picture:{row}", record

    def _read_digests(self, rows: list[int]) -> dict[int, list[tuple[str, int]]]:
        """Return pairs of digest and page by picture row. A user with an account gets those of readable files."""
        query = select(contents).where(contents.c.picture.in_(rows)).order_by(contents.c.digest)
        if rights.allowed() is not None:
            readable = select(files.c.digest).select_from(PLACES).where(rights.usable_roots())
            query = query.where(contents.c.digest.in_(readable.where(appearances.c.picture.in_(rows))))
        digests = defaultdict(list)
        for content in self._db.execute(query):
            digests[content.picture].append((content.digest, content.page))
        return digests

    def _read_locations(self, rows: list[int], referenced: set[int]) -> dict[int, Row[Any]]:
        """Return one file in the exported collections for each of `rows` that has one, or else a former file."""
        present = (
            select(*pictures.c["row", "id", "width", "height"], roots.c.path.label("root"), files.c.path)
            .add_columns(
                appearances.c.page, null().label("digests"), collections.c.name, false().label("is_superseded")
            )
            .select_from(PLACES.join(pictures).join(collections))
            .order_by(files.c.id.desc())
        )
        conditions = pictures.c.row.in_(rows), collections.c.id.in_(self._collection_ids)
        is_superseded = removals.c.successor.is_not(None) & has_file(removals.c.picture)
        removed = REMOVED_PICTURES.add_columns(is_superseded.label("is_superseded")).where(
            collections.c.id.in_(filter_managed(self._db, self._collection_ids))
            | pictures.c.row.in_(referenced.intersection(rows))
        )
        queries = removed.order_by(removals.c.revision), present
        return {picture.row: picture for query in queries for picture in self._db.execute(query.where(*conditions))}

    def _list_search_records(self, search: Row[Any]) -> Iterator[SearchRecord | UploadRecord]:
        def read_png(digest: str) -> bytes:
            return self._db.execute(select(uploads.c.png).filter_by(session=search.id, digest=digest)).scalar_one()

        def rename_upload(image: ImageRef, _field: str) -> ImageRef:
            return ImageRef(upload=names.get(image.upload, image.upload)) if image.upload else image

        digests = sorted(self._db.scalars(select(uploads.c.digest).filter_by(session=search.id)))
        names = {digest: compute_upload_name(read_png(digest)) for digest in digests}
        tree = [
            NodeRecord(
                id=node.id, parent=node.parent, stage=Stage.model_validate(node.stage).with_images(rename_upload)
            )
            for node in self._db.execute(select(nodes).filter_by(session=search.id).order_by(nodes.c.id))
        ]
        columns = {name: getattr(search, name) for name in ("id", "name", "collection", "owner", "current", "used")}
        yield SearchRecord(**columns, **search.presentation or {}, nodes=tree)
        for digest in digests:
            yield UploadRecord(search=search.id, png=read_png(digest))
