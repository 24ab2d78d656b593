"""From groups of pictures to groups of files, with the best file first."""

from collections import defaultdict
from collections.abc import Container, Hashable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Select, bindparam, func, select

from inkling.duplicates import AnnotationKind, Copy, DuplicateGroup
from inkling_example.duplicates.fingerprint import FINGERPRINT
from inkling_example.duplicates.ranking import File, rank_files
from inkling_runtime.catalog.queries import PLACES, chunks, describe_pictures, read_typed_fields, shown, stored_parts
from inkling_runtime.catalog.schema import appearances, collections, contents, descriptors, files, pictures, roots
from inkling_runtime.catalog.visibility import get_visibility
from inkling_runtime.rows import Copies

_ANNOTATION_KINDS: dict[str, AnnotationKind] = {"note": "note", "keyword": "keywords", "person": "names"}
"""By annotation field."""
_FINGERPRINTED = select(descriptors.c.picture).where(descriptors.c.key == FINGERPRINT.key)


class Group(NamedTuple):
    files: list[File]
    spare: int


class Listing(NamedTuple):
    groups: list[Group]
    spare: int
    unindexed: int


def listing(db: Connection, within: Sequence[int], copies: Copies, marked: Container[int]) -> Listing:
    group_of = dict(zip(copies.rows.tolist(), copies.groups.tolist(), strict=True))
    members = _select_members(within)
    repeated = db.scalars(members.group_by(appearances.c.picture).having(func.count() > 1)).all()
    found = _files(db, within, sorted({*group_of, *repeated}))
    developed = {file.row for file in found if file.format != "RAW"}
    grouped: dict[Hashable, list[File]] = defaultdict(list)
    for file in found:
        # A camera's RAW and the JPEG beside it are one picture, and both are kept on purpose.
        apart = file.format == "RAW" and file.row in developed
        grouped[file.digest if apart else group_of.get(file.row, file.row)].append(file)
    inside = {row: float(parts["inside"]) for row, parts in stored_parts(db, FINGERPRINT.key, group_of).items()}
    groups = [_build_group(each, inside, marked) for each in grouped.values() if len(each) > 1]
    groups.sort(key=lambda group: (-group.spare, group.files[0].location, group.files[0].page))
    unindexed = db.execute(select(func.count()).select_from(members.except_(_FINGERPRINTED).subquery())).scalar_one()
    return Listing(groups, sum(group.spare for group in groups), unindexed)


def _files(db: Connection, within: Sequence[int], rows: list[int]) -> list[File]:
    """A file that two collections or roots reach is there once."""
    content = (contents.c.digest == files.c.digest) & (contents.c.page == appearances.c.page)
    query = (
        select(roots.c.collection, pictures.c.row, collections.c.name, roots.c.path, files.c.path, appearances.c.page)
        .add_columns(appearances.c.format, files.c.size, files.c.digest, pictures.c.width * pictures.c.height)
        .add_columns(contents.c.pages, files.c.stamp, files.c.metadata)
        .select_from(PLACES.join(pictures).join(collections).outerjoin(contents, content))
        .where(pictures.c.row.in_(bindparam("rows", expanding=True)))
    )
    places = (place for some in chunks(rows) for place in db.execute(query, {"rows": some}).all())
    # With the collections in the query, SQLite walks all their files for each chunk.
    found = [File(*fields) for collection, *fields in places if collection in within]
    found.sort(key=lambda file: file.collection, reverse=True)
    return list({(file.location, file.page): file for file in found}.values())


def _build_group(files: list[File], inner_fractions: dict[int, float], watermarked: Container[int]) -> Group:
    ranked = rank_files(files, inner_fractions, watermarked)
    return Group(ranked, sum(file.size for file in ranked[1:] if (file.page_count or 1) == 1))


def list_fingerprinted_rows(db: Connection, within: Sequence[int]) -> Sequence[int]:
    """Return the rows of the pictures in the collections `within` that can be compared."""
    return db.scalars(_select_members(within).intersect(_FINGERPRINTED)).all()


def _select_members(within: Sequence[int]) -> Select[int]:
    return select(appearances.c.picture).select_from(PLACES).where(roots.c.collection.in_(within))


def described(db: Connection, within: Sequence[int], groups: Sequence[Group], most: int | None) -> list[DuplicateGroup]:
    rows = {file.row for group in groups for file in group.files[:most]}
    known = describe_pictures(db, rows, within)
    typed_fields = read_typed_fields(db, rows, get_visibility(db, within))

    def copies(group: Group) -> list[Copy]:
        listed: list[Copy] = []
        seen: set[tuple[str, int]] = set()
        for file in (file for file in group.files[:most] if file.row in known):
            kind = "identical" if (file.digest, file.page) in seen else "similar" if seen else "best"
            place = {"collection": file.collection, "root": shown(file.root), "path": shown(file.path)}
            own = place | {"page": file.page, "format": file.format, "size": file.size, "kind": kind}
            fields = typed_fields.get(file.row, set()) | ({"keyword"} if "keywords" in file.metadata else set())
            annotated = [name for field, name in _ANNOTATION_KINDS.items() if field in fields]
            listed.append(Copy(**dict(known[file.row]) | own | {"paths": [place["path"]], "annotated": annotated}))
            seen.add((file.digest, file.page))
        return listed

    return [DuplicateGroup(count=len(group.files), copies=copies(group), spare=group.spare) for group in groups]
