"""Imports one page of an export, in one transaction.

A record whose picture is not in the library gets a placeholder: a picture with the exported thumbnail and no file.
That makes its data an orphan like any other, for which the successor search looks. The placeholder has an id of its
own, so that an import can neither alter nor reveal a picture of a collection that the caller may not use.
"""

import hashlib
import io
from collections.abc import Sequence
from functools import cache
from typing import Any

from PIL import Image
from sqlalchemy import func, select

from inkling import limits
from inkling.errors import Conflict, Invalid
from inkling.search import ImageRef, Stage
from inkling.user_data import ImportUserData, PictureRecord, ScopedRecord, SearchRecord, UploadRecord, UserDataReport
from inkling_indexer.succession import candidates, merging
from inkling_indexer.succession.merging import Record
from inkling_indexer.succession.removals import NOT_SEARCHED
from inkling_indexer.succession.transfer import synchronize_link
from inkling_indexer.user_data.exporting import compute_upload_name
from inkling_indexer.user_data.records import REMOVED_PICTURES, RecordReader
from inkling_runtime import rights
from inkling_runtime.catalog import Change
from inkling_runtime.catalog.queries import CALLER, PLACES, caller_of, find_collections
from inkling_runtime.catalog.schema import (
    appearances,
    collections,
    nodes,
    pictures,
    removals,
    sessions,
    thumbnails,
    uploads,
)
from inkling_runtime.catalog.scope_resolver import ScopeResolver
from inkling_runtime.catalog.visibility import get_or_create_scope


