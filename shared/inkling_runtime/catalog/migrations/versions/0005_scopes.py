"""Metadata per collection, and a scope for typed and imported annotations.

Older formats do not record through which collection an annotation was typed or imported. It gets the most private
scope: all collections that contain the picture.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import batched, groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

from inkling.date_fields import is_creation_date_field
from inkling.dates import DateRange
from inkling_runtime.catalog.merged_metadata import build_date_values

revision = "0005"
down_revision = "0004"

BATCH_SIZE = 500
OCR_FIELD = "text in the picture"

_FILE_JOIN = "appearances a JOIN files f ON f.id = a.file JOIN roots r ON r.id = f.root"
_SCOPED = (
    f"source NOT IN ('file', 'web') AND source NOT LIKE 'caller:%' AND (field <> '{OCR_FIELD}' OR source = 'import')"
)


def upgrade() -> None:
    _create_schema()
    db = op.get_bind()
    tables = sa.MetaData()
    tables.reflect(db, only=["annotations", "pictures", "picture_metadata", "scopes", "scope_collections"])
    shared_rows = _assign_scopes(db, tables)
    _assign_collections(db)
    for rows in batched(shared_rows, BATCH_SIZE, strict=False):
        _split_file_metadata(db, tables, rows)
    _copy_imported_dates(db, tables)
    _copy_caller_dates(db, tables)
    op.drop_table("migrated_pictures")
    op.drop_index("ix_pictures_taken", "pictures")
    for column in ("taken", "dated", "rating", "latitude", "longitude"):
        op.drop_column("pictures", column)  # not in a batch: recreating the table would cascade to all others


def _create_foreign_key(name: str, target: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, sa.Integer(), sa.ForeignKey(target, ondelete="CASCADE"), **options)


def _create_schema() -> None:
    op.create_table(
        "scopes",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("key", sa.Text(), nullable=False, unique=True),
    )
    op.create_table(
        "scope_collections",
        _create_foreign_key("scope", "scopes.id", primary_key=True),
        sa.Column("collection", sa.Integer(), sa.ForeignKey("collections.id"), primary_key=True),
    )
    op.create_table(
        "picture_metadata",
        sa.Column("id", sa.Integer(), primary_key=True),
        _create_foreign_key("picture", "pictures.row", nullable=False, index=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("collection", sa.Integer(), sa.ForeignKey("collections.id")),
        sa.Column("scope", sa.Integer(), sa.ForeignKey("scopes.id")),
        sa.Column("earliest", sa.DateTime()),
        sa.Column("latest", sa.DateTime()),
        sa.Column("sort_date", sa.DateTime()),
        sa.Column("rating", sa.Integer()),
        sa.Column("latitude", sa.Float()),
        sa.Column("longitude", sa.Float()),
    )
    op.create_table(
        "renames",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text()),
        sa.Column("created", sa.DateTime(), nullable=False),
        sa.Column("changes", sa.JSON(), nullable=False),
    )
    op.create_table(
        "removals",
        _create_foreign_key("collection", "collections.id", primary_key=True),
        _create_foreign_key("picture", "pictures.row", primary_key=True, index=True),
        sa.Column("root", sa.LargeBinary(), nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("page", sa.Integer(), nullable=False),
        sa.Column("taken", sa.DateTime()),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("successor", sa.Integer(), sa.ForeignKey("pictures.row", ondelete="SET NULL"), index=True),
        sa.Column("searched_revision", sa.BigInteger()),
        sa.Column("digests", sa.JSON()),
        sa.Column("transferred", sa.JSON()),
        sa.Column("features", sa.LargeBinary()),
    )
    op.create_index("ix_removals_collection_searched_revision", "removals", ["collection", "searched_revision"])
    op.create_table(
        "models",
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("key_suffix", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
    )
    op.add_column("annotations", sa.Column("origin", sa.JSON()))
    op.add_column("annotations", sa.Column("number", sa.Float()))
    op.add_column("files", sa.Column("unsupported", sa.Text()))
    where = sa.text("unsupported IS NOT NULL")
    op.create_index(
        "ix_files_unsupported", "files", ["root", "unsupported"], sqlite_where=where, postgresql_where=where
    )
    # Alembic would copy the whole table on SQLite to add a foreign key.
    for column, target in (("collection", "collections"), ("scope", "scopes")):
        constraint = f"CONSTRAINT fk_annotations_{column} REFERENCES {target} (id)"
        op.execute(f"ALTER TABLE annotations ADD COLUMN {column} INTEGER {constraint}")
    op.add_column("sessions", sa.Column("presentation", sa.JSON()))
    op.create_table(  # dropped at the end of the upgrade
        "migrated_pictures",
        sa.Column("picture", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("scope", sa.Integer()),
        sa.Column("only_collection", sa.Integer()),
    )


def _assign_scopes(db: sa.Connection, tables: sa.MetaData) -> list[int]:
    """Fill `migrated_pictures` and `annotations.scope`. Return the rows of the pictures in several collections."""
    scope_ids: dict[tuple[int, ...], int] = {}

    def get_or_create_scope(collection_ids: tuple[int, ...]) -> int:
        if collection_ids not in scope_ids:
            scopes = tables.tables["scopes"]
            insert = scopes.insert().values(key=",".join(map(str, collection_ids))).returning(scopes.c.id)
            scope = scope_ids[collection_ids] = db.execute(insert).scalar_one()
            members = [{"scope": scope, "collection": id} for id in collection_ids]
            db.execute(tables.tables["scope_collections"].insert(), members)
        return scope_ids[collection_ids]

    shared_rows = []
    insert = sa.text("INSERT INTO migrated_pictures VALUES (:picture, :scope, :only_collection)")
    for batch in batched(_list_collections_by_picture(db), BATCH_SIZE, strict=False):
        shared_rows += [row for row, ids in batch if len(ids) > 1]
        records = [
            {"picture": row, "scope": get_or_create_scope(ids), "only_collection": ids[0] if len(ids) == 1 else None}
            for row, ids in batch
        ]
        db.execute(insert, records)
    # A picture without a file may have been in any collection, since removing a root deletes its departures.
    if all_ids := tuple(db.scalars(sa.text("SELECT id FROM collections ORDER BY id"))):
        remaining = "SELECT p.row, :scope, NULL FROM pictures p"
        remaining += " WHERE NOT EXISTS (SELECT 1 FROM migrated_pictures m WHERE m.picture = p.row)"
        db.execute(sa.text(f"INSERT INTO migrated_pictures {remaining}"), {"scope": get_or_create_scope(all_ids)})
    scope = "SELECT scope FROM migrated_pictures m WHERE m.picture = annotations.picture"
    db.execute(sa.text(f"UPDATE annotations SET scope = ({scope}) WHERE {_SCOPED}"))
    return shared_rows


def _list_collections_by_picture(db: sa.Connection) -> Iterator[tuple[int, tuple[int, ...]]]:
    pairs = db.execute(sa.text(f"SELECT DISTINCT a.picture, r.collection FROM {_FILE_JOIN} ORDER BY 1, 2"))
    for row, group in groupby(pairs, key=lambda pair: pair[0]):
        yield row, tuple(collection for _, collection in group)


def _assign_collections(db: sa.Connection) -> None:
    """Set the collection of callers' fields, of web credits, and of the metadata of pictures in one collection."""
    only_collection = "SELECT only_collection FROM migrated_pictures m WHERE m.picture = annotations.picture"
    web_collections = f"FROM {_FILE_JOIN} WHERE a.picture = annotations.picture AND r.kind = 'web'"
    for statement in (
        "UPDATE annotations SET collection = CAST(substr(source, 8) AS INTEGER) WHERE source LIKE 'caller:%'",
        f"UPDATE annotations SET collection = ({only_collection}) WHERE source = 'file'",
        "DELETE FROM annotations WHERE source = 'file' AND collection IS NULL",
        (
            f"UPDATE annotations SET collection = (SELECT min(r.collection) {web_collections}"
            " HAVING min(r.collection) = max(r.collection)) WHERE source = 'web'"
        ),
        # The origin of the remaining credits is unknown, so they are kept like typed data.
        (
            "UPDATE annotations SET scope = (SELECT scope FROM migrated_pictures m"
            " WHERE m.picture = annotations.picture) WHERE source = 'web' AND collection IS NULL"
        ),
        (
            "INSERT INTO picture_metadata"
            " (picture, source, collection, earliest, latest, sort_date, rating, latitude, longitude)"
            " SELECT p.row, 'file', m.only_collection, taken, taken, taken, rating, latitude, longitude"
            " FROM pictures p JOIN migrated_pictures m ON m.picture = p.row WHERE m.only_collection IS NOT NULL"
            " AND (taken IS NOT NULL OR rating IS NOT NULL OR latitude IS NOT NULL)"
        ),
    ):
        db.execute(sa.text(statement))


