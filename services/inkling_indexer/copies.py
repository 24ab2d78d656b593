"""The sizes at which one page of a file is decoded, each only if it is asked for."""

from functools import cached_property, partial
from typing import BinaryIO

from inkling import limits
from inkling_indexer.thumbnails import THUMBNAIL_SIDE
from inkling_runtime.modes.query import Pixels
from inkling_vision.decode import Decoded, decode
from inkling_vision.linework import is_line_drawing

WORKING_SIDE = 992
"""At least. Phones' JPEGs of 3,968 to 4,032 pixels then decode at a quarter, where 1,024 would need a half."""
_TWO_SIZES = range(2 * THUMBNAIL_SIDE, 8400)
"""The long sides of a JPEG for which the two copies differ. Beyond, both are decoded at an eighth."""
_QUICK_PIXELS, _QUICK_JPEG_PIXELS = 1_000_000, 64_000_000


class Copies:
    def __init__(self, stream: BinaryIO, page: int, extra_orientation: int = 1) -> None:
        self._decode = partial(decode, stream, page=page, extra_orientation=extra_orientation)
        self._made: dict[int, Decoded] = {}

    @property
    def glance(self) -> Decoded:
        """For the thumbnail and the leading descriptors, which need no more: a camera's JPEG at an eighth."""
        return self._of(THUMBNAIL_SIDE)

    @property
    def working(self) -> Decoded:
        return self._of(WORKING_SIDE)

    @cached_property
    def plain(self) -> Decoded:
        """With no short cut."""
        return self._decode()

    @cached_property
    def detailed(self) -> Pixels:
        working = self.working
        if max(working.width, working.height) > max(working.pixels.shape[:2]) and is_line_drawing(working.pixels):
            return self._decode(side=limits.PICTURE_SIDE).pixels
        return working.pixels

    @property
    def quick(self) -> bool:
        """Whether decoding takes no longer than the encoder, so that it pays to do it again in another pass."""
        glance = self.glance
        return glance.width * glance.height <= (_QUICK_JPEG_PIXELS if glance.format == "JPEG" else _QUICK_PIXELS)

    def _of(self, side: int) -> Decoded:
        for other, made in self._made.items():
            if other == side or made.format != "JPEG" or max(made.width, made.height) not in _TWO_SIZES:
                return made
        self._made[side] = self._decode(enough=side)
        return self._made[side]
