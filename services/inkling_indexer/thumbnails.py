"""The JPEGs that the indexer makes."""

import io

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

THUMBNAIL_SIDE = 480
THUMBNAIL_QUALITY = 60
"""About 20 KB for a photo."""
UNSHRUNK_QUALITY = 65
"""A small JPEG is coded again on its own blocks. At 60, one in seven that was saved again then looks like an edit."""
SLIGHT = 0.85
"""Above this scale, averaging over areas would blur."""
PREVIEW_QUALITIES = 88, 70, 50
PREVIEW_BYTES = 15 * 2**20
"""What one message on RabbitMQ holds."""


def thumbnail_of(pixels: NDArray[np.uint8]) -> bytes:
    scale = THUMBNAIL_SIDE / max(pixels.shape[:2])
    return _to_jpeg(_scaled(pixels, scale), THUMBNAIL_QUALITY) if scale < 1 else _to_jpeg(pixels, UNSHRUNK_QUALITY)


def preview_of(pixels: NDArray[np.uint8]) -> bytes:
    """A picture that is too large for a message gives up quality first, and then size."""
    for quality in PREVIEW_QUALITIES:
        if len(jpeg := _to_jpeg(pixels, quality)) <= PREVIEW_BYTES:
            return jpeg
    return preview_of(_scaled(pixels, 0.7))


def _scaled(pixels: NDArray[np.uint8], scale: float) -> NDArray[np.uint8]:
    height, width = pixels.shape[:2]
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC if scale > SLIGHT else cv2.INTER_AREA))


def _to_jpeg(pixels: NDArray[np.uint8], quality: int) -> bytes:
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=quality, optimize=True)
    return jpeg.getvalue()
