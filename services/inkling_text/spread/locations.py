"""Between pictures and their files: for naming pictures by path, and for exporting their keywords."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from inkling.errors import NotFound
from inkling.keywords import ExportKeywords, FindPictures, Found, Keyword, TaggedFile, TaggedFiles
from inkling_runtime import rights
from inkling_runtime.catalog.annotation_fields import build_keyword_filter
from inkling_runtime.catalog.queries import ASSERTED, PLACES, find_collections, shown
from inkling_runtime.catalog.schema import annotations, appearances, files, pictures, roots
from inkling_runtime.catalog.visibility import get_visibility, read_scope_names
from inkling_text.spread import tags


def pictures_at(db: Connection, request: FindPictures) -> Found:
    folders = [root for root in _roots(db, request.collection) if root.kind == "folder"]
    found: dict[str, None] = {}
    for path in request.paths:
        ids = [name for root in folders for name in _at(db, root, path.rstrip(b"/") + b"/")]
        if not ids:
            raise NotFound(f"{shown(path)} holds no picture of the collection {', '.join(request.collection)!r}")
        found |= dict.fromkeys(ids)
    return Found(pictures=list(found))


def _at(db: Connection, root: Row[Any], path: bytes) -> Sequence[str]:
    """`path` ends in a slash, whether it is a file or a folder."""
    query = select(pictures.c.id).select_from(appearances.join(files).join(pictures)).where(files.c.root == root.id)
    if not (top := root.path.rstrip(b"/") + b"/").startswith(path):
        if not path.startswith(top):
            return []
        within = path[len(top) : -1]
        below = (files.c.path > within + b"/") & (files.c.path < within + b"0")  # "0" is the byte after "/"
        query = query.where((files.c.path == within) | below)
    return db.scalars(query.order_by(files.c.path, appearances.c.page)).all()


def tagged_files(db: Connection, request: ExportKeywords) -> TaggedFiles:
    within = {root.id: root for root in _roots(db, request.collection)}
    visibility = get_visibility(db, (root.collection for root in within.values()))
    keyword_filter, scope_names = build_keyword_filter(db, visibility), read_scope_names(db, visibility)
    # The concatenation keeps SQLite from choosing the index on `source` over the one on `picture`.
    users = (annotations.c.source + "").in_(["user", "face"]), visibility.build_filter(), ASSERTED
    tagged = select(annotations.c.id).where(annotations.c.picture == appearances.c.picture, *users).exists()
    listing = select(files.c.id).select_from(PLACES).where(roots.c.id.in_(within), tagged, files.c.id > request.after)
    page = db.scalars(listing.distinct().order_by(files.c.id).limit(request.limit + 1)).all()
    wanted = appearances.c.file.in_(page[: request.limit])
    is_exported = annotations.c.picture.in_(select(appearances.c.picture).where(wanted))
    present, typed = tags.read(db, keyword_filter, is_exported), defaultdict(list)
    for record in db.execute(select(annotations).where(is_exported, *users).order_by(annotations.c.id)):
        typed[record.picture, record.field].append(record)
    pages = defaultdict(list)
    described = select(*files.c["id", "root", "path", "metadata"], *pictures.c["row", "width", "height"])
    for each in db.execute(
        described.select_from(PLACES.join(pictures)).where(wanted).order_by(files.c.id, appearances.c.page)
    ):
        pages[each.id].append(each)
    prefixes, listed = _prefixes(list(within.values())), []
    for first, *later in pages.values():
        # A sidecar has no way of saying which page a box is on.
        unplaced = (tag._replace(box=None) for each in later for tag in present.get(each.row, ()))
        notes = dict.fromkeys(record.text for each in (first, *later) for record in typed[each.row, "note"])
        people = [
            Keyword(
                text=record.text,
                source=record.source,
                weight=record.weight,
                box=record.box if each is first else None,
                scope=scope_names[record.scope],
            )
            for each in (first, *later)
            for record in typed[each.row, "person"]
        ]
        listed.append(
            TaggedFile(
                root=shown(within[first.root].path),
                path=shown(first.path),
                name=prefixes[first.root] + shown(first.path).rpartition("://")[2],
                keywords=tags.listed([*present.get(first.row, ()), *unplaced], scope_names),
                note="\n\n".join(notes),
                people=people,
                width=first.width,
                height=first.height,
                orientation=json.loads(first.metadata or "{}").get("orientation") or 1,
            )
        )
    folders = db.scalars(select(roots.c.path).where(roots.c.kind == "folder", rights.usable_roots()).distinct())
    following = page[request.limit - 1] if len(page) > request.limit else None
    return TaggedFiles(files=listed, folders=sorted(map(shown, folders)), next=following)


def _roots(db: Connection, names: Sequence[str]) -> Sequence[Row[Any]]:
    within = [collection.id for collection in find_collections(db, names)]
    return db.execute(select(roots).where(roots.c.collection.in_(within)).order_by(roots.c.id)).all()


def _prefixes(within: list[Row[Any]]) -> dict[int, str]:
    """What keeps the roots apart in an export: nothing for a lone one, else its name, numbered where two share it."""
    seen: Counter[str] = Counter()
    prefixes = {}
    for root in within:
        name = shown(root.path).rstrip("/").rpartition("/")[2] if root.kind == "folder" else "web"
        seen[name.casefold()] += 1
        number = seen[name.casefold()]
        prefixes[root.id] = "" if len(within) == 1 else f"{name}/" if number == 1 else f"{name} ({number})/"
    return prefixes
