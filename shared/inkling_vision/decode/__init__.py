"""Turns the bytes of a picture into upright sRGB pixels. docs/formats.md lists the formats and limits."""

from inkling_vision.decode.errors import Undecodable
from inkling_vision.decode.formats import EXTENSIONS, HEAD_BYTES, RAW_EXTENSIONS, looks_like_picture
from inkling_vision.decode.memory import MEMORY_CAP
from inkling_vision.decode.pipeline import MAX_PIXELS, Decoded, decode, read_size

__all__ = [
    "EXTENSIONS",
    "HEAD_BYTES",
    "MAX_PIXELS",
    "MEMORY_CAP",
    "RAW_EXTENSIONS",
    "Decoded",
    "Undecodable",
    "decode",
    "looks_like_picture",
    "read_size",
]