def _split_file_metadata(db: sa.Connection, tables: sa.MetaData, rows: Sequence[int]) -> None:
    """Merge `files.metadata` per collection for the pictures `rows`, with the precedence of format 0004."""
    query = sa.text(
        f"SELECT a.picture, r.collection, f.metadata FROM {_FILE_JOIN}"
        " WHERE a.picture IN :rows AND f.metadata IS NOT NULL ORDER BY a.format = 'RAW', f.path, r.path"
    ).bindparams(sa.bindparam("rows", expanding=True))
    sources = defaultdict(list)
    for picture, collection, stored in db.execute(query, {"rows": rows}):
        sources[picture, collection].append(json.loads(stored))
    metadata_records, annotation_records = [], []
    for (picture, collection), files in sources.items():
        key = {"picture": picture, "source": "file", "collection": collection}
        values = {name: _list_values(files, name) for name in ("taken", "rating", "title", "caption", "camera")}
        taken = datetime.fromisoformat(values["taken"][0]).replace(tzinfo=None) if values["taken"] else None
        located: dict[str, Any] = next((file for file in files if file.get("latitude") is not None), {})
        metadata_records.append(
            key
            | dict.fromkeys(("earliest", "latest", "sort_date"), taken)
            | {"rating": next(iter(values["rating"]), None)}
            | {name: located.get(name) for name in ("latitude", "longitude")}
        )
        keywords: dict[str, str] = {}
        for keyword in (keyword for file in files for keyword in file.get("keywords", ())):
            keywords.setdefault(keyword.casefold(), keyword)
        texts = {
            "title": values["title"][::-1],  # lists show the last
            "caption": values["caption"],
            "keyword": list(keywords.values()),
            "camera": values["camera"][:1],
        }
        annotation_records += [key | {"field": field, "text": text} for field in texts for text in texts[field]]
    for name, records in (("picture_metadata", metadata_records), ("annotations", annotation_records)):
        if records:
            db.execute(tables.tables[name].insert(), records)


