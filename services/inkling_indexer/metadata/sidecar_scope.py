"""Decides how much of an XMP sidecar applies to a file. `photo.xmp` may have been written for another `photo.*`."""

from dataclasses import dataclass, replace
from typing import BinaryIO

from inkling.orientation import swaps_axes
from inkling_indexer.metadata.record import Metadata
from inkling_indexer.metadata.xmp import Packet
from inkling_vision.decode import RAW_EXTENSIONS, Undecodable, read_size

_EXTENSION_SYNONYMS = {".jpeg": ".jpg", ".jpe": ".jpg", ".tiff": ".tif", ".heif": ".heic", ".hif": ".heic"}


@dataclass(frozen=True)
class SidecarTarget:
    """The picture file whose sidecars are being read."""

    stream: BinaryIO
    extension: str
    embedded: Metadata

    def select_fields(self, packet: Packet, *, is_named_by_stem: bool, is_shared: bool) -> Metadata:
        """Return the fields of `packet` that describe this file. `is_shared`: other pictures have the same stem."""
        declared = packet.target_extension or packet.source_extension
        is_for_this_file = _normalize_extension(declared or "") == _normalize_extension(self.extension)
        if is_named_by_stem and declared and not is_for_this_file and (packet.target_extension or is_shared):
            return self.select_raw_fields(packet, is_shared=is_shared) if declared in RAW_EXTENSIONS else Metadata()
        has_other_owner = is_named_by_stem and (is_shared or bool(declared)) and not is_for_this_file
        return self._filter_orientation(
            packet, may_describe_raw=has_other_owner and self.extension not in RAW_EXTENSIONS
        )

    def select_raw_fields(self, packet: Packet, *, is_shared: bool) -> Metadata:
        """Return the fields of a RAW file's sidecar that describe this file: all, if the capture times are equal.

        If a time is unknown, only the orientation of a RAW beside this file applies. Its other fields are merged
        later, if the two turn out to be one picture.
        """
        fields = self._filter_orientation(packet, may_describe_raw=True)
        if fields.taken and self.embedded.taken:
            return fields if fields.taken == self.embedded.taken else Metadata()
        return Metadata(orientation=fields.orientation if is_shared else None)

    def _filter_orientation(self, packet: Packet, *, may_describe_raw: bool) -> Metadata:
        fields = packet.metadata
        is_rotation = fields.orientation not in (None, self.embedded.orientation or 1)
        if is_rotation and self._is_rotated_already(packet, may_describe_raw=may_describe_raw):
            return replace(fields, orientation=None)
        return fields

    def _is_rotated_already(self, packet: Packet, *, may_describe_raw: bool) -> bool:
        """Whether the sidecar's orientation refers to other stored pixels: those before an export or a rotation."""
        try:
            width, height = read_size(self.stream)
        except Undecodable:
            return True
        embedded_orientation = self.embedded.orientation or 1
        if swaps_axes(embedded_orientation):
            width, height = height, width
        if packet.target_size and self.extension not in RAW_EXTENSIONS:
            target_width, target_height = packet.target_size
            if (target_width - target_height) * (width - height) < 0:
                return True
        # An export is stored upright. A camera stores the sensor's landscape frame.
        is_sensor_frame = embedded_orientation != 1 or (width > height and swaps_axes(packet.metadata.orientation or 1))
        return may_describe_raw and not is_sensor_frame


def _normalize_extension(extension: str) -> str:
    return _EXTENSION_SYNONYMS.get(extension, extension)
