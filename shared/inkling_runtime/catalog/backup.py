"""A whole library in one zip file, which either database can read: each table as MessagePack, and the added files."""

import json
import os
import re
import shutil
import uuid
import zipfile
from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import msgpack
from sqlalchemy import JSON, Connection, Date, DateTime, MetaData, Table, func, select

from inkling.errors import Conflict, Invalid
from inkling_runtime.catalog import schema
from inkling_runtime.catalog.database import FORMAT, Catalog, upgrade_schema
from inkling_runtime.packing import pack
from inkling_runtime.settings import Settings

MANIFEST = "inkling-backup.json"
BATCH = 200


def back_up(catalog: Catalog, settings: Settings, file: Path) -> int:
    """Gives the number of pictures. Indexing waits meanwhile, and searches go on."""
    if file.exists():
        raise Conflict(f"{file} exists already")
    draft = file.with_name(f"{file.name}.part")
    try:
        draft.touch(0o600)  # it holds password hashes and every thumbnail
        with catalog.lease("indexing"), catalog.read() as db, zipfile.ZipFile(draft, "w") as archive:
            columns = {table.name: [column.name for column in table.c] for table in schema.metadata.sorted_tables}
            archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "added": str(settings.added), "tables": columns}))
            for table in schema.metadata.sorted_tables:
                with archive.open(f"tables/{table.name}", "w", force_zip64=True) as stream:
                    for row in db.execute(select(table).execution_options(yield_per=BATCH)):
                        stream.write(pack(tuple(row)))
            for path in _added_files(db, settings):
                archive.write(settings.added / path, f"added/{path}")
            count = db.execute(select(func.count()).select_from(schema.pictures)).scalar_one()
        draft.rename(file)
    except OSError as error:
        raise Invalid(f"the backup cannot be made: {error}") from None
    finally:
        draft.unlink(missing_ok=True)
    return count


def restore(catalog: Catalog, settings: Settings, file: Path) -> int:
    """Into an empty library, whole or not at all. Gives the number of pictures."""
    try:
        with zipfile.ZipFile(file) as archive, catalog.lease("indexing"), catalog.write() as db:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT:
                raise Invalid(f"{file} has format {manifest['format']}, from a newer Inkling; this one reads {FORMAT}")
            if any(db.scalar(select(1).select_from(t).limit(1)) for t in (schema.pictures, schema.roots, schema.users)):
                raise Conflict("this library is not empty; restore into a new data folder or database")
            tables = schema.metadata if manifest["format"] == FORMAT else _recreate_schema(db, manifest["format"])
            for table in reversed(tables.sorted_tables):
                db.execute(table.delete())
            for table in tables.sorted_tables:
                rows = _rows(archive, table, manifest["tables"].get(table.name))
                while batch := list(islice(rows, BATCH)):
                    db.execute(table.insert(), batch)
                _continue_numbering(db, table)
            if manifest["format"] != FORMAT:
                upgrade_schema(db, "head")
            db.execute(schema.library.update().values(uuid=uuid.uuid4().hex))  # old indexes must not be taken for ours
            _restore_added(db, archive, os.fsencode(manifest["added"]), settings.added)
            return db.execute(select(func.count()).select_from(schema.pictures)).scalar_one()
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
        raise Invalid(f"{file} is damaged, or is not a backup of Inkling: {error}") from None
    except OSError as error:
        raise Invalid(f"the backup cannot be restored: {error}") from None


def _recreate_schema(db: Connection, revision: str) -> MetaData:
    """Replace the empty catalog's tables with those of the older format `revision`, and return their definitions."""
    if not re.fullmatch(r"\d{4}", revision) or revision < "0001":
        raise ValueError(f"its format is {revision!r}")
    schema.metadata.drop_all(db)
    db.exec_driver_sql("DROP TABLE alembic_version")
    upgrade_schema(db, revision)
    tables = MetaData()
    tables.reflect(db, only=lambda name, _: name in schema.metadata.tables)
    for column in (column for table in tables.tables.values() for column in table.c):
        if isinstance(column.type, JSON):  # reflection does not preserve this option
            column.type = JSON(none_as_null=bool(column.nullable))
    return tables


def _added_files(db: Connection, settings: Settings) -> Iterator[Path]:
    for root in db.execute(select(schema.roots)).all():
        folder = Path(os.fsdecode(root.path))
        if folder.parts[-2:] == ("added", str(root.collection)) or folder.parent == settings.added:
            if folder.parent != settings.added:
                raise Conflict(f"added pictures are kept in {folder}; make the backup where the indexer runs")
            yield from (each.relative_to(settings.added) for each in sorted(folder.rglob("*")) if each.is_file())


def _rows(archive: zipfile.ZipFile, table: Table, columns: list[str] | None) -> Iterator[dict[str, Any]]:
    if columns is None:
        return
    kinds: dict[Any, Any] = {DateTime: datetime, Date: date}
    times = {name: kind for name in columns for base, kind in kinds.items() if isinstance(table.c[name].type, base)}
    with archive.open(f"tables/{table.name}") as stream:
        for values in msgpack.Unpacker(stream, max_buffer_size=0):
            row = dict(zip(columns, values, strict=True))
            yield row | {name: kind.fromisoformat(row[name]) for name, kind in times.items() if row[name]}


def _continue_numbering(db: Connection, table: Table) -> None:
    if db.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
        following = select(func.coalesce(func.max(column), 0) + 1).scalar_subquery()
        db.execute(select(func.setval(func.pg_get_serial_sequence(table.name, column.name), following, False)))


def _restore_added(db: Connection, archive: zipfile.ZipFile, old: bytes, new: Path) -> None:
    for name in archive.namelist():
        top, *below = PurePosixPath(name).parts
        if top == "added" and ".." not in below:
            (target := new.joinpath(*below)).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(name) as source, target.open("wb") as stream:
                shutil.copyfileobj(source, stream)
    for root in db.execute(select(schema.roots)).all():
        if root.path.startswith(old + b"/"):
            db.execute(
                schema.roots.update().filter_by(id=root.id).values(path=os.fsencode(new) + root.path[len(old) :])
            )
