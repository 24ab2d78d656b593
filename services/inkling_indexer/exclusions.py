"""What a walk leaves out: litter, and the user's own patterns. docs/libraries.md lists both."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterable, Sequence

EXACTLY = "=/"
"""Begins a pattern that is one file's path, letter for letter."""

_LITTER_FOLDERS = (
    ".*",  # .git, .thumbnails, .Trash-1000, .AppleDouble, .@__thumb, .stversions
    "@eaDir",  # Synology
    "#recycle",
    "#snapshot",
    "@Recycle",  # QNAP
    "@Recently-Snapshot",
    "@__thumb",
    "$RECYCLE.BIN",
    "RECYCLER",
    "System Volume Information",
    "lost+found",
    "__MACOSX",
    "*.lrdata",  # Lightroom's previews
)
_LITTER_FILES = (
    "._*",  # macOS resource forks
    ".DS_Store",
    "Thumbs.db",
    "desktop.ini",
    ".trashed-*",  # Android
    ".pending-*",
    ".syncthing.*",
    ".fuse_hidden*",
    ".nfs[0-9a-f]*",
    "*.part",  # downloads under way
    "*.partial",
    "*.crdownload",
    "*_exiftool_tmp",
)


def folded(name: str) -> str:
    """The same for names that differ only in case or Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(folded(pattern)) for pattern in patterns) or "(?!)")


class Exclusions:
    """A pattern without a slash is held against each name, and one with a slash against the whole path."""

    def __init__(self, root: str, patterns: Sequence[str]) -> None:
        self._exact = {pattern.removeprefix(EXACTLY) for pattern in patterns if pattern.startswith(EXACTLY)}
        patterns = [pattern for pattern in patterns if not pattern.startswith(EXACTLY)]
        given = [pattern.removeprefix(f"{root}/").removeprefix("./").rstrip("/") for pattern in patterns]
        anchored = [pattern for pattern, original in zip(given, patterns, strict=True) if "/" in original.rstrip("/")]
        names = [pattern for pattern in given if pattern not in anchored]
        self._folders = _any_of([*_LITTER_FOLDERS, *names])
        self._files = _any_of([*_LITTER_FILES, *names])
        self._paths = _any_of(anchored) if anchored else None

    def excludes(self, folder: str, name: str, *, is_folder: bool) -> bool:
        """`folder` is relative to the root, and ends with a slash unless it is empty."""
        if (self._folders if is_folder else self._files).match(folded(name)):
            return True
        if folder + name in self._exact:
            return True
        if not self._paths:
            return False
        path = folded(folder + name)
        return bool(self._paths.match(path) or self._paths.match(f"/{path}"))  # the second, for "/a" and "**/a"
