"""Brings pixels of any colour space to 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from inkling_vision.decode.raster import CHANNELS, Space

# A library holds few distinct profiles, and building a transform costs more than applying it to a small picture.
_CACHED_TRANSFORMS = 32
# Pillow exchanges Lab with a and b as signed bytes; flipping the top bit adds or removes the offset of 128.
LAB_SIGN_BITS = np.array([0, 128, 128], np.uint8)


def to_srgb(pixels: NDArray[np.uint8], space: Space, profile: bytes | None) -> NDArray[np.uint8]:
    """Converts height x width x channels, without alpha, to height x width x 3."""
    transform = _transform(space, profile if space != "LAB" else None)
    if transform is None and space == "RGB":
        return pixels
    if space == "LAB":
        pixels = pixels ^ LAB_SIGN_BITS
    image = Image.frombytes(space, pixels.shape[1::-1], pixels.tobytes())
    return np.asarray(image.convert("RGB") if transform is None else transform.apply(image))


def levels(samples: NDArray[np.float32]) -> tuple[float, float]:
    """The values to show as black and white, for samples whose type does not say (floats, signed, 32-bit).

    Photographs run from 0 to 1, with highlights above and a little undershoot below, or from 0 to 255.
    Anything else is a measurement, such as height or temperature, and is stretched over its own range.
    """
    low, high = float(samples.min()), float(samples.max())
    if low > -0.5 and 2 * np.count_nonzero(samples <= 1) >= samples.size and high < 16:
        return 0, 1
    if low >= 0 and high <= 255:
        return 0, 255
    return (low, high) if high > low else (low - 1, low + 1)


@lru_cache(maxsize=_CACHED_TRANSFORMS)
def _transform(space: Space, profile: bytes | None) -> ImageCms.ImageCmsTransform | None:
    """None means that the plain conversion is right, or is the best there is."""
    if space == "LAB":
        return _build(ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")), space)
    if not profile:
        return None
    try:
        transform = _build(ImageCms.ImageCmsProfile(io.BytesIO(profile)), space)
    except OSError, ImageCms.PyCMSError:
        return None  # Broken, or meant for another colour space. Viewers ignore such a profile too.
    return None if space == "RGB" and _changes_nothing(transform) else transform


def _build(source: ImageCms.ImageCmsProfile, space: Space) -> ImageCms.ImageCmsTransform:
    # Little CMS's one-pixel cache is the only state in a transform; without it, threads can share one.
    flags = ImageCms.Flags.NOCACHE
    return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), space, "RGB", flags=flags)


def _changes_nothing(transform: ImageCms.ImageCmsTransform) -> bool:
    """Most embedded profiles are one of the many copies of sRGB, whatever they call themselves."""
    steps = np.arange(0, 256, 15, dtype=np.uint8)
    grid = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(1, -1, CHANNELS["RGB"])
    converted = np.asarray(transform.apply(Image.fromarray(grid)))
    return bool(np.abs(converted.astype(int) - grid).max() <= 1)
