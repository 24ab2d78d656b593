"""The faces that users have named, and whose the others therefore are.

A name is an annotation with a box, and a denial is one with a negative weight. Nothing inferred is stored, so a name
reaches pictures that are indexed later, and a correction holds at once.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, select

from inkling.search import Box
from inkling_face import dsw, extra, identity, poses
from inkling_face.faces import CHIPS
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import PLACES, chunks, select_removed_rows, stored_parts
from inkling_runtime.catalog.schema import annotations, appearances, roots
from inkling_runtime.catalog.visibility import Visibility
from inkling_runtime.modes import Fit, Fitted, Parts
from inkling_runtime.modes.descriptor import get_stored_key

SOURCE, FIELD = "face", "person"

COMPARED = identity.IDENTITIES if extra.INSTALLED else dsw.GRIDS
"""What unnamed faces are compared by."""
_EXAMPLES = identity.IDENTITIES if extra.INSTALLED else CHIPS
MOST_EXAMPLES = 64 if extra.INSTALLED else 8
"""Of one person's named faces, and of the denied ones, the latest so many stand for the rest."""
DOUBTFUL = -2.0
"""Log odds below which a face is not worth comparing with other people's."""


class Label(NamedTuple):
    id: int
    row: int
    box: Box
    name: str
    denied: bool
    confirmed: bool
    """False if an edit has left its box without a face."""
    scope: int | None

    @property
    def person(self) -> str:
        return self.name.casefold()

    def is_on(self, box: Sequence[float]) -> bool:
        """Labels outlive the detector that gave their boxes, so those need not be equal."""
        return poses.face_at(np.array([box], np.float32), self.box) is not None


def build_label_filter(visibility: Visibility, *, include_removed: bool = False) -> ColumnElement[bool]:
    """Return the SQL condition for the visible labels of the pictures in `visibility.collections`, or in any.

    `include_removed` adds the labels of the pictures that have left those collections.
    """
    is_label = (annotations.c.source == SOURCE) & (annotations.c.field == FIELD) & visibility.build_filter()
    if (within := visibility.collections) is None:
        return is_label
    present = select(appearances.c.picture).select_from(PLACES).where(roots.c.collection.in_(within))
    is_member: ColumnElement[bool] = present.where(appearances.c.picture == annotations.c.picture).exists()
    if include_removed:
        is_member |= annotations.c.picture.in_(select_removed_rows(within, visibility))
    return is_label & is_member


def read_labels(db: Connection, *conditions: ColumnElement[bool]) -> list[Label]:
    """Return the labels that meet `conditions`, the oldest first."""
    return [
        Label(row.id, row.picture, tuple(row.box), row.text, row.weight < 0, row.confirmed, row.scope)
        for row in db.execute(select(annotations).where(*conditions).order_by(annotations.c.id))
    ]


def insert_label(db: Connection, row: int, box: Box, name: str, scope: int | None, *, denied: bool) -> None:
    values = {"source": SOURCE, "field": FIELD, "text": name, "box": list(box), "weight": -1 if denied else 1}
    db.execute(annotations.insert().values(picture=row, scope=scope, **values))


def delete_labels(db: Connection, labels: Sequence[Label]) -> None:
    for ids in chunks([label.id for label in labels]):
        db.execute(annotations.delete().where(annotations.c.id.in_(ids)))


class Roster:
    def __init__(self, catalog: Catalog, given: Sequence[Label], fitted: Callable[[Fit], Fitted | None]) -> None:
        groups: dict[tuple[str, bool], list[Label]] = defaultdict(list)
        for label in given:
            groups[label.person, label.denied].append(label)
        examples = [label for group in groups.values() for label in group[-MOST_EXAMPLES:]]
        with catalog.read() as db:
            stored = stored_parts(db, get_stored_key(db, _EXAMPLES), {label.row for label in examples})
        faces: dict[tuple[str, bool], list[Parts]] = defaultdict(list)
        for label in examples:
            if (parts := stored.get(label.row)) and (index := poses.face_at(parts["box"], label.box)) is not None:
                faces[label.person, label.denied].append({name: part[index] for name, part in parts.items()})
        self.judges: dict[tuple[str, bool], Callable[[Parts], NDArray[np.float32]]] = {
            group: identity.judge(some)
            if extra.INSTALLED
            else dsw.Judge(dsw.probes_of(face["chip"] for face in some), fitted(dsw.COHORT))
            for group, some in faces.items()
        }
        """By person, and whether the faces were denied to be theirs."""

    def odds(self, person: str, faces: Parts) -> NDArray[np.float32]:
        """The log odds that each face is the person's. One that is more like another's, or a denied one, is not."""
        odds = self.judges[person, False](faces)
        if len(close := np.flatnonzero(odds > DOUBTFUL)):
            candidates = {name: faces[name][close] for name in COMPARED.listed}
            rivals = [(other, denied) for other, denied in self.judges if denied == (other == person)]
            for rival in rivals:
                odds[close[self.judges[rival](candidates) > odds[close]]] = -np.inf
        return odds

    def likeliest(self, faces: Parts) -> list[tuple[int, str]]:
        """Every likely pairing of a face and a person, the likeliest first."""
        odds = {person: self.odds(person, faces) for person, denied in self.judges if not denied}
        pairs = [(int(face), person) for person in odds for face in np.flatnonzero(odds[person] > 0)]
        return sorted(pairs, key=lambda pair: -odds[pair[1]][pair[0]])