class PageImporter:
    def __init__(self, change: Change, request: ImportUserData) -> None:
        self._change, self._db, self._request = change, change.db, request
        self._get_collection_id = cache(self._find_collection_id)
        self._get_scope_id = cache(self._find_scope_id)
        if request.into:
            find_collections(self._db, [request.into])

    def import_page(self) -> UserDataReport:
        report, unmatched = UserDataReport(), []
        for record in self._request.pictures:
            row, is_matched = self._locate_picture(record)
            is_changed = self._merge_record(row, record)
            if not is_matched and self._db.scalar(select(func.max(removals.c.successor)).filter_by(picture=row)):
                is_matched, is_changed = True, synchronize_link(self._change, row)
            if record.annotations:
                report.matched += is_matched
                report.changed += is_matched and is_changed
                unmatched += [] if is_matched else [self._find_removed(pictures.c.row == row)]
        report.unmatched = RecordReader(self._db).build_orphans(list(filter(None, unmatched)))
        report.searches = sum(map(self._import_search, self._request.searches))
        for upload in self._request.uploads:
            self._import_upload(upload)
        self._check_quotas()
        return report

    def _find_collection_id(self, name: str) -> int:
        """An administrator's import creates the collections that are missing."""
        name = self._request.into or name
        if rights.allowed() is None and self._db.scalar(select(collections.c.id).filter_by(name=name)) is None:
            self._db.execute(collections.insert().values(name=name, methods=[]))
        return find_collections(self._db, [name])[0].id

    def _find_scope_id(self, names: tuple[str, ...]) -> int | None:
        if rights.allowed() is None:
            return get_or_create_scope(self._db, list(map(self._get_collection_id, names))) if names else None
        ScopeResolver(self._db, names)  # raises unless the caller may read all of them and manage one
        ids = self._db.scalars(select(collections.c.id).where(collections.c.name.in_(names))).all()
        return get_or_create_scope(self._db, ids)

    def _find_present(self, *conditions: Any) -> int | None:
        query = select(appearances.c.picture).select_from(PLACES.join(pictures))
        return self._db.scalar(query.where(rights.usable_roots(), *conditions).limit(1))

    def _find_removed(self, *conditions: Any) -> Any:
        return next(
            (row for row in self._db.execute(REMOVED_PICTURES.where(*conditions)) if rights.may_use(row.name)), None
        )

    def _locate_picture(self, record: PictureRecord) -> tuple[int, bool]:
        """Return the row of the picture that takes the record's data, and whether that picture has a file."""
        if row := self._find_present(pictures.c.id == record.id):
            return row, True
        digests = [(content.digest, content.page) for content in record.digests]
        match = self._find_present(pictures.c.row.in_(candidates.find_by_digest(self._db, digests)))
        ids = record.id, self._compute_placeholder_id(record.id)
        if removed := self._find_removed(pictures.c.id.in_(ids)):
            return (match, True) if match else (removed.row, False)
        placeholder = self._create_placeholder(record, digests, match)
        return (match, True) if match else (placeholder, False)

    def _compute_placeholder_id(self, picture_id: str) -> str:
        return hashlib.sha256(f"import:{rights.user()}:{picture_id}".encode()).hexdigest()[:32]

    def _create_placeholder(self, record: PictureRecord, digests: Sequence[Any], successor: int | None) -> int:
        """With a `successor`, the placeholder only translates the record's id for the saved searches that follow."""
        placeholder_id = self._compute_placeholder_id(record.id)
        if (row := self._db.scalar(select(pictures.c.row).filter_by(id=placeholder_id))) is None:
            values = {"id": placeholder_id, "width": record.width, "height": record.height}
            row = self._db.execute(pictures.insert().returning(pictures.c.row), values).scalar_one()
            thumbnail = record.thumbnail or _build_blank_thumbnail()
            _validate_image(thumbnail, "JPEG", f"the thumbnail of picture {record.id}")
            self._db.execute(thumbnails.insert().values(picture=row, jpeg=thumbnail))
        location = {"root": record.root.encode(), "path": record.path.encode(), "page": record.page}
        state = {"revision": self._change.revision, "searched_revision": NOT_SEARCHED, "successor": successor}
        key = {"collection": self._get_collection_id(record.collection), "picture": row}
        self._db.execute(removals.insert().values(**key, **location, **state, digests=digests))
        return row

    def _merge_record(self, row: int, record: PictureRecord) -> bool:
        """An imported or caller's field that the picture has already keeps its value, which may be newer."""
        existing_groups = set(map(merging.get_group, merging.read_annotations(self._db, row)))
        incoming = [self._build_row(annotation, record) | {"origin": None} for annotation in record.annotations]
        incoming = [
            values
            for values in incoming
            if values["source"] in ("user", "face", "feedback") or merging.get_group(values) not in existing_groups
        ]
        metadata = [self._build_row(item, record) for item in record.metadata]
        changes = (
            merging.merge_annotations(self._db, row, incoming),
            merging.merge_imported_metadata(self._db, row, metadata),
        )
        if any(changes):
            self._change.touch([row])
        return any(changes)

    def _build_row(self, item: ScopedRecord, record: PictureRecord) -> Record:
        values = item.model_dump()
        names = [self._request.into] if self._request.into else item.scope
        if values["source"] == CALLER:
            collection = self._get_collection_id((names or [record.collection])[0])
            return values | {"source": caller_of(collection), "collection": collection, "scope": None}
        if not names and rights.allowed() is not None:  # an empty scope would hide the data from this caller
            names = [record.collection]
        return values | {"collection": None, "scope": self._get_scope_id(tuple(names))}

    def _get_session_id(self, search_id: str) -> str:
        """The exported id is kept, so that links go on working, unless another user's session has it."""
        session = self._db.execute(select(sessions.c.owner).filter_by(id=search_id)).first()
        if session is None or rights.user() in (None, session.owner):
            return search_id
        return hashlib.sha256(f"{rights.user()}:{search_id}".encode()).hexdigest()[:24]

    def _import_search(self, search: SearchRecord) -> bool:
        """Return whether the search was added. One that exists stays as it is, but regains a name that it has lost."""
        session_id = self._get_session_id(search.id)
        if self._db.scalar(select(sessions.c.id).filter_by(id=session_id)):
            return bool(
                self._db.execute(
                    sessions.update().filter_by(id=session_id, name=None).values(name=search.name)
                ).rowcount
            )
        names = [self._request.into] if self._request.into else search.collection
        for name in names:
            self._get_collection_id(name)
        session = search.model_dump(include={"name", "current", "used"}) | {
            "id": session_id,
            "collection": names,
            "owner": search.owner if rights.user() is None else rights.user(),
            "nodes_made": max((node.id for node in search.nodes), default=0),
            "presentation": search.model_dump(include={"order", "fold"}),
        }
        self._db.execute(sessions.insert().values(**session))
        for node in search.nodes:
            stage = self._translate_stage(node.stage).model_dump(mode="json", exclude_defaults=True)
            values = {"id": node.id, "parent": node.parent, "stage": stage, "revision": self._change.revision}
            self._db.execute(nodes.insert().values(session=session_id, **values))
        return True

    def _translate_stage(self, stage: Stage) -> Stage:
        def translate_image(image: ImageRef, _field: str) -> ImageRef:
            return ImageRef(id=self._translate_id(image.id)) if image.id else image

        listed = None if stage.pictures is None else list(map(self._translate_id, stage.pictures))
        return stage.with_images(translate_image).model_copy(update={"pictures": listed})

    def _translate_id(self, picture_id: str) -> str:
        """Return the id that an exported picture has in this library."""
        placeholder = select(pictures.c.row).filter_by(id=self._compute_placeholder_id(picture_id)).scalar_subquery()
        row = select(func.coalesce(removals.c.successor, removals.c.picture)).where(removals.c.picture == placeholder)
        return self._db.scalar(select(pictures.c.id).where(pictures.c.row.in_(row))) or picture_id

    def _import_upload(self, upload: UploadRecord) -> None:
        """An upload that no stage refers to belongs to a search that existed already, and is skipped."""
        session_id, name = self._get_session_id(upload.search), compute_upload_name(upload.png)
        stages = map(Stage.model_validate, self._db.scalars(select(nodes.c.stage).filter_by(session=session_id)).all())
        if not any(image.upload == name for stage in stages for image in stage.images()):
            return
        if self._db.scalar(select(uploads.c.digest).filter_by(session=session_id, digest=name)) is None:
            _validate_image(upload.png, "PNG", f"an upload of search {upload.search}")
            self._db.execute(uploads.insert().values(session=session_id, digest=name, png=upload.png))

    def _check_quotas(self) -> None:
        if rights.user() is None or not (self._request.searches or self._request.uploads):
            return
        saved = select(sessions.c.id).filter_by(owner=rights.user()).where(sessions.c.name.is_not(None))
        search_count = len(self._db.scalars(saved).all())
        upload_bytes = self._db.scalar(select(func.sum(func.length(uploads.c.png))).where(uploads.c.session.in_(saved)))
        if search_count > limits.SAVED_SEARCHES or (upload_bytes or 0) > limits.SESSION_UPLOAD_BYTES:
            raise Conflict(
                f"the import would exceed your limit of {limits.SAVED_SEARCHES:,} saved searches, or of "
                f"{limits.SESSION_UPLOAD_BYTES >> 30} GiB for their pictures"
            )


@cache
def _build_blank_thumbnail() -> bytes:
    Image.new("RGB", (16, 16), "gray").save(jpeg := io.BytesIO(), "JPEG")
    return jpeg.getvalue()


def _validate_image(data: bytes, format: str, description: str) -> None:
    try:
        with Image.open(io.BytesIO(data), formats=[format]) as image:
            if max(image.size) > limits.PICTURE_SIDE:
                raise Invalid(f"{description} is larger than {limits.PICTURE_SIDE} pixels a side")
            image.load()
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        raise Invalid(f"{description} is not a valid {format} file") from None
