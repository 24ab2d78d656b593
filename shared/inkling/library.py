"""Pictures, what is known about them, and the state of the collections."""

from datetime import date

from pydantic import Field

from inkling.messages import DEFAULT_COLLECTION, Content, Model, Name, Names, Paged, Request, Text
from inkling.operations import ModelStatus
from inkling.search import Box, Picture


def location(root: str, path: str) -> str:
    """Where a file is: its whole path, or its URL."""
    return f"{root.rstrip('/')}/{path}" if root.startswith("/") else path


class Pictures(Model):
    total: int
    pictures: list[Picture]


class ListPictures(Paged, Request[Pictures]):
    """Browse the library, newest first."""

    service = "library"
    collection: Names = Field(default=[DEFAULT_COLLECTION])


class File(Model):
    """One place where a picture is kept."""

    id: int
    collection: str
    root: str
    path: str
    """Relative to the root; the URL, for a picture on the web."""
    page: int
    size: int
    format: str
    available: bool
    """Whether the original can be downloaded now: false while its root or drive is offline, and on the web."""


class Annotation(Model):
    field: str
    """`title`, `caption`, `keyword`, `camera`, the user's `note`, or the name of an imported column."""
    text: str
    source: str
    """`file`, `import`, `web`, `user`, `ocr`, `face` or `feedback`."""
    earliest: date | None = None
    """Where an imported text is a date, the first day that it may mean; absent for "before 1700"."""
    latest: date | None = None
    box: Box | None = None
    """The part of the picture that is meant."""
    scope: list[str] = Field(default_factory=list)
    """For typed and imported text: it is visible to those who may read all of these collections."""


class PictureDetail(Picture):
    files: list[File]
    annotations: list[Annotation]
    rating: int | None = None
    latitude: float | None = None
    longitude: float | None = None


class GetPicture(Request[PictureDetail]):
    """Get all that is known about a picture."""

    service = "library"
    picture: Name


class Annotate(Request[PictureDetail]):
    """Replace the user's own note, keywords or both on a picture. The file is never written to."""

    service = "library"
    picture: Name
    note: Text | None = None
    """An empty string deletes the note. Omitted or null, it stays as it is."""
    keywords: list[Name] | None = Field(default=None, max_length=200)
    """An empty list deletes the keywords. Omitted or null, they stay as they are."""
    scope: Names | None = None
    """Write for the readers of these collections, and change nothing in other scopes. By default, new text is visible
    only to those who may read all collections that contain the picture."""


class GetThumbnail(Request[Content]):
    """Get a picture's thumbnail."""

    service = "library"
    picture: Name


class Root(Model):
    path: str
    online: bool
    exclude: list[str] = Field(default_factory=list)
    """The patterns that are left out of it."""
    offline_directories: list[str] = Field(default_factory=list)
    """Subdirectories whose drive is disconnected, relative to `path`. Their pictures stay searchable."""


class CollectionStatus(Model):
    name: str
    roots: list[Root]
    pictures: int
    searchable: dict[str, int]
    """For each mode, how many pictures its default can judge."""
    skipped: int
    videos: int = 0
    """Files that are counted but not indexed, as are `pdfs`."""
    pdfs: int = 0


class Status(Model):
    collections: list[CollectionStatus]
    models: list[ModelStatus] = Field(default_factory=list)
    """The models that searches use, and those that are about to replace them."""
    revision: int
    """Increases whenever a picture, its files or its annotations change."""


class GetStatus(Request[Status]):
    """List the collections, their folders and how much of them is searchable."""

    service = "library"


class SkippedFile(Model):
    root: str
    path: str
    cause: str


class Skipped(Model):
    total: int
    files: list[SkippedFile]
    videos: int = 0
    """Files that are counted but not indexed, as are `pdfs`."""
    pdfs: int = 0


class ListSkipped(Paged, Request[Skipped]):
    """List the files that could not be indexed, each with the cause."""

    service = "library"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
