"""Users' text and paths, made safe for a spreadsheet or a file system."""

import re
import unicodedata
from pathlib import PurePosixPath

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_UNSAFE_IN_A_NAME = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def harmless_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def harmless_name(path: str, taken: set[str]) -> str:
    """A name that unpacks inside the target folder on any system, and beside those `taken`, to which it is added."""
    parts = [_UNSAFE_IN_A_NAME.sub("_", part) for part in path.split("/") if part] or ["picture"]
    wanted = PurePosixPath(*(f"_{part}" if _WINDOWS_DEVICE.match(part) else part for part in parts))
    name, copy = str(wanted), 1
    while (key := unicodedata.normalize("NFC", name).casefold()) in taken:
        copy += 1
        name = str(wanted.with_stem(f"{wanted.stem} ({copy})"))
    taken.add(key)
    return name
