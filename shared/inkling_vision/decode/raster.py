"""What a reader hands to the pipeline: a description of a picture, and a way to get its rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from inkling_vision.decode.formats import Format

Size = tuple[int, int]
"""Width, height."""

Space = Literal["L", "RGB", "CMYK", "LAB"]
"""Pillow's names. Lab has 128 added to a and b, so that neighbours can be averaged."""

CHANNELS: dict[Space, int] = {"L": 1, "RGB": 3, "CMYK": 4, "LAB": 3}

# Rows travel in bands of about this many pixels, so that no step needs a second copy of a large picture.
_BAND_PIXELS = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Raster:
    """A picture whose header has been read and whose pixels have not. Sizes are as stored, before turning."""

    format: Format
    size: Size
    """The true size, which is reported."""
    band_size: Size
    """The size that the bands add up to: smaller, if the reader decodes at a reduced scale."""
    bands: Callable[[], Iterator[NDArray[Any]]]
    """Decodes, and yields rows x width x channels arrays from the top down, with straight alpha last."""
    space: Space
    memory: int
    """The most bytes that the reader holds while it decodes."""
    scratch: int = 0
    """Bytes beyond that which it needs only before the first band."""
    has_alpha: bool = False
    is_float: bool = False
    """Bands are float32 of unknown range rather than uint8, with alpha from 0 to 255."""
    preview_size: Size | None = None
    """The size of the embedded preview that stands in for the picture, if one does. Its shape may differ."""
    profile: bytes | None = None
    orientation: int = 1
    """As in EXIF; 1 if the decoder has already turned the picture."""
    pages: int = 1
    fallback: Raster | None = None
    """A lesser rendition, to use if this one cannot be decoded."""


def fit(size: Size, side: int) -> Size:
    """The size with its long side brought down to `side`."""
    scale = min(1.0, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def band_rows(width: int) -> int:
    return max(1, _BAND_PIXELS // width)


def row_ranges(size: Size) -> Iterator[tuple[int, int]]:
    """The first row and the end of each band."""
    width, height = size
    step = band_rows(width)
    return ((top, min(top + step, height)) for top in range(0, height, step))


def to_eight_bits(samples: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    """Scales unsigned samples of up to 16 bits, so that their full range becomes 0 to 255."""
    if bits == 8:
        return samples.astype(np.uint8, copy=False)
    scaled = samples * np.float32(255 / (2**bits - 1)) + np.float32(0.5)
    return np.minimum(scaled, 255, out=scaled).astype(np.uint8)  # alpha may exceed the `bits` of colour
