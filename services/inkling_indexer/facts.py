"""What a picture's files say about it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from pydantic import TypeAdapter
from sqlalchemy import Connection, func, select

from inkling.dates import DateRange
from inkling.search import Box
from inkling_indexer.metadata import READER_VERSION, Metadata
from inkling_indexer.metadata.record import merge
from inkling_runtime.catalog.merged_metadata import build_date_values
from inkling_runtime.catalog.queries import PLACES
from inkling_runtime.catalog.schema import annotations, appearances, files, picture_metadata, pictures, roots
from inkling_runtime.catalog.visibility import OCR_FIELD

_STORED = TypeAdapter(Metadata)


def to_stored(metadata: Metadata) -> str | None:
    """The version makes the text differ after an upgrade, so that the picture's metadata is merged again."""
    fields = _STORED.dump_python(metadata, mode="json", exclude_defaults=True)
    return json.dumps(fields | {"v": READER_VERSION}, ensure_ascii=False, separators=(",", ":")) if fields else None


def refresh(db: Connection, picture: int) -> None:
    """Merge the metadata of the picture's files in each collection, in an order independent of their arrival."""
    # A picture's id is the start of its first digest, so a file with another digest has been saved since.
    is_untouched = func.substr(files.c.digest, 1, func.length(pictures.c.id)) == pictures.c.id
    stored = db.execute(
        select(roots.c.collection, files.c.metadata)
        .select_from(PLACES.join(pictures))
        .where(appearances.c.picture == picture, files.c.metadata.is_not(None))
        .order_by(appearances.c.format == "RAW", is_untouched, files.c.path, roots.c.path)
    )
    sources_by_collection = defaultdict(list)
    for collection, text in stored:
        sources_by_collection[collection].append(_STORED.validate_json(text))
    for table in (annotations, picture_metadata):
        db.execute(table.delete().where(table.c.picture == picture, table.c.source == "file"))
    for collection in sorted(sources_by_collection):
        _insert_merged_metadata(db, picture, collection, sources_by_collection[collection])


def _insert_merged_metadata(db: Connection, picture: int, collection: int, sources: Sequence[Metadata]) -> None:
    merged, key = merge(sources), {"picture": picture, "source": "file", "collection": collection}
    values = {"rating": merged.rating, "latitude": merged.latitude, "longitude": merged.longitude}
    db.execute(picture_metadata.insert(), key | values | _build_capture_date_values(merged))
    texts: dict[str, Sequence[str | None]] = {
        "title": list(dict.fromkeys([merged.title, *(source.title for source in sources)]))[::-1],  # the last is shown
        "caption": list(dict.fromkeys([merged.caption, *(source.caption for source in sources)])),
        "keyword": merged.keywords,
        "camera": [merged.camera],
    }
    if records := [key | {"field": field, "text": text} for field in texts for text in texts[field] if text]:
        db.execute(annotations.insert(), records)


def _build_capture_date_values(metadata: Metadata) -> dict[str, datetime | None]:
    if metadata.taken and metadata.taken_precision:
        return build_date_values(DateRange.from_precision(metadata.taken, metadata.taken_precision))
    return dict.fromkeys(("earliest", "latest", "sort_date"), metadata.taken)


def replace_words(db: Connection, picture: int, source: str, words: Sequence[tuple[str, Box]]) -> bool:
    """Keep the text that a descriptor has read in a picture. Gives whether anything changed."""
    removed = db.execute(annotations.delete().filter_by(picture=picture, source=source)).rowcount
    if rows := [
        {"picture": picture, "source": source, "field": OCR_FIELD, "text": text, "box": box} for text, box in words
    ]:
        db.execute(annotations.insert(), rows)
    return bool(removed or rows)
