"""Recognizes videos and PDFs, which are counted but not indexed."""

import re
from typing import Literal

Media = Literal["video", "pdf"]

_VIDEO_EXTENSIONS = "3g2 3gp avi divx flv insv lrv m2t m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv qt vob webm wmv"
_MEDIA_BY_EXTENSION: dict[str, Media] = {".pdf": "pdf", **{f".{name}": "video" for name in _VIDEO_EXTENSIONS.split()}}
# Sound files share their containers with videos.
_AUDIO_EXTENSIONS = {".m4a", ".m4b", ".m4p", ".m4r", ".mka", ".aac", ".3ga", ".weba"}
# ISO base media and QuickTime, AVI, Matroska and WebM, MPEG program streams, Flash.
_VIDEO_SIGNATURE = re.compile(
    rb"\0...(ftyp(?!M4[ABP])|moov|mdat)|RIFF....AVI |\x1a\x45\xdf\xa3|\0\0\x01[\xba\xb3]|FLV\x01", re.DOTALL
)


def identify_media(extension: str, head: bytes) -> Media | None:
    """Classify a file that is not a picture, by its lower-case `extension` and its first bytes."""
    if head.startswith(b"%PDF-"):
        return "pdf"
    is_transport_stream = extension == ".ts" and head.startswith(b"\x47\x40")  # .ts is also TypeScript
    if is_transport_stream or (_VIDEO_SIGNATURE.match(head) and extension not in _AUDIO_EXTENSIONS):
        return "video"
    return _MEDIA_BY_EXTENSION.get(extension)