def _list_values(files: Sequence[dict[str, Any]], name: str) -> list[Any]:
    return list(dict.fromkeys(file[name] for file in files if file.get(name) is not None))


def _copy_imported_dates(db: sa.Connection, tables: sa.MetaData) -> None:
    """`pictures.dated` was the midpoint of an imported range. The range is that of the first cell that contains it."""
    pictures, annotations = tables.tables["pictures"], tables.tables["annotations"]
    query = (
        sa.select(pictures.c.row, pictures.c.dated, annotations)
        .join_from(pictures, annotations)
        .where(pictures.c.dated.is_not(None), annotations.c.source == "import")
        .where(annotations.c.earliest.is_not(None) | annotations.c.latest.is_not(None))
        .order_by(pictures.c.row, annotations.c.id)
    )

    def list_records() -> Iterator[dict[str, Any]]:
        for _, cells in groupby(db.execute(query), key=lambda cell: cell.row):
            for cell in cells:
                if (cell.earliest or cell.dated.date()) <= cell.dated.date() <= (cell.latest or cell.dated.date()):
                    yield _build_date_record(cell) | {"sort_date": cell.dated}
                    break

    for records in batched(list_records(), BATCH_SIZE, strict=False):
        db.execute(tables.tables["picture_metadata"].insert(), list(records))


def _copy_caller_dates(db: sa.Connection, tables: sa.MetaData) -> None:
    """A caller's first field with a creation date dates the picture in that collection."""
    annotations = tables.tables["annotations"]
    query = sa.select(annotations).where(annotations.c.source.startswith("caller:"))
    query = query.where(annotations.c.earliest.is_not(None) | annotations.c.latest.is_not(None))
    cells = db.execute(query.order_by(annotations.c.picture, annotations.c.source, annotations.c.id))
    groups = groupby((cell for cell in cells if is_creation_date_field(cell.field)), lambda c: (c.picture, c.source))
    for records in batched((_build_date_record(next(group)) for _, group in groups), BATCH_SIZE, strict=False):
        db.execute(tables.tables["picture_metadata"].insert(), list(records))


def _build_date_record(cell: sa.Row[Any]) -> dict[str, Any]:
    key = {name: getattr(cell, name) for name in ("picture", "source", "collection", "scope")}
    return key | build_date_values(DateRange(cell.earliest, cell.latest))
