"""Finds the files that a cell names: by path, by file name or by stem."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from urllib.parse import unquote

Steps = tuple[str, ...]

_EXTENSION = re.compile(r"(?<=.)\.[a-z][a-z0-9]{1,4}$")


@dataclass(frozen=True, eq=False, slots=True)
class File:
    root: str
    path: str
    pictures: frozenset[int]


@dataclass(frozen=True)
class Match:
    files: list[File]
    ignored: str = ""
    """The start of the cell's path, where it names folders that the library does not have."""


class Files:
    def __init__(self, files: Iterable[File]) -> None:
        listed = [(file, _steps(file.path)) for file in files]
        self._roots = {root: _steps(root) for root in {file.root for file, _ in listed}}
        self._folders = {step for _, steps in listed for step in steps[:-1]}
        self._folders.update(steps[-1] for steps in self._roots.values() if steps)
        self._names = _Paths(listed)
        self._stems = _Paths((file, _stem(steps)) for file, steps in listed)

    def named(self, cell: str, *, any_extension: bool = False) -> Match:
        if cell.casefold().startswith("file://"):
            cell = unquote(cell[len("file://") :])
        cell = cell.strip('"')  # Windows' "Copy as path" adds them
        steps = _steps(cell)
        tries = [(self._names, steps), (self._stems, steps)]
        if any_extension:
            tries.append((self._stems, _stem(steps)))
        for paths, wanted in tries if steps else []:
            if (match := self._in(paths, wanted)).files:
                # A file system that tells case apart may hold both a.jpg and A.jpg.
                spelt = _steps(cell, str)[-1]
                exact = _best(match.files, lambda file: _steps(file.path, str)[-1].startswith(spelt))  # noqa: B023
                return Match(exact, match.ignored)
        return Match([])

    def _in(self, paths: _Paths, steps: Steps) -> Match:
        # "001.jpg" at the top of a root is a whole path, but as a stem "001" is no more than any other.
        if (paths is self._names or len(steps) > 1) and steps in paths.whole:
            return Match(paths.whole[steps])
        if steps in paths.ends:
            return Match(paths.ends[steps])
        for cut in range(1, len(steps)):
            above, files = steps[:cut], paths.whole.get(steps[cut:], [])
            if files := _best(files, lambda file: self._agreement(file, above)):  # noqa: B023
                if self._agreement(files[0], above):
                    return Match(files)
                if self._is_foreign(above):  # or else box2/001.jpg, which is missing, would be 001.jpg
                    return Match(files, "/".join(above))
        return Match([])

    def _is_foreign(self, above: Steps) -> bool:
        under_root = any(root and above[: len(root)] == root for root in self._roots.values())
        return not under_root and above[-1] not in self._folders

    def _agreement(self, file: File, above: Steps) -> int:
        """How many of the last folders in `above` are those of the file's root."""
        pairs = list(zip(reversed(self._roots[file.root]), reversed(above), strict=False))
        return next((count for count, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))


class _Paths:
    def __init__(self, files: Iterable[tuple[File, Steps]]) -> None:
        self.whole: dict[Steps, list[File]] = defaultdict(list)
        self.ends: dict[Steps, list[File]] = defaultdict(list)
        for file, steps in files:
            self.whole[steps].append(file)
            for cut in range(len(steps)):
                self.ends[steps[cut:]].append(file)


def _steps(path: str, fold: Callable[[str], str] = str.casefold) -> Steps:
    parts = (" ".join(part.split()) for part in re.split(r"[\\/]", unicodedata.normalize("NFC", fold(path))))
    return tuple(part for part in parts if part not in ("", "."))


def _stem(steps: Steps) -> Steps:
    return (*steps[:-1], _EXTENSION.sub("", steps[-1]).rstrip()) if steps else steps


def _best(files: list[File], merit: Callable[[File], int]) -> list[File]:
    if len(files) < 2:
        return files
    merits = [merit(file) for file in files]
    most = max(merits)
    return [file for file, each in zip(files, merits, strict=True) if each == most]
