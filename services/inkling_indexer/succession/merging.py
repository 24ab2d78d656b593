"""Merges annotations into those that a picture already has."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, select

from inkling.keyword_syntax import get_keyword_key
from inkling_runtime.catalog.queries import chunks
from inkling_runtime.catalog.schema import annotations, picture_metadata
from inkling_runtime.catalog.visibility import OCR_FIELD

type Record = dict[str, Any]
"""A row of `annotations` or `picture_metadata`, by column name."""

MIN_BOX_OVERLAP = 0.5
"""The intersection over union from which two boxes mean the same part."""


def read_annotations(db: Connection, picture: int) -> list[Record]:
    """Return the annotations that come neither from the picture's files nor from its pixels, the oldest first."""
    rows = db.execute(select(annotations).filter_by(picture=picture).order_by(annotations.c.id))
    return [
        row._asdict() for row in rows if row.source != "file" and (row.field != OCR_FIELD or row.source == "import")
    ]


def read_imported_metadata(db: Connection, picture: int) -> list[Record]:
    rows = db.execute(select(picture_metadata).filter_by(picture=picture).order_by(picture_metadata.c.id))
    return [row._asdict() for row in rows if row.source != "file"]


def compute_key(record: Record) -> str:
    """Return a hash of what an annotation states. It omits the box, which an edit changes, and retains no text."""
    statement = (*get_group(record), record["text"], record["weight"])
    return hashlib.sha256(ascii(statement).encode()).hexdigest()[:16]


def get_group(record: Record) -> tuple[str, str, int | None, int | None]:
    """Annotations of different groups are never merged, so that none becomes visible to more users."""
    return record["source"], record["field"], record["scope"], record["collection"]


def delete_annotations(db: Connection, records: Collection[Record]) -> None:
    for ids in chunks([record["id"] for record in records]):
        db.execute(annotations.delete().where(annotations.c.id.in_(ids)))


def merge_annotations(db: Connection, picture: int, incoming: Sequence[Record]) -> bool:
    """Add the `incoming` annotations that `picture` lacks, and return whether anything changed.

    Notes are concatenated. A name for a face that already has another is added as unconfirmed.
    """
    existing = defaultdict(list)
    for record in read_annotations(db, picture):
        existing[get_group(record)].append(record)
    inserts, changed = [], False
    for record in incoming:
        peers = existing[get_group(record)]
        if (record["source"], record["field"]) == ("user", "note") and peers:
            if (text := _join_notes(peers[0]["text"], record["text"])) != peers[0]["text"]:
                db.execute(annotations.update().filter_by(id=peers[0]["id"]).values(text=text))
                peers[0]["text"], changed = text, True
        elif not any(_is_duplicate(record, peer) for peer in peers):
            confirmed = record["confirmed"] and not any(_is_name_conflict(record, peer) for peer in peers)
            inserts.append(_copy_record(record, picture) | {"confirmed": confirmed})
    if inserts:
        db.execute(annotations.insert(), inserts)
    return changed or bool(inserts)


def merge_imported_metadata(db: Connection, picture: int, incoming: Sequence[Record]) -> bool:
    """Add the `incoming` rows of `picture_metadata` whose source `picture` lacks. Return whether there were any."""

    def get_source(record: Record) -> tuple[Any, ...]:
        return record["source"], record["scope"], record["collection"]

    sources = set(map(get_source, read_imported_metadata(db, picture)))
    if inserts := [_copy_record(record, picture) for record in incoming if get_source(record) not in sources]:
        db.execute(picture_metadata.insert(), inserts)
    return bool(inserts)


def _copy_record(record: Record, picture: int) -> Record:
    return {name: value for name, value in record.items() if name != "id"} | {"picture": picture}


def _join_notes(existing: str, incoming: str) -> str:
    """One of two notes is often an extension of the other, which is then not repeated."""
    for text, part in ((existing, incoming), (incoming, existing)):
        if re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text):
            return text
    return f"{existing}\n{incoming}"


def _is_duplicate(record: Record, peer: Record) -> bool:
    """Where one affirms and the other denies the same thing, the picture's own statement stays."""
    return get_keyword_key(record["text"]) == get_keyword_key(peer["text"]) and _is_same_box(record["box"], peer["box"])


def _is_name_conflict(record: Record, peer: Record) -> bool:
    are_names = record["source"] == "face" and min(record["weight"], peer["weight"]) > 0 and peer["confirmed"]
    return are_names and _is_same_box(record["box"], peer["box"])


def _is_same_box(first: Sequence[float] | None, second: Sequence[float] | None) -> bool:
    if first is None or second is None:
        return first is second
    width, height = (max(min(first[i + 2], second[i + 2]) - max(first[i], second[i]), 0) for i in (0, 1))
    total_area = sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in (first, second))
    return width * height >= MIN_BOX_OVERLAP * (total_area - width * height)
