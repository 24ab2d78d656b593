"""Orders the files of one group of duplicates, the best first."""

import json
import math
import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from inkling.library import location
from inkling_runtime.catalog.queries import shown

LOSSLESS_FORMATS = {"RAW", "TIFF", "PNG", "BMP", "PNM"}
TIE_RATIO = 0.96
"""A resolution or file size of at least this fraction of the group's highest ties with it. Borders are not measured
more exactly, and edited metadata changes a file's size."""
_COPY_MARKER = re.compile(
    r"back[ _-]?up|sicherung|sauvegarde|respaldo|time ?machine|recycle|备份|副本|バックアップ|コピー"
    r"|(?<![^\W\d_])(?:bak|bkp|copy|copies|copie|copia|kopie|kopia|копия|duplicates?|snapshots?|trash(?:es)?)(?![^\W\d_])"
    r"|\(\d{1,2}\)(?=\.\w+$)",
    re.IGNORECASE,
)
"""What backup programs, file managers and browsers put in the path of a copy."""
_FILE_TIMES = re.compile(r"\d+:(-?\d+):(-?\d+)/")
"""The start of `files.stamp` for a local file: size, mtime and ctime, the times in nanoseconds."""


@dataclass(frozen=True)
class File:
    row: int
    collection: str
    root: bytes
    path: bytes
    page: int
    format: str
    size: int
    digest: str
    pixel_count: int
    page_count: int | None
    stamp: str
    metadata_json: str | None

    @cached_property
    def location(self) -> str:
        return location(shown(self.root), shown(self.path))

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """The fields that this file and its sidecars set, independent of the picture's other files."""
        return json.loads(self.metadata_json or "{}")

    @cached_property
    def timestamps(self) -> tuple[float, float]:
        """(mtime, ctime). Both are infinite for a file on the web, which therefore counts as the newest."""
        match = _FILE_TIMES.match(self.stamp)
        return (int(match[1]), int(match[2])) if match else (math.inf, math.inf)

    @property
    def has_capture_date(self) -> bool:
        return "taken" in self.metadata and not self.metadata.get("is_fallback_date")

    @property
    def has_camera_data(self) -> bool:
        return self.format == "RAW" or (self.has_capture_date and "camera" in self.metadata)

    @property
    def size_per_page(self) -> float:
        return self.size / (self.page_count or 1)


def rank_files(files: Sequence[File], inner_fractions: Mapping[int, float], watermarked: Container[int]) -> list[File]:
    """Return `files` with the best first. `inner_fractions` is the area inside the border, by picture row."""
    inner_fraction = {file.row: inner_fractions.get(file.row, 1) for file in files}
    resolution = {file.row: file.pixel_count * inner_fraction[file.row] for file in files}
    camera_mtime = min((file.timestamps[0] for file in files if file.has_camera_data), default=None)

    def is_derived(file: File) -> bool:
        """A later file without the camera's data was made from the camera's, even if it is larger or lossless."""
        return camera_mtime is not None and not file.has_capture_date and file.timestamps[0] > camera_mtime

    max_resolution = max(resolution[file.row] for file in files if not is_derived(file))
    max_inner_fraction = max(inner_fraction.values())

    def get_quality(file: File) -> tuple[float, ...]:
        return (
            not is_derived(file),
            min(resolution[file.row], TIE_RATIO * max_resolution),
            file.row not in watermarked,
            inner_fraction[file.row] >= TIE_RATIO * max_inner_fraction,
            file.format in LOSSLESS_FORMATS,
            file.has_capture_date,
        )

    max_size_by_quality: dict[tuple[float, ...], float] = {}
    for file in files:
        quality = get_quality(file)
        max_size_by_quality[quality] = max(max_size_by_quality.get(quality, 0), file.size_per_page)

    def get_sort_key(file: File) -> tuple[float, ...]:
        quality = get_quality(file)
        return (
            *quality,
            min(file.size_per_page, TIE_RATIO * max_size_by_quality[quality]),
            -len(_COPY_MARKER.findall(file.location)),
            sum(name in file.metadata for name in ("title", "caption", "keywords", "rating", "latitude")),
            *(-timestamp for timestamp in file.timestamps),  # a copy may keep the mtime, but gets a later ctime
            -len(file.path.rpartition(b"/")[2]),  # a copy in the same directory gets a suffix
        )

    return sorted(sorted(files, key=lambda file: (file.location, file.page)), key=get_sort_key, reverse=True)
