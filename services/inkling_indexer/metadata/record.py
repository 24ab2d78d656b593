"""The metadata fields that are stored, and the precedence among several sources of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from inkling.dates import DatePrecision
from inkling.keyword_syntax import get_keyword_key
from inkling_indexer.metadata.timestamps import Timestamp, select_timestamp

MAX_KEYWORDS = 2_000
READER_VERSION = 3
"""Increment it when reading or merging gives other results. The next scan then reads all metadata again."""


@dataclass(frozen=True)
class Metadata:
    """Strings are NFC, of bounded length, and free of control characters and surrogates."""

    title: str | None = None
    caption: str | None = None
    keywords: tuple[str, ...] = ()
    """In the form of `inkling.keyword_syntax.normalize_keyword`."""
    rating: int | None = None
    """1 to 5 stars, 0 for no stars, -1 for rejected."""
    taken: datetime | None = None
    """Naive local time. With `taken_precision`, the start of the year, month or day."""
    taken_precision: DatePrecision | None = None
    """None if the time of day is known."""
    utc_offset_minutes: int | None = None
    is_fallback_date: bool = False
    """Whether `taken` is the time of digitizing or saving, which any capture time overrides."""
    latitude: float | None = None
    longitude: float | None = None
    is_position_void: bool = False
    """Whether GPSStatus marks the position as void. `read_metadata` resolves this and the next flag."""
    is_position_unsigned: bool = False
    """Whether the source gives no hemisphere for the position."""
    camera: str | None = None
    orientation: int | None = None
    """The EXIF orientation, 1 to 8, that turns this file's stored pixels upright."""
    orientation_override: int | None = None
    """If a sidecar changes `orientation`: the orientation to apply after the embedded one."""
    sidecar_fields: tuple[str, ...] = ()
    """The fields in which a sidecar overrides the file's embedded value. "latitude" stands for the position."""

    @property
    def timestamp(self) -> Timestamp | None:
        return Timestamp(self.taken, self.taken_precision, self.utc_offset_minutes) if self.taken else None

    def with_timestamp(self, timestamp: Timestamp | None, *, is_fallback: bool = False) -> Metadata:
        if timestamp is None:
            return self
        return replace(
            self,
            taken=timestamp.start,
            taken_precision=timestamp.precision,
            utc_offset_minutes=timestamp.utc_offset_minutes,
            is_fallback_date=is_fallback,
        )


def first[T](values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value is not None), None)


def merge(sources: Sequence[Metadata]) -> Metadata:
    """Merge the metadata of the files of one picture: its copies, or a RAW and its JPEG.

    For each field, a sidecar's override wins over embedded values, and then the order of `sources` decides. A rating
    of 0 that overrides nothing is a camera's default, and loses to any other. Keywords come from all sources.
    The result has no orientation or `sidecar_fields`, which describe one file.
    """

    def sort_sources(field: str) -> list[Metadata]:
        return sorted(sources, key=lambda source: field not in source.sidecar_fields)

    rated = [source for source in sort_sources("rating") if source.rating or "rating" in source.sidecar_fields]
    located = next((source for source in sort_sources("latitude") if source.latitude is not None), Metadata())
    captured = select_timestamp(source.timestamp for source in sort_sources("taken") if not source.is_fallback_date)
    keywords: dict[str, str] = {}
    for source in sources:
        for keyword in source.keywords:
            keywords.setdefault(get_keyword_key(keyword), keyword)
    merged = Metadata(
        title=first(source.title for source in sort_sources("title")),
        caption=first(source.caption for source in sort_sources("caption")),
        keywords=tuple(keywords.values())[:MAX_KEYWORDS],
        rating=first(source.rating for source in (*rated, *sources)),
        latitude=located.latitude,
        longitude=located.longitude,
        camera=first(source.camera for source in sort_sources("camera")),
    )
    fallback = select_timestamp(source.timestamp for source in sort_sources("taken"))
    return merged.with_timestamp(captured or fallback, is_fallback=not captured)
