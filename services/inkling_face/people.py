"""The `people` service: users' names for faces."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, select

from inkling.errors import Conflict, Invalid, NotFound
from inkling.keywords import Changed
from inkling.people import (
    ClearFace,
    DeleteUnconfirmedName,
    DenyName,
    Face,
    Faces,
    ForgetAllPeople,
    ForgetPerson,
    ListFaces,
    ListPeople,
    NameFace,
    Person,
    Persons,
    RenamedPerson,
    RenamePerson,
    UndoPersonRename,
)
from inkling.search import Box
from inkling_face import poses, renaming, roster
from inkling_face.roster import COMPARED, SOURCE, Label, Roster
from inkling_runtime.catalog import Change, rename_log
from inkling_runtime.catalog.queries import ASSERTED, PLACES, find_collections, find_picture, stored_parts
from inkling_runtime.catalog.schema import annotations, appearances, collections, pictures, roots
from inkling_runtime.catalog.scope_resolver import ScopeResolver
from inkling_runtime.catalog.visibility import get_visibility
from inkling_runtime.modes.descriptor import get_stored_key
from inkling_runtime.modes.shard import Shard, View
from inkling_runtime.rights import usable_roots
from inkling_runtime.service import Service, handles


class People(Service):
    @handles
    def list_faces(self, request: ListFaces) -> Faces:
        return self._faces(request.picture)

    @handles
    def name_face(self, request: NameFace) -> Faces:
        with self._editing(request) as face:
            person = request.name.casefold()
            face.remove([label for label in face.labels if not label.denied or label.person == person])
            face.remove(face.unconfirmed)
            face.add(request.name, denied=False)
        return self._faces(request.picture)

    @handles
    def deny_name(self, request: DenyName) -> Faces:
        with self._editing(request) as face:
            face.remove([label for label in face.labels if label.person == request.name.casefold()])
            face.add(request.name, denied=True)
        return self._faces(request.picture)

    @handles
    def clear_face(self, request: ClearFace) -> Faces:
        with self._editing(request) as face:
            face.remove(face.labels)
        return self._faces(request.picture)

    @handles
    def delete_unconfirmed_name(self, request: DeleteUnconfirmedName) -> Faces:
        with self.resources.catalog.change() as change:
            row, _ = _located(change.db, request.picture)
            labels = _read_editable_labels(change.db, None, annotations.c.picture == row, ~annotations.c.confirmed)
            roster.delete_labels(change.db, _of(request.name, labels))
            change.touch([row])
        return self._faces(request.picture)

    @handles
    def list_people(self, request: ListPeople) -> Persons:
        with self.resources.catalog.read() as db:
            found = find_collections(db, request.collection)
            if not (reply := _people(db, [collection.id for collection in found])).people:
                _turned_on(found)  # its error says how to begin
            return reply

    @handles
    def rename_person(self, request: RenamePerson) -> RenamedPerson:
        old, new = request.name.casefold(), request.to.casefold()
        with self.resources.catalog.change() as change:
            within = [collection.id for collection in find_collections(change.db, request.collection)]
            editable = _read_editable_labels(change.db, within)
            _of(request.name, editable)
            merged = old != new and any(label.person == new for label in editable)
            undo = renaming.rename_labels(change, [each for each in editable if each.person in (old, new)], request.to)
            return RenamedPerson(people=_people(change.db, within).people, merged=merged, undo=undo)

    @handles
    def undo_rename(self, request: UndoPersonRename) -> Changed:
        with self.resources.catalog.change() as change:
            return renaming.revert_rename(change, request.undo, _read_editable_labels(change.db, None))

    @handles
    def forget_person(self, request: ForgetPerson) -> Persons:
        with self.resources.catalog.change() as change:
            return _forget_people(change, request.collection, request.name)

    @handles
    def forget_all_people(self, request: ForgetAllPeople) -> Persons:
        with self.resources.catalog.erasure() as change:
            rename_log.delete_renames(change.db, "person")  # they hold names too
            return _forget_people(change, request.collection, None)

    def _faces(self, picture: str) -> Faces:
        catalog = self.resources.catalog
        with catalog.read() as db:
            row, within = _located(db, picture)
            visible = roster.read_labels(db, roster.build_label_filter(get_visibility(db, within)))
            given = [label for label in visible if label.confirmed]
            own = [label for label in given if label.row == row]
            parts = stored_parts(db, get_stored_key(db, COMPARED), [row]).get(row)
        likeliest = []
        if parts and len(parts["box"]):
            # Nothing is kept between requests, so that nothing here outlives an erasure.
            fitted = View(Shard(self.resources, 0, 1), catalog.revision(), within).fit
            likeliest = Roster(catalog, given, fitted).likeliest(parts)
        boxes = _boxes(parts, own)
        faces = [Face(box=box) for box in boxes]
        for label in own:
            face = faces[_index(boxes, label)]
            if label.denied:
                face.denied.append(label.name)
            else:
                face.name, face.confirmed = label.name, True
        spelt = {label.person: label.name for label in given if not label.denied}
        for index, person in likeliest:
            # Nobody is in a picture twice, unless a user says so.
            taken = [*faces[index].denied, *(face.name for face in faces if face.name)]
            if not faces[index].name and person not in map(str.casefold, taken):
                faces[index].name = spelt[person]
        unconfirmed = {label.name for label in visible if label.row == row and not (label.confirmed or label.denied)}
        return Faces(faces=sorted(faces, key=lambda face: face.box), unconfirmed=sorted(unconfirmed))

    @contextmanager
    def _editing(self, request: NameFace | DenyName | ClearFace) -> Iterator[_Edited]:
        box = request.box
        with self.resources.catalog.change() as change:
            row, _ = _located(change.db, request.picture)
            resolver = ScopeResolver(change.db, request.scope)
            visible = roster.read_labels(
                change.db, roster.build_label_filter(resolver.visibility), annotations.c.picture == row
            )
            own = [label for label in visible if label.confirmed]
            boxes = _boxes(stored_parts(change.db, get_stored_key(change.db, COMPARED), [row]).get(row), own)
            if box is None and len(boxes) != 1:
                raise Invalid(f"{len(boxes) or 'no'} faces were found in the picture; give the box of the one meant")
            index = poses.face_at(np.reshape(boxes, (-1, 4)), box) if box else 0
            # If detection missed the face, the name will hold for this picture alone.
            face_box = box if index is None else boxes[index]
            assert face_box
            editable = [label for label in visible if resolver.is_editable(label.scope)]
            labels = [label for label in editable if label.confirmed and _index(boxes, label) == index]
            person = request.name.casefold() if isinstance(request, NameFace) else None
            unconfirmed = [label for label in editable if not label.confirmed and label.person == person]
            # A correction must not get a wider audience than the label that it replaces.
            replaced_scopes = [label.scope for label in (*labels, *unconfirmed)]
            scope = resolver.combine_scopes([resolver.resolve_scopes([row])[row], *replaced_scopes])
            yield _Edited(change.db, row, scope, face_box, labels, unconfirmed)
            change.touch([row])


@dataclass(frozen=True)
class _Edited:
    """One face, within a change."""

    db: Connection
    row: int
    scope: int | None
    box: Box
    labels: list[Label]
    """Those on this face that the caller may change."""
    unconfirmed: list[Label]
    """The picture's labels without a face that a `NameFace` request replaces."""

    def remove(self, labels: Sequence[Label]) -> None:
        roster.delete_labels(self.db, labels)

    def add(self, name: str, *, denied: bool) -> None:
        roster.insert_label(self.db, self.row, self.box, name, self.scope, denied=denied)


