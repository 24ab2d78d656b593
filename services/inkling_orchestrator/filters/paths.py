"""Conditions on folders and file names."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from inkling.text_decoding import decode_path
from inkling_orchestrator.filters.folding import fold
from inkling_orchestrator.filters.followed import Followed, folded
from inkling_orchestrator.filters.scope import Scope
from inkling_runtime.catalog.columns import Integers, numbered
from inkling_runtime.catalog.schema import appearances, files, roots


class _Paths(NamedTuple):
    folders: list[tuple[int, str]]
    """Each with its root."""
    which: NDArray[np.int32]
    """Of those, each file's."""
    names: NDArray[Any]


def in_folder(scope: Scope, value: str) -> Integers:
    """Whole names from the root's own on down, or a whole path; all below them counts."""
    wanted, tops = f"/{fold(value).replace(chr(92), '/').strip('/')}/", _roots(scope)

    def holds(top: str, folder: str) -> bool:
        return wanted in f"/{top.rpartition('/')[2]}/{folder}/" or f"{top}/{folder}/".startswith(wanted)

    def meets(paths: _Paths) -> NDArray[np.bool_]:
        return np.array([root in tops and holds(tops[root], folder) for root, folder in paths.folders])[paths.which]

    return _paths(scope).rows(scope.db, meets)


def named(scope: Scope, value: str) -> Integers:
    wanted, tops = fold(value.strip("*")), _roots(scope)

    def meets(paths: _Paths) -> NDArray[np.bool_]:
        here = np.array([root in tops for root, _ in paths.folders])
        return here[paths.which] & (np.strings.find(paths.names, wanted) >= 0)

    return _paths(scope).rows(scope.db, meets)


def _roots(scope: Scope) -> dict[int, str]:
    query = select(roots.c.id, roots.c.path).where(roots.c.collection.in_(scope.collections))
    return {root: fold(decode_path(path)) for root, path in scope.db.execute(query)}


def _paths(scope: Scope) -> Followed[_Paths]:
    places = select(files.c.path, appearances.c.picture, files.c.root).join_from(appearances, files)
    return scope.kept("paths", Followed(places, appearances.c.file, _digested))


def _digested(paths: list[str], its_roots: Integers) -> _Paths:
    folders, names = [], []
    for path in paths:
        folder, _, name = path.rpartition("/")
        folders.append(folder)
        names.append(name)
    distinct, numbers = numbered(folders)
    pairs, which = np.unique(its_roots << 32 | numbers, return_inverse=True)
    placed = [(pair >> 32, fold(distinct[pair % 2**32])) for pair in pairs.tolist()]
    return _Paths(placed, which.astype(np.int32), folded(names))
