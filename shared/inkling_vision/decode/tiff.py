"""TIFF: which directories are pages, and what their samples mean."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import TiffImagePlugin
from tifffile import (
    COMPRESSION,
    EXTRASAMPLE,
    PHOTOMETRIC,
    SAMPLEFORMAT,
    TIFF,
    TiffFile,
    TiffFileError,
    TiffPage,
    TiffPages,
)

from inkling_vision.decode import formats, pillow, raw, tiff_rows
from inkling_vision.decode.bit_depth import REDUCED_DEPTHS, STORED_BITS, resolve_bit_depth
from inkling_vision.decode.colour import LAB_SIGN_BITS
from inkling_vision.decode.errors import Undecodable
from inkling_vision.decode.raster import CHANNELS, Raster, Space, to_eight_bits
from inkling_vision.decode.shrink import unpremultiply

_SPACES: dict[int, Space] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "RGB",
    PHOTOMETRIC.YCBCR: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.CIELAB: "LAB",
    PHOTOMETRIC.ICCLAB: "LAB",
}
# The private compression codes of Sony, Nikon and Epson, Samsung (two), Nikon, Kodak and Pentax.
_RAW_COMPRESSIONS = {32767, 32769, 32770, 32772, 34713, 65000, 65535}
# libtiff copes with the many dialects of these that scanners and fax machines write.
_LEFT_TO_LIBTIFF = {COMPRESSION.OJPEG, COMPRESSION.CCITTRLE, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4}
# GDAL and others mark missing measurements with the largest floats.
_LARGEST_MEASUREMENT = 1e30
# OME-XML, and Micro-Manager's JSON.
_DESCRIBED_DEPTH = re.compile(r'\bSignificantBits="(\d\d?)"|"BitDepth": ?"?(\d\d?)\b')
_IMAGEJ_MAXIMUM = re.compile(r"\AImageJ=.*^max=(\d{1,5})(?:\.0)?$", re.DOTALL | re.MULTILINE)


def describe(stream: BinaryIO, side: int, number: int) -> Raster:
    directories = _directories(stream)
    if not directories:
        raise Undecodable("damaged TIFF file: it holds no picture")
    if _is_raw(directories):
        return raw.describe(stream, side)
    pages = _real_pages(directories)
    page = pages[number if 0 <= number < len(pages) else 0]  # The caller refuses a page that is not there.
    raster = _streamed(page) if _can_stream(page) else _through_libtiff(stream, page)
    return replace(raster, pages=len(pages))


def _directories(stream: BinaryIO) -> list[TiffPage]:
    """Those that come before the first broken one."""
    # Given a stream, tifffile owns nothing that would need closing. The name keeps it from acting on the real one.
    file = TiffFile(stream, name="picture.tif")
    directories = []
    with suppress(TiffFileError):
        for page in file.pages:
            directories.append(page.aspage())
    return directories


def _children(page: TiffPage) -> list[TiffPage]:
    try:
        return [child for child in TiffPages(page) if isinstance(child, TiffPage)] if page.subifds else []
    except ValueError:
        return []  # Editors copy the tag and leave behind what it points to.


def _is_raw(directories: list[TiffPage]) -> bool:
    return any(
        page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW) or page.compression in _RAW_COMPRESSIONS
        for page in [*directories, *_children(directories[0])]
    )


def _real_pages(directories: list[TiffPage]) -> list[TiffPage]:
    """Leaves out masks, thumbnails and the lower levels of pyramids, which not every writer marks as reduced."""
    pages: list[TiffPage] = []
    previous = None
    for page in directories:
        if page.is_mask or not page.imagewidth:
            continue
        if not page.is_reduced and not (previous is not None and _is_next_level(previous, page)):
            pages.append(page)
        previous = page
    # TIFF/EP puts a thumbnail first, and the picture in a directory below it.
    return pages or [max([*directories, *_children(directories[0])], key=lambda page: page.imagewidth)]


def _is_next_level(upper: TiffPage, lower: TiffPage) -> bool:
    return (upper.is_tiled and lower.imagewidth < upper.imagewidth) and any(
        abs(upper.imagewidth / step - lower.imagewidth) <= 1 and abs(upper.imagelength / step - lower.imagelength) <= 1
        for step in (2, 4)
    )


def _can_stream(page: TiffPage) -> bool:
    return (
        page.photometric in _SPACES
        and page.compression in TIFF.DECOMPRESSORS
        and page.compression not in _LEFT_TO_LIBTIFF
        and (page.photometric != PHOTOMETRIC.YCBCR or (page.compression == COMPRESSION.JPEG and page.shaped[0] == 1))
        and isinstance(page.bitspersample, int)
    )


def _through_libtiff(stream: BinaryIO, page: TiffPage) -> Raster:
    stream.seek(0)
    try:
        image = TiffImagePlugin.TiffImageFile(stream)
        image.seek(page.index)
    except (SyntaxError, KeyError) as error:
        kind = ", ".join(str(getattr(code, "name", code)) for code in (page.photometric, page.compression))
        raise Undecodable(f"a kind of TIFF that Inkling does not read ({kind})") from error
    raster = pillow.describe(image, formats.TIFF)
    # Pillow turns a TIFF itself as it loads it, into a second copy; before that, libtiff holds a strip.
    return replace(raster, orientation=1, scratch=raster.memory + sum(page.databytecounts))


def _streamed(page: TiffPage) -> Raster:
    space = _SPACES[page.photometric]
    colours = 1 if page.photometric == PHOTOMETRIC.PALETTE else CHANNELS[space]
    if page.samplesperpixel < colours:
        raise Undecodable(f"damaged TIFF file: {page.samplesperpixel} samples a pixel are too few for {space}")
    # An extra sample of unspecified meaning is a saved selection or a spot colour, not transparency.
    extra = page.extrasamples[0] if page.extrasamples and page.samplesperpixel > colours else EXTRASAMPLE.UNSPECIFIED
    has_alpha = extra != EXTRASAMPLE.UNSPECIFIED
    is_float = space != "LAB" and (page.sampleformat != SAMPLEFORMAT.UINT or page.bitspersample > 16)
    orientation = page.tags.valueof("Orientation")
    profile = page.tags.valueof("InterColorProfile")

    def bands() -> Iterator[NDArray[Any]]:
        bits = page.bitspersample
        if not is_float and space != "LAB" and (declared_bits := _read_declared_depth(page)):
            bits = resolve_bit_depth((rows[..., :colours] for rows in tiff_rows.read(page)), declared_bits)
        for rows in tiff_rows.read(page):
            samples = rows[..., : colours + has_alpha]
            band: NDArray[Any] = _as_floats(samples, has_alpha) if is_float else _as_bytes(samples, page, bits)
            if page.photometric == PHOTOMETRIC.MINISWHITE:
                band = np.dstack([(1 if is_float else 255) - band[..., :1], band[..., 1:]])
            yield unpremultiply(band) if extra == EXTRASAMPLE.ASSOCALPHA else band

    size = (int(page.imagewidth), int(page.imagelength))
    return Raster(
        format=formats.TIFF,
        size=size,
        band_size=size,
        bands=bands,
        space=space,
        has_alpha=has_alpha,
        is_float=is_float,
        memory=tiff_rows.memory(page),
        profile=profile if isinstance(profile, bytes) else None,
        orientation=int(orientation) if orientation in range(1, 9) else 1,
    )


def _read_declared_depth(page: TiffPage) -> int | None:
    """Return the reduced bit depth that a 16-bit page declares, if any."""
    if page.bitspersample != STORED_BITS or page.photometric == PHOTOMETRIC.PALETTE:
        return None
    description = page.parent.pages.first.description  # it describes all pages
    if match := _DESCRIBED_DEPTH.search(description):
        maxima = [2 ** int(match[1] or match[2]) - 1]
    else:
        maxima = [int(text) for text in _IMAGEJ_MAXIMUM.findall(description)]
    for tag in ("MaxSampleValue", "SMaxSampleValue"):
        maxima += np.ravel(page.tags.valueof(tag, ())).tolist()
    # Some writers store the picture's own maximum, so only the maximum of a bit depth is a declaration.
    return next((bits for bits in REDUCED_DEPTHS if 2**bits - 1 in maxima), None)


def _as_bytes(samples: NDArray[Any], page: TiffPage, bits: int) -> NDArray[np.uint8]:
    if page.photometric == PHOTOMETRIC.PALETTE:
        palette = np.asarray(page.colormap).T
        # The standard asks for 16-bit entries, and old writers stored 8.
        colours = (palette >> (8 if palette.max() > 255 else 0)).astype(np.uint8)[samples[..., 0].astype(np.uint16)]
        return np.dstack([colours, to_eight_bits(samples[..., 1:], bits)])
    if page.photometric == PHOTOMETRIC.CIELAB:
        band = (samples >> (bits - 8)).astype(np.uint8)
        band[..., :3] ^= LAB_SIGN_BITS
        return band
    return to_eight_bits(samples, bits)


def _as_floats(samples: NDArray[Any], has_alpha: bool) -> NDArray[np.float32]:
    band = np.where(np.abs(samples) < np.float64(_LARGEST_MEASUREMENT), samples, 0).astype(np.float32)
    if has_alpha:
        opaque = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
        band[..., -1] = np.clip(band[..., -1] / opaque, 0, 1) * 255
    return band
