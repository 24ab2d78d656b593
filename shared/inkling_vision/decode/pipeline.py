"""The steps that every format shares: limits, shrinking, colour, transparency, orientation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import BmpImagePlugin, GifImagePlugin, Image, Jpeg2KImagePlugin, PpmImagePlugin, WebPImagePlugin

from inkling_vision.decode import formats, heif, jpeg, pillow, png, raw, tiff
from inkling_vision.decode.colour import levels, to_srgb
from inkling_vision.decode.errors import Undecodable, is_read_failure
from inkling_vision.decode.formats import Format
from inkling_vision.decode.memory import BUDGET
from inkling_vision.decode.raster import CHANNELS, Raster, Size, fit, row_ranges
from inkling_vision.decode.shrink import shrink, shrink_memory

# Above the largest pictures that cameras make: 400 megapixels, by pixel shift.
MAX_PIXELS = 500_000_000

# TIFF is apart, as the only format with pages.
_READERS: dict[Format, Callable[[BinaryIO, int], Raster]] = {
    formats.JPEG: jpeg.describe,
    formats.PNG: png.describe,
    formats.AVIF: heif.describe_avif,
    formats.HEIC: heif.describe_heic,
    formats.RAW: raw.describe,
    formats.GIF: lambda stream, _: pillow.describe(GifImagePlugin.GifImageFile(stream), formats.GIF),
    formats.WEBP: lambda stream, _: pillow.describe(WebPImagePlugin.WebPImageFile(stream), formats.WEBP),
    formats.BMP: lambda stream, _: pillow.describe(BmpImagePlugin.BmpImageFile(stream), formats.BMP),
    formats.JPEG2000: lambda stream, _: pillow.describe(Jpeg2KImagePlugin.Jpeg2KImageFile(stream), formats.JPEG2000),
    formats.PNM: lambda stream, _: pillow.describe(PpmImagePlugin.PpmImageFile(stream), formats.PNM),
}
# For each EXIF orientation: whether to swap rows and columns, then OpenCV's code for the flip that follows.
_TURNS = {2: (False, 1), 3: (False, -1), 4: (False, 0), 5: (True, None), 6: (True, 1), 7: (True, -1), 8: (True, 0)}


@dataclass(frozen=True, eq=False)
class Decoded:
    pixels: NDArray[np.uint8]
    """Upright sRGB, C-contiguous: height x width x 3 on white, or x 4 with straight alpha if that was asked for."""
    width: int
    """Of the upright picture at its true size, like `height`."""
    height: int
    format: str
    media_type: str
    pages: int
    """More than 1 only for a multi-page TIFF."""


def decode(
    stream: BinaryIO,
    *,
    page: int = 0,
    side: int = 1024,
    enough: int | None = None,
    alpha: bool = False,
    max_pixels: int = MAX_PIXELS,
    extra_orientation: int = 1,
) -> Decoded:
    """Decodes the picture in a seekable stream, shrunk so that its long side is at most `side`.

    That of a JPEG may be as short as `enough`, if decoding it at a half, a quarter or an eighth gives that.
    `extra_orientation` is an EXIF orientation that is applied after the file's own.
    Safe in many threads at once; a call waits while others hold the memory that it needs. The stream stays open.
    Raises Undecodable for any bad bytes, and OSError only if the stream itself fails.
    """
    if side < 1:
        raise ValueError(f"side must be at least 1, not {side}")
    found = _identify(stream)
    least = enough if enough and found == formats.JPEG else side
    with _translate_errors(found):
        raster = _read_header(stream, found, least, page)
        _check(raster, page, max_pixels)
        if least <= max(raster.band_size) < side:
            side = max(raster.band_size)
        pixels = _turn(_render(raster, side, alpha), extra_orientation)
    width, height = _orient_size(_orient_size(raster.size, raster.orientation), extra_orientation)
    return Decoded(pixels, width, height, raster.format.name, raster.format.media_type, raster.pages)


def read_size(stream: BinaryIO) -> Size:
    """Return the upright width and height of the first page, from its header. Raises as `decode` does."""
    found = _identify(stream)
    with _translate_errors(found):
        raster = _read_header(stream, found, side=1, page=0)
    return _orient_size(raster.size, raster.orientation)


def _read_header(stream: BinaryIO, found: Format, side: int, page: int) -> Raster:
    return tiff.describe(stream, side, page) if found == formats.TIFF else _READERS[found](stream, side)


def _orient_size(size: Size, orientation: int) -> Size:
    return size[::-1] if orientation >= 5 else size


@contextmanager
def _translate_errors(found: Format) -> Iterator[None]:
    try:
        yield
    except Undecodable:
        raise
    except Image.DecompressionBombError as error:
        raise Undecodable(f"too many pixels for a {found.name} file of this kind") from error
    except MemoryError as error:
        raise Undecodable(f"not enough memory to decode this {found.name} file") from error
    except Exception as error:  # Five libraries parse these bytes, and each has its own ways to fail.
        if is_read_failure(error):
            raise
        raise Undecodable(f"damaged {found.name} file: {str(error).strip()[:200] or type(error).__name__}") from error


def _identify(stream: BinaryIO) -> Format:
    stream.seek(0)
    head = stream.read(formats.HEAD_BYTES)
    stream.seek(0)
    if not head:
        raise Undecodable("empty file")
    found = formats.identify(head)
    if found is None:
        raise Undecodable("not a picture, or not in a format that Inkling knows")
    if found not in _READERS and found != formats.TIFF:
        raise Undecodable(f"{found.name} is a format that Inkling does not read; export it as JPEG, PNG or TIFF")
    return found


def _check(raster: Raster, page: int, max_pixels: int) -> None:
    width, height = raster.size
    if not 0 <= page < raster.pages:
        raise Undecodable(f"no page {page + 1}: the file has {raster.pages}")
    if width < 1 or height < 1:
        raise Undecodable(f"damaged {raster.format.name} file: its size is {width} x {height}")
    if width * height > max_pixels:
        raise Undecodable(f"too many pixels: {width:,} x {height:,}, and the limit is {max_pixels:,}")


def _render(raster: Raster, side: int, alpha: bool) -> NDArray[np.uint8]:
    size = fit(raster.preview_size or raster.size, side)
    try:
        with BUDGET.borrow(_memory(raster, size)):
            return _turn(_finish(shrink(raster, size), raster, alpha), raster.orientation)
    except Exception:
        if raster.fallback is None:
            raise
    return _render(raster.fallback, side, alpha)


def _memory(raster: Raster, size: Size) -> int:
    """The peak of the three phases: decoding, shrinking, and finishing (shrunk, converted and turned copies)."""
    pixels = size[0] * size[1]
    shrunk = pixels * (CHANNELS[raster.space] + raster.has_alpha) * (4 if raster.is_float else 1)
    shrinking = shrink_memory(raster, size)
    return max(raster.memory + max(raster.scratch, shrinking), shrinking + shrunk, shrunk + 2 * 4 * pixels)


def _finish(small: NDArray[Any], raster: Raster, keep_alpha: bool) -> NDArray[np.uint8]:
    """Converts to sRGB, and keeps, adds or flattens the alpha channel."""
    height, width = small.shape[:2]
    channels = CHANNELS[raster.space]
    black, white = levels(small[..., :channels]) if raster.is_float else (0, 255)
    result = np.empty((height, width, 4 if keep_alpha else 3), np.uint8)
    for top, end in row_ranges((width, height)):
        colour = small[top:end, :, :channels]
        if raster.is_float:
            colour = np.clip((colour / (white - black) - black / (white - black)) * 255 + 0.5, 0, 255).astype(np.uint8)
        colour = to_srgb(colour, raster.space, raster.profile)
        opacity = small[top:end, :, channels:].astype(np.uint8)
        if keep_alpha:
            cv2.cvtColor(np.broadcast_to(colour, (*colour.shape[:2], 3)), cv2.COLOR_RGB2RGBA, dst=result[top:end])
            if raster.has_alpha:
                result[top:end, :, 3:] = opacity
        elif raster.has_alpha:
            result[top:end] = 255 - ((255 - colour).astype(np.uint16) * opacity + 127) // 255
        else:
            result[top:end] = colour
    return result


def _turn(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    swap, flip = _TURNS.get(orientation, (False, None))
    if swap:
        pixels = cv2.transpose(pixels)
    return pixels if flip is None else cv2.flip(pixels, flip, dst=pixels)
