"""Cleans single values, whichever standard they came in. Each function gives None for nonsense."""

import re
import unicodedata
from collections.abc import Iterable

from inkling.keyword_syntax import normalize_keyword

MAX_NAME = 500
MAX_CAPTION = 20_000

# Terminal colour codes, control characters, surrogates, byte order marks and non-characters.
_UNSTORABLE = re.compile("\x1b\\[[0-9;]*m|[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
# What cameras and converters write into the description when nobody has described anything.
_BOILERPLATE = re.compile(
    r"((olympus|(konica )?minolta|sanyo|samsung|kodak|pentax|konica|ricoh|casio|fujifilm) )?digital (still )?camera"
    r"|(sony|minolta) dsc|samsung( csc| camera pictures)?|exif_jpeg_\w+|<(samsung|digimax|vluu|kenox)[^>]*>"
    r"|dcim[\\/]\S+|default|untitled|binary comment|created with gimp|lead technologies inc\. v[\d.]+"
    r"|file written by adobe photoshop.{0,8}|[\W_]*camera[\W_]*|[-_.,? ]+",
    re.IGNORECASE,
)
_COMPANY_WORDS = re.compile(
    r"[ ,]+(corporation|corp|company|co|ltd|inc|imaging|optical|computer|techwin|electric|camera|ag)\b.*|^eastman ",
    re.IGNORECASE,
)


def _clean(text: str, limit: int) -> str:
    lines = "\n".join(line.rstrip() for line in text[: 2 * limit].replace("\xa0", " ").splitlines())
    return unicodedata.normalize("NFC", _UNSTORABLE.sub("", lines)).strip()[:limit].rstrip()


def name(text: str) -> str | None:
    """One line of text."""
    return " ".join(_clean(text, MAX_NAME).split()) or None


def prose(text: str) -> str | None:
    """Text whose line breaks are kept."""
    return _clean(text, MAX_CAPTION) or None


def title(text: str) -> str | None:
    return _unless_boilerplate(name(text))


def caption(text: str) -> str | None:
    return _unless_boilerplate(prose(text))


def _unless_boilerplate(text: str | None) -> str | None:
    return None if text is None or _BOILERPLATE.fullmatch(text) else text


def keywords(texts: Iterable[str], level_separator: str = "|") -> tuple[str, ...]:
    paths = (normalize_keyword(name(text) or "", level_separator) for text in texts)
    # darktable keeps its own bookkeeping, such as "darktable|exported", among the keywords.
    return tuple(path for path in paths if path and not path.startswith("darktable|"))


def number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def rating(stars: float | None) -> int | None:
    return round(stars) if stars is not None and -1 <= stars <= 5 else None


def parse_orientation(value: float | None) -> int | None:
    return int(value) if value is not None and value in range(1, 9) else None


def degrees(parts: Iterable[float], hemisphere: str) -> float | None:
    """From degrees, minutes and seconds, or the first one or two of them."""
    numbers = list(parts)
    if not 1 <= len(numbers) <= 3:
        return None
    total = sum(abs(part) / 60**place for place, part in enumerate(numbers))
    return -total if numbers[0] < 0 or hemisphere.upper().startswith(("S", "W")) else total


def is_void_status(gps_status: str) -> bool:
    """A receiver without a fix may write its last position, with a GPSStatus of V."""
    return gps_status.strip().upper() in ("V", "VOID", "MEASUREMENT VOID")


def position(latitude: float | None, longitude: float | None) -> tuple[float, float] | tuple[None, None]:
    """Both or neither. A receiver without a fix may write 0, 0."""
    if latitude is None or longitude is None or latitude == longitude == 0:
        return None, None
    return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 else (None, None)


def camera(make: str, model: str) -> str | None:
    """Names the maker once: "NIKON CORPORATION" and "NIKON D70" give "NIKON D70"."""
    maker, product = _COMPANY_WORDS.sub("", name(make) or ""), name(model) or ""
    if maker and maker.split()[0].casefold() in product.casefold():
        return product
    return name(f"{maker} {product}")
