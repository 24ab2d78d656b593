"""Decides which source of metadata wins."""

import logging
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from inkling.orientation import get_relative_orientation
from inkling.text_decoding import decode_text
from inkling_indexer.metadata import exif, iptc, values, xmp
from inkling_indexer.metadata.containers import find_blocks
from inkling_indexer.metadata.directories import MAX_BLOCK
from inkling_indexer.metadata.record import Metadata, first, merge
from inkling_indexer.metadata.sidecar_scope import SidecarTarget
from inkling_indexer.metadata.sidecars import is_named_by_stem, is_named_for_raw_companion, split_extension

_log = logging.getLogger(__name__)

_POSITION_TOLERANCE_DEGREES = 1e-5
"""About a metre: the rounding error of a position that was copied from EXIF to XMP."""


def read_metadata(
    stream: BinaryIO, sidecars: Sequence[Path] = (), *, name: str = "", shared_sidecars: Collection[Path] = ()
) -> Metadata:
    """Read a seekable stream and its .xmp and .txt `sidecars`, given in rising priority. Decodes no pixels.

    `name` is the file's name, and `shared_sidecars` are those that match other pictures too. Malformed fields are
    omitted, as are sidecars without read permission. Any other OSError is raised, so that the caller can retry.
    """
    embedded_sources = _read_embedded(stream)
    latitude, longitude = _select_position(embedded_sources)
    embedded = replace(_overlay(embedded_sources), latitude=latitude, longitude=longitude)
    target = SidecarTarget(stream, split_extension(name)[1], embedded)
    from_sidecars = [
        target.select_raw_fields(_read_sidecar(path), is_shared=True)
        if is_named_for_raw_companion(path.name, name)
        else target.select_fields(
            _read_sidecar(path), is_named_by_stem=is_named_by_stem(path.name, name), is_shared=path in shared_sidecars
        )
        for path in reversed(sidecars)
    ]
    latitude, longitude = _select_position([*from_sidecars, *embedded_sources])
    combined = replace(_overlay([*from_sidecars, embedded]), latitude=latitude, longitude=longitude)
    override = get_relative_orientation(embedded.orientation or 1, combined.orientation or 1)
    return replace(
        combined,
        orientation=None if combined.orientation == 1 else combined.orientation,
        orientation_override=None if override == 1 else override,
        sidecar_fields=_list_overrides(combined, embedded),
    )


def _read_embedded(stream: BinaryIO) -> list[Metadata]:
    """Return the sources within the file, in falling priority."""
    blocks = find_blocks(stream)
    from_exif = [exif.parse(block) for block in blocks.exif]
    from_png = Metadata(
        title=values.title(decode_text(blocks.png_text.get(b"Title", b""))),
        caption=values.caption(decode_text(blocks.png_text.get(b"Description", b""))),
    )
    return [
        # EXIF is the most reliable source for what the camera recorded, and XMP for what people wrote.
        *(replace(fields, title=None, caption=None, keywords=(), rating=None) for fields in from_exif),
        *(xmp.parse(packet).metadata for packet in blocks.xmp if packet),
        *map(iptc.parse, blocks.iptc),
        *from_exif,
        from_png,
    ]


def _overlay(sources: Sequence[Metadata]) -> Metadata:
    """Merge the sources of one file, in falling priority. Here a rating of 0 is a value like any other."""
    return replace(
        merge(sources),
        rating=first(source.rating for source in sources),
        orientation=first(source.orientation for source in sources),
    )


def _select_position(sources: Sequence[Metadata]) -> tuple[float, float] | tuple[None, None]:
    """Return the first valid position. Programs copy a position to XMP without its GPSStatus or its hemispheres."""
    located = [source for source in sources if source.latitude is not None]
    for source in located:
        copies = [other for other in located if _is_same_position(source, other)]
        if not any(copy.is_position_void for copy in copies):
            return _get_position(next((copy for copy in copies if not copy.is_position_unsigned), source))
    return None, None


def _is_same_position(source: Metadata, other: Metadata) -> bool:
    positions = [_get_position(source), _get_position(other)]
    if source.is_position_unsigned or other.is_position_unsigned:
        positions = [(abs(latitude), abs(longitude)) for latitude, longitude in positions]
    return math.dist(*positions) <= _POSITION_TOLERANCE_DEGREES


def _list_overrides(combined: Metadata, embedded: Metadata) -> tuple[str, ...]:
    """Programs copy embedded values into each sidecar that they create, so only a different value is an edit."""
    is_overridden = {
        "title": combined.title != embedded.title,
        "caption": combined.caption != embedded.caption,
        "rating": (combined.rating or 0) != (embedded.rating or 0),
        "taken": (combined.taken, combined.taken_precision) != (embedded.taken, embedded.taken_precision),
        "latitude": not _is_same_position(combined, embedded),
        "camera": combined.camera != embedded.camera,
    }
    return tuple(field for field in is_overridden if is_overridden[field])


def _get_position(metadata: Metadata) -> tuple[float, float]:
    return metadata.latitude or 0.0, metadata.longitude or 0.0


def _read_sidecar(path: Path) -> xmp.Packet:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BLOCK)
    except PermissionError as error:  # a change of permissions updates the ctime, which causes another read
        _log.warning("Cannot read the sidecar %r: %s", str(path), error.strerror)
        return xmp.Packet(Metadata())
    if path.suffix.lower() == ".txt":
        return xmp.Packet(Metadata(caption=values.prose(decode_text(data))))
    return xmp.parse(data)
