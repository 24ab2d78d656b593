"""Files that hold the same picture. Nothing here changes or deletes a file."""

from typing import Literal

from pydantic import Field

from inkling.messages import DEFAULT_COLLECTION, Model, Name, Names, Paged, Request
from inkling.search import Picture

LISTED = 100
"""The most files that a list shows of one group."""


AnnotationKind = Literal["note", "keywords", "names"]


class Copy(Picture):
    """One file of a group. Identical files are one picture, so they share an `id`; `paths` has this file alone."""

    format: str
    size: int
    """Of the whole file, in bytes."""
    kind: Literal["best", "identical", "similar"]
    """`identical` has the same bytes as a file before it in the group. `similar` was resized, saved again or edited."""
    annotated: list[AnnotationKind] = Field(default_factory=list)
    """What users have typed on this picture, which identical files share; `keywords` also for the file's own."""


class DuplicateGroup(Model):
    count: int
    """How many files it has. At most the first 100 are listed, unless the group was asked for by `picture`."""
    copies: list[Copy]
    """The best first."""
    spare: int
    """The bytes of all files but the best, leaving out files of several pages."""


class DuplicateGroups(Model):
    total: int
    """How many groups there are."""
    spare: int
    """Their spare bytes together."""
    groups: list[DuplicateGroup]
    """Those with the most spare bytes first."""
    pending: int
    """How many pictures are still being compared. Ask again to see their groups too."""
    unindexed: int
    """How many cannot be compared until the indexer has been over them."""


class ListDuplicates(Paged, Request[DuplicateGroups]):
    """List the groups of copies, resizes, re-encodings and light edits, each with its best copy first."""

    service = "duplicates"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    picture: Name | None = None
    """Give only the group of the picture with this id, if it has one."""
