"""Matches sidecar files to pictures by name."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from inkling_vision.decode import EXTENSIONS, RAW_EXTENSIONS

# In rising priority.
_SIDECAR_EXTENSIONS = (".xmp", ".txt")


def sidecars_of(names: Iterable[str]) -> dict[str, list[str]]:
    """For each picture among one folder's file names that has sidecars, their names in rising priority.

    The order is photo.xmp, photo.jpg.xmp, photo.txt, photo.jpg.txt. Case and Unicode form do not matter, except
    to tell whose sidecar is whose where two pictures differ in nothing else. A name without an extension may be
    a picture's. photo.nef.xmp leads the list of photo.jpg, if photo.nef exists.
    """
    sidecars: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    pictures = {}
    for name in names:
        stem, extension = split_extension(name)
        if extension in _SIDECAR_EXTENSIONS:
            sidecars[_fold(stem), extension].append(name)
        elif extension in EXTENSIONS or not extension:
            pictures[name] = stem
    if not sidecars:
        return {}
    stems, sidecar_bases = set(pictures.values()), {base for base, _ in sidecars}
    found = {}
    for name, stem in pictures.items():
        if _fold(stem) not in sidecar_bases and _fold(name) not in sidecar_bases:
            continue
        # photo.jpg.xmp describes photo.jpg, and not photo.jpg.png beside it.
        bases = [name] if stem in pictures and (stem == name or "." in stem) else [stem, name]
        own = [
            sidecar
            for extension in _SIDECAR_EXTENSIONS
            for base in bases
            for sidecar in sorted(sidecars.get((_fold(base), extension), ()))
            if (spelling := split_extension(sidecar)[0]) == base
            or spelling not in (pictures if base == name else stems)
        ]
        if own:
            found[name] = own
    raw_sidecars = defaultdict[str, list[str]](list)
    for name in filter(is_raw_name, found):
        raw_sidecars[_fold(pictures[name])] += sorted(sidecars.get((_fold(name), ".xmp"), ()))
    for name, stem in pictures.items() if raw_sidecars else ():
        if not is_raw_name(name) and (inherited := raw_sidecars.get(_fold(stem))):
            found[name] = [*inherited, *found.get(name, ())]
    return found


def is_raw_name(name: str) -> bool:
    return split_extension(name)[1] in RAW_EXTENSIONS


def is_named_for_raw_companion(sidecar_name: str, picture_name: str) -> bool:
    """Whether the sidecar is photo.nef.xmp, for a `picture_name` of photo.jpg."""
    target_name = split_extension(sidecar_name)[0]
    return (
        is_raw_name(target_name) and not is_raw_name(picture_name) and not is_named_by_stem(sidecar_name, picture_name)
    )


def is_named_by_stem(sidecar_name: str, picture_name: str) -> bool:
    """Whether the sidecar is photo.xmp and not photo.jpg.xmp, for a `picture_name` of photo.jpg."""
    stem, extension = split_extension(picture_name)
    return bool(extension) and _fold(split_extension(sidecar_name)[0]) == _fold(stem)


def split_extension(name: str) -> tuple[str, str]:
    stem, _, extension = name.rpartition(".")
    return (stem, f".{extension.lower()}") if stem else (name, "")


def _fold(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
