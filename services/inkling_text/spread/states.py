"""Every keyword of some collections, held in memory and kept up with the change log."""

from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, Text, cast, func, select

from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.annotation_fields import build_keyword_filter
from inkling_runtime.catalog.columns import BETWEEN, changed_after, integers, last_change, numbered, strings
from inkling_runtime.catalog.queries import PLACES
from inkling_runtime.catalog.schema import annotations, appearances, roots
from inkling_runtime.catalog.visibility import Visibility, get_visibility
from inkling_runtime.modes.shard import View
from inkling_text.spread import tags
from inkling_text.spread.tagging import Tags
from inkling_text.spread.tags import Tag

STATES_KEPT = 8
_PLAIN = (annotations.c.weight == 1) & annotations.c.box.is_(None) & annotations.c.confirmed


class State(NamedTuple):
    revision: int
    members: NDArray[np.int32]
    """The rows of all pictures, tagged or not."""
    tags: Tags


_states: WeakKeyDictionary[Catalog, LRUCache[Visibility, tuple[int, State]]] = WeakKeyDictionary()
"""Each with the latest revision that it is known to cover."""
_lock = Lock()


def current(view: View) -> State:
    """What the current caller sees at the view's revision, or a later one."""
    with view.catalog.read() as db:
        visibility = get_visibility(db, view.collections)
    with _lock:
        kept = _states.get(view.catalog) or _states.setdefault(view.catalog, LRUCache(STATES_KEPT))
        covered, known = kept.get(visibility, (0, None))
        if known is None or covered < view.revision:
            with view.catalog.read() as db:
                if known is None or last_change(db, known.revision) != known.revision:
                    known = _afresh(db, visibility)
                elif last_change(db) != known.revision:
                    known = _caught_up(db, visibility, known)
            kept[visibility] = view.revision, known
        return known


def _afresh(db: Connection, visibility: Visibility) -> State:
    """Most keywords are plain, and are read as a column. The few pictures that have others are then read in full."""
    [present] = integers(db, _members(visibility))
    members, keyword_filter = _distinct(present), build_keyword_filter(db, visibility)
    unusual = select(annotations.c.picture).where(keyword_filter, ~_PLAIN)
    staying = _members(visibility).where(appearances.c.picture.in_(unusual))
    fresh = tags.read(db, keyword_filter, annotations.c.picture.in_(staying))
    return State(last_change(db), members, _plain(db, keyword_filter, members).after(fresh, fresh))


def _plain(db: Connection, keyword_filter: ColumnElement[bool], members: NDArray[np.int32]) -> Tags:
    scope = cast(func.coalesce(annotations.c.scope, 0), Text)
    cell = (annotations.c.source + " " + scope + " " + annotations.c.text).label("cell")
    query = select(cell, annotations.c.picture, annotations.c.id).where(keyword_filter, _PLAIN)
    known: dict[Tag, int] = {}
    pieces = [np.empty((2, 0), np.int64)]
    for joined, (rows, ids) in strings(db, query, annotations.c.id):
        cells, which = numbered(joined.split(BETWEEN))
        held = [[known.setdefault(tag, len(known)) for tag in _parse_cell(each)] for each in cells]
        lengths = np.array([len(each) for each in held])
        counts = lengths[which] * np.isin(rows, members)
        places = np.arange(counts.sum()) + np.repeat(np.cumsum(lengths)[which] - np.cumsum(counts), counts)
        numbers = np.array([number for each in held for number in each], np.int64)[places]
        pieces.append(np.stack([np.repeat(rows << 32 | ids, counts), numbers]))
    keys, numbers = np.concatenate(pieces, axis=1)
    order = np.argsort(keys, kind="stable")
    return Tags(list(known), (keys[order] >> 32).astype(np.int32), numbers[order].astype(np.int32))


def _parse_cell(cell: str) -> list[Tag]:
    source, scope, text = cell.split(" ", 2)
    return tags.split_tag(Tag("", text, source, 1.0, None, True, int(scope) or None))


def _caught_up(db: Connection, visibility: Visibility, known: State) -> State:
    staying = _members(visibility).where(appearances.c.picture.in_(changed := changed_after(known.revision)))
    [touched], [present] = integers(db, changed), integers(db, staying)
    members = _distinct(np.concatenate([known.members[~np.isin(known.members, touched)], present]))
    fresh = tags.read(db, build_keyword_filter(db, visibility), annotations.c.picture.in_(staying))
    return State(last_change(db), members, known.tags.after(set(touched.tolist()), fresh))


def _members(visibility: Visibility) -> Select:
    return select(appearances.c.picture).select_from(PLACES).where(roots.c.collection.in_(visibility.collections or ()))


def _distinct(rows: NDArray[np.int64]) -> NDArray[np.int32]:
    return np.flatnonzero(np.bincount(rows)).astype(np.int32)