def _read_editable_labels(
    db: Connection, within: Sequence[int] | None, *conditions: ColumnElement[bool]
) -> list[Label]:
    """Orphans' labels are included, or a deleted name would return with its picture."""
    is_visible = roster.build_label_filter(get_visibility(db, within), include_removed=True)
    return roster.read_labels(db, is_visible, ScopeResolver(db).build_editable_filter(), *conditions)


def _forget_people(change: Change, collection_names: Sequence[str], name: str | None) -> Persons:
    """Delete the labels of the person `name`, or of everybody if it is None. Return the remaining people."""
    within = [collection.id for collection in find_collections(change.db, collection_names)]
    labels = _read_editable_labels(change.db, within)
    roster.delete_labels(change.db, deleted := labels if name is None else _of(name, labels))
    change.touch(label.row for label in deleted)
    return _people(change.db, within)


def _boxes(parts: dict[str, Any] | None, labels: Sequence[Label]) -> list[Box]:
    """The faces that were detected, and then those that only a user has seen."""
    boxes = [tuple(box) for box in parts["box"].astype(float).round(4).tolist()] if parts else []
    for label in labels:
        if not any(map(label.is_on, boxes)):
            boxes.append(label.box)
    return boxes


def _index(boxes: Sequence[Box], label: Label) -> int:
    index = poses.face_at(np.array(boxes, np.float32), label.box)
    assert index is not None
    return index


def _located(db: Connection, picture: str) -> tuple[int, list[int]]:
    """A picture's row, and those of its collections that have faces on."""
    row = find_picture(db, picture)
    holding = select(roots.c.collection).select_from(PLACES).where(appearances.c.picture == row, usable_roots())
    return row, _turned_on(db.execute(select(collections).where(collections.c.id.in_(holding))).all())


def _turned_on(among: Sequence[Row[Any]]) -> list[int]:
    if within := [collection.id for collection in among if SOURCE in collection.methods]:
        return within
    raise Conflict(
        f"the face mode is off for the collection {among[0].name!r}; turn it on with "
        f"`inkling index --collection {among[0].name} --methods face`"
    )


def _of(name: str, labels: Sequence[Label]) -> list[Label]:
    if theirs := [label for label in labels if label.person == name.casefold()]:
        return theirs
    raise NotFound(f"no face has been named {name!r}")


def _people(db: Connection, within: Sequence[int]) -> Persons:
    faces = defaultdict(list)
    for label in roster.read_labels(db, roster.build_label_filter(get_visibility(db, within)), ASSERTED):
        faces[label.person].append(label)
    people = []
    for _, named in sorted(faces.items()):
        picture = db.execute(select(pictures.c.id).where(pictures.c.row == named[0].row)).scalar_one()
        people.append(Person(name=named[-1].name, named=len(named), picture=picture, box=named[0].box))
    return Persons(people=people)
