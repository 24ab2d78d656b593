"""The faces in a picture, and the names that users give them.

Names outlive the `face` mode: they can be listed, renamed and deleted while it is off. The rest needs it to be on.
"""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, Field

from inkling.keywords import Changed
from inkling.messages import DEFAULT_COLLECTION, Model, Name, Names, Request
from inkling.search import Box, GivenBox


def _tidied(name: str) -> str:
    if not any(character.isalnum() for character in name):
        raise ValueError("a name needs a letter or a digit")
    return " ".join(unicodedata.normalize("NFC", name).split())


PersonName = Annotated[Name, AfterValidator(_tidied)]
"""Names that differ only in case are one person."""


class Face(Model):
    box: Box
    name: str | None = None
    confirmed: bool = False
    """Whether a user gave the name. If not, it is inferred from a named face that looks alike."""
    denied: list[str] = Field(default_factory=list)
    """The people that a user has said this is not."""


class Faces(Model):
    faces: list[Face]
    """From left to right."""
    unconfirmed: list[str] = Field(default_factory=list)
    """Names whose face was cropped out or not located after an edit. They affect no search until a face gets them."""


class ListFaces(Request[Faces]):
    """List the faces in a picture, with their given or inferred names."""

    service = "people"
    picture: Name


class _AboutFace(Model):
    picture: Name
    box: GivenBox | None = None
    """The face's box, or any box on it. It may be left out if the picture has only one face."""
    scope: Names | None = None
    """Write for the readers of these collections, and change nothing in other scopes. By default, a name is visible
    only to those who may read every collection that holds the picture."""


class NameFace(_AboutFace, Request[Faces]):
    """Say whose face this is, or confirm an inferred name. The name then also finds the faces like it."""

    service = "people"
    name: PersonName


class DenyName(_AboutFace, Request[Faces]):
    """Say that this face is not that person. The name no longer finds it, nor faces that are more like it."""

    service = "people"
    name: PersonName


class ClearFace(_AboutFace, Request[Faces]):
    """Take back the name and the denials that a face was given."""

    service = "people"


class DeleteUnconfirmedName(Request[Faces]):
    """Delete one of a picture's `unconfirmed` names."""

    service = "people"
    picture: Name
    name: PersonName


class Person(Model):
    name: str
    named: int
    """How many faces users have given this name."""
    picture: str
    box: Box
    """One of those faces."""


class Persons(Model):
    people: list[Person]
    """In the order of their names."""


class ListPeople(Request[Persons]):
    """List the people who have been named. A `text` or `face` stage with the name finds their pictures."""

    service = "people"
    collection: Names = Field(default=[DEFAULT_COLLECTION])


class RenamedPerson(Persons):
    merged: bool
    """Whether the new name was in use already, so that two people became one."""
    undo: str
    """Pass this to `UndoPersonRename` within 30 days."""


class RenamePerson(Request[RenamedPerson]):
    """Change a name on all its faces. If the new name is in use, the two become one person."""

    service = "people"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    name: PersonName
    to: PersonName


class UndoPersonRename(Request[Changed]):
    """Restore the names and denials from before one of your renames, which separates two merged people again.

    A face whose name has been changed or removed since is left as it is, and its picture is counted in `kept`.
    """

    service = "people"
    undo: Name | None = None
    """From the rename's reply. By default, your latest rename that has not been undone."""


class ForgetPerson(Request[Persons]):
    """Take a name off all its faces."""

    service = "people"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    name: PersonName


class ForgetAllPeople(Request[Persons]):
    """Delete every name and denial in some collections, also those of orphans. This cannot be undone."""

    service = "people"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
