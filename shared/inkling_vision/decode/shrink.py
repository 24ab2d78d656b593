"""Shrinks a picture band by band, by averaging over areas."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_vision.decode.raster import CHANNELS, Raster, Size, band_rows, row_ranges

# Band-sized temporaries alive at once, at four bytes a sample: the reader's, scaling, alpha weighting.
_BAND_COPIES = 4
# Up to this ratio, interpolating gives nearly the weights of area averaging, in a third of the time.
_SLIGHT = 1.1


def shrink(raster: Raster, size: Size) -> NDArray[Any]:
    """The raster at `size`, as height x width x channels.

    Area averaging is separable, so each band is narrowed as it arrives and the height is reduced at the end.
    Colours are weighted by alpha, or those hidden under transparent pixels would bleed into the edges.
    """
    weighted = raster.has_alpha and size != raster.band_size
    narrow = np.zeros((raster.band_size[1], size[0], _channels(raster)), np.float32 if raster.is_float else np.uint8)
    top = 0
    for band in raster.bands():
        narrow[top : top + len(band)] = _resize(_premultiply(band) if weighted else band, (size[0], len(band)))
        top += len(band)
    small = _resize(narrow, size)
    if weighted:
        for top, end in row_ranges(size):
            small[top:end] = unpremultiply(small[top:end])
    return small


def shrink_memory(raster: Raster, size: Size) -> int:
    """The most bytes that `shrink` holds, beside the reader's and the result."""
    width, height = raster.band_size
    band = min(band_rows(width), height) * width
    return _channels(raster) * (height * size[0] * (4 if raster.is_float else 1) + band * 4 * _BAND_COPIES)


def unpremultiply(pixels: NDArray[Any]) -> NDArray[Any]:
    alpha = np.repeat(np.maximum(pixels[..., -1:], 1), pixels.shape[2], axis=2)
    alpha[..., -1] = 255
    return _per_sample(cv2.divide, pixels, alpha, 255)


def _premultiply(pixels: NDArray[Any]) -> NDArray[Any]:
    if pixels.shape[2] == 4 and pixels.dtype == np.uint8:
        return cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA)
    alpha = np.repeat(pixels[..., -1:], pixels.shape[2], axis=2)
    alpha[..., -1] = 255
    return _per_sample(cv2.multiply, pixels, alpha, 1 / 255)


def _per_sample(operation: Any, left: NDArray[Any], right: NDArray[Any], scale: float) -> NDArray[Any]:
    rows = len(left)
    return operation(left.reshape(rows, -1), right.reshape(rows, -1), scale=scale).reshape(left.shape)


def _channels(raster: Raster) -> int:
    return CHANNELS[raster.space] + raster.has_alpha


def _resize(pixels: NDArray[Any], size: Size) -> NDArray[Any]:
    if pixels.shape[1::-1] == size:
        return pixels
    if pixels.shape[2] > 4:  # CMYK with alpha; OpenCV averages four channels at most.
        return np.dstack([_resize(pixels[..., :4], size), _resize(pixels[..., 4:], size)])
    slight = pixels.shape[1] <= _SLIGHT * size[0] and len(pixels) <= _SLIGHT * size[1]
    return np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR if slight else cv2.INTER_AREA))
