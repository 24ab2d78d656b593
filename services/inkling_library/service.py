"""The library: pictures, thumbnails, the state of the collections, and users' own words."""

from collections import defaultdict

from sqlalchemy import Connection, select

from inkling.library import (
    Annotate,
    Annotation,
    CollectionStatus,
    File,
    GetPicture,
    GetStatus,
    GetThumbnail,
    ListPictures,
    ListSkipped,
    PictureDetail,
    Pictures,
    Root,
    Skipped,
    Status,
)
from inkling.messages import Content
from inkling_library.annotating import apply_annotations
from inkling_library.census import Census
from inkling_runtime import rights
from inkling_runtime.catalog.merged_metadata import PictureMetadata, read_file_metadata
from inkling_runtime.catalog.queries import (
    ASSERTED,
    PLACES,
    describe_pictures,
    find_collections,
    find_picture,
    shown,
)
from inkling_runtime.catalog.schema import annotations, appearances, collections, files, mounts, roots, thumbnails
from inkling_runtime.catalog.skipped import skipped_files
from inkling_runtime.catalog.visibility import Visibility, get_visibility, read_scope_names
from inkling_runtime.modes.directory import Directory
from inkling_runtime.modes.model_status import get_status_keys
from inkling_runtime.service import Resources, Service, handles


class Library(Service):
    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._catalog = resources.catalog
        self._census = Census(self._catalog, resources.compute)
        self._directory = Directory(resources.bus)

    @handles
    def list_pictures(self, request: ListPictures) -> Pictures:
        with self._catalog.read() as db:
            within = [collection.id for collection in find_collections(db, request.collection)]
        order = self._census.newest_first(within)
        rows = order[request.offset : request.offset + request.limit].tolist()
        with self._catalog.read() as db:
            described = describe_pictures(db, rows, within)
        return Pictures(total=len(order), pictures=[described[row] for row in rows if row in described])

    @handles
    def get_picture(self, request: GetPicture) -> PictureDetail:
        with self._catalog.read() as db:
            return _detail(db, find_picture(db, request.picture))

    @handles
    def annotate(self, request: Annotate) -> PictureDetail:
        with self._catalog.change() as change:
            row = find_picture(change.db, request.picture)
            apply_annotations(change.db, row, request)
            change.touch([row])
            return _detail(change.db, row)

    @handles
    def get_thumbnail(self, request: GetThumbnail) -> Content:
        with self._catalog.read() as db:
            query = select(thumbnails.c.jpeg).where(thumbnails.c.picture == find_picture(db, request.picture))
            return Content(data=db.execute(query).scalar_one(), media_type="image/jpeg")

    @handles
    def get_status(self, request: GetStatus) -> Status:
        revision, keys = self._catalog.revision(), get_status_keys(self._catalog, self._directory)
        with self._catalog.read() as db:
            every = db.execute(select(collections).order_by(collections.c.name))
            present = [collection for collection in every if rights.may_use(collection.name)]
            folders = db.execute(select(roots).order_by(roots.c.path)).all()
            offline_mounts = _read_offline_mounts(db)
            skipped = {collection.id: skipped_files(db, [collection.id], 0) for collection in present}
        ids = [each.id for each in present]
        counted = self._census.counts(ids, [(), *keys.by_mode.values()])
        for model, model_keys in keys.by_model:
            counts = self._census.counts(ids, [model_keys])
            model.indexed = {each.name: count for each, [count] in zip(present, counts, strict=True)}
        return Status(
            revision=revision,
            models=[model for model, _ in keys.by_model],
            collections=[
                CollectionStatus(
                    name=collection.name,
                    roots=[
                        Root(
                            path=shown(root.path),
                            online=root.online,
                            exclude=root.exclude,
                            offline_directories=[shown(path[:-1]) for path in offline_mounts[root.id]],
                        )
                        for root in folders
                        if root.collection == collection.id
                    ],
                    searchable={
                        mode: count
                        for mode, count in zip(keys.by_mode, searchable, strict=True)
                        if mode not in keys.personal_modes or mode in collection.methods
                    },
                    pictures=total,
                    skipped=skipped[collection.id].total,
                    videos=skipped[collection.id].videos,
                    pdfs=skipped[collection.id].pdfs,
                )
                for collection, (total, *searchable) in zip(present, counted, strict=True)
            ],
        )

    @handles
    def list_skipped(self, request: ListSkipped) -> Skipped:
        with self._catalog.read() as db:
            within = [collection.id for collection in find_collections(db, request.collection)]
            return skipped_files(db, within, request.limit, request.offset)


def _read_offline_mounts(db: Connection) -> defaultdict[int, list[bytes]]:
    paths_by_root = defaultdict(list)
    for mount in db.execute(select(mounts).where(~mounts.c.online).order_by(mounts.c.path)):
        paths_by_root[mount.root].append(mount.path)
    return paths_by_root


def _read_annotations(db: Connection, row: int, visibility: Visibility) -> list[Annotation]:
    """Text that the picture's files have in several collections is listed once."""
    scope_names = read_scope_names(db, visibility)
    query = select(annotations).where(annotations.c.picture == row, ASSERTED, visibility.build_filter())
    distinct = {}
    for record in db.execute(query.order_by(annotations.c.source, annotations.c.id)):
        values = {name: getattr(record, name) for name in Annotation.model_fields} | {
            "scope": scope_names[record.scope]
        }
        distinct[repr(values)] = Annotation(**values)
    return list(distinct.values())


def _detail(db: Connection, row: int) -> PictureDetail:
    places = db.execute(
        select(files.c.id, files.c.path, files.c.size, appearances.c.page, appearances.c.format, collections.c.name)
        .add_columns(
            roots.c.path.label("root"), roots.c.kind, roots.c.online, roots.c.collection, roots.c.id.label("root_id")
        )
        .select_from(PLACES.join(collections))
        .where(appearances.c.picture == row, rights.usable_roots())
        .order_by(appearances.c.format == "RAW", files.c.path, roots.c.path, collections.c.name, appearances.c.page)
    ).all()
    visibility = get_visibility(db, (place.collection for place in places))
    facts = read_file_metadata(db, [row], visibility).get(row, PictureMetadata())
    offline_mounts = _read_offline_mounts(db)
    return PictureDetail(
        **dict(describe_pictures(db, [row])[row]),
        files=[
            File(
                id=place.id,
                collection=place.name,
                root=shown(place.root),
                path=shown(place.path),
                page=place.page,
                size=place.size,
                format=place.format,
                available=place.online
                and place.kind == "folder"
                and not place.path.startswith(tuple(offline_mounts[place.root_id])),
            )
            for place in places
        ],
        annotations=_read_annotations(db, row, visibility),
        rating=facts.rating,
        latitude=facts.latitude,
        longitude=facts.longitude,
    )
