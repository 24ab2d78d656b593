"""Decodes text whose encoding is not declared. docs/formats.md gives the measured error rates."""

from collections.abc import Sequence

# Each further candidate costs some short Western strings, so a source gets only those that occur in it.
PATH_ENCODINGS = ("ascii", "utf-8", "cp1252", "cp932")
TEXT_ENCODINGS = (
    *PATH_ENCODINGS,
    *("utf-8-sig", "utf-16", "utf-32", "cp949", "gb18030", "koi8-r"),
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
)
MAC_TEXT_ENCODINGS = (*TEXT_ENCODINGS, "mac-roman")
"""For IPTC and CSV, which Photoshop and Excel for the Mac wrote in Mac OS Roman."""
CP1252_PRIOR = 1.5
"""It is by far the commonest. Without this weight, a curly apostrophe in English is read as Mac OS Roman."""


def detect_encoding(data: bytes, candidates: Sequence[str] = TEXT_ENCODINGS) -> str:
    import chardet  # lazily, since most processes never need it

    results = chardet.detect_all(
        data, ignore_threshold=True, include_encodings=candidates, max_bytes=len(data) + 1, compat_names=False
    )
    best = max(results, key=lambda each: each["confidence"] * (CP1252_PRIOR if each["encoding"] == "cp1252" else 1))
    return best["encoding"] or "cp1252"  # None stands for binary data


def decode_text(data: bytes, candidates: Sequence[str] = TEXT_ENCODINGS) -> str:
    return data.decode(detect_encoding(data, candidates), "ignore")


def decode_path(path: bytes) -> str:
    """Return `path` as searchable text. Different paths may give the same text, so it does not identify a file."""
    if path.isascii():  # for speed: a library has up to a million paths
        return path.decode()
    return "/".join(decode_text(name, PATH_ENCODINGS) for name in path.split(b"/"))
