"""Which part of a path somebody chose, and which a camera or a program made up."""

import re
from functools import lru_cache
from typing import NamedTuple

from inkling_text import words

_EXTENSION = re.compile(r"\.(?=\d?[a-z])\w{2,4}$", re.IGNORECASE)
_SITE = re.compile(r"^https?://[^/]*")
_RANDOM = re.compile(
    r"(?<![^\W_])(?:"
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # a UUID
    r"|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{8,}"  # a hash
    r"|(?=[a-z\d]{10})\d*(?:[a-z]{1,6}\d+){3,}[a-z]{0,6}"  # letters and digits by turns
    r")(?![^\W_])",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?<!\d)(19\d\d|20\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-2]\d|3[01])(?!\d)")
_STOCK = frozenset(
    "at cimg copy dcp dji dsc dscf dscn edit edited file gopr hdr image imag img imgp mg mp mvimg p "  # noqa: SIM905
    "photo pic pict picture pxl sam scan unnamed untitled wa whatsapp wp".split()
)
"""What cameras, phones, scanners and editors put around a serial number."""
SHORTEST_SERIAL = 3


class Name(NamedTuple):
    chosen: str
    """The words of the path that may tell of the picture."""
    exact: list[str]
    """The ways of naming this very file."""
    serials: list[str]
    """The numbers of a made-up name, which find it only when nothing else is asked for."""


def has_extension(text: str) -> bool:
    return bool(_EXTENSION.search(text))


def of_path(path: str) -> Name:
    folder, _, name = path.rpartition("/")
    stem = _EXTENSION.sub("", name)
    chosen, serials = _RANDOM.sub(" ", stem), []
    split = words.split(chosen)
    numbers = [word for word in split if word.isdigit()]
    catalogued = len(split) == len(numbers) > 1 and chosen == stem
    if not catalogued and all(word in _STOCK or word.isdigit() for word in split):
        chosen = " ".join(part for date in _DATE.findall(chosen) for part in date)
        serials = [number for number in numbers if len(number) >= SHORTEST_SERIAL]
    exact = [name, stem, *([path, f"{folder}/{stem}"] if folder else [])]
    return Name(f"{_of_folder(folder)}/{chosen}", exact, serials)


@lru_cache(1024)
def _of_folder(folder: str) -> str:
    return _RANDOM.sub(" ", _SITE.sub("", folder))
