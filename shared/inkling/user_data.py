"""What users have typed: its export and import, and the orphans, whose picture has left the collection."""

from datetime import date
from typing import Annotated, Final, Literal, Self

from pydantic import AfterValidator, Field, NaiveDatetime, model_validator

from inkling import limits
from inkling.indexing import Job
from inkling.library import PictureDetail
from inkling.messages import DEFAULT_COLLECTION, Content, Count, Done, Model, Name, Names, Paged, Request
from inkling.search import FileBytes, GivenBox, Stage
from inkling.sessions import Order

FORMAT: Final = "inkling-user-data-1"
MAX_RECORDS_PER_PAGE = 1_000
"""Of each list in one `UserData` page."""
MAX_ANNOTATIONS_PER_PICTURE = 10_000
MAX_THUMBNAIL_BYTES = 2**20


def _reject_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    return text


StoredText = Annotated[str, Field(max_length=2**20), AfterValidator(_reject_nul)]
"""An imported cell or a merged note may be longer than the text of a request."""
PictureId = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]


class ScopedRecord(Model):
    source: Literal["user", "face", "feedback", "import", "caller"]
    scope: list[Name] = Field(max_length=limits.COLLECTIONS)
    """It is visible to whoever may read all of these collections; if there are none, to administrators alone."""


class MetadataRecord(ScopedRecord):
    """The date, rating and position that an import or a caller has given a picture."""

    source: Literal["import", "caller"]
    earliest: NaiveDatetime | None = None
    latest: NaiveDatetime | None = None
    sort_date: NaiveDatetime | None = None
    rating: int | None = Field(default=None, ge=-1, le=5)
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)


class UserAnnotation(ScopedRecord):
    """A note, keyword, name or field."""

    field: StoredText
    """`note` or `keyword` for the source `user`, `person` for `face`, otherwise the name of a column or field."""
    text: StoredText
    box: GivenBox | None = None
    weight: float = Field(default=1.0, ge=-1, le=1)
    """Negative for a dismissed keyword or a denied name."""
    confirmed: bool = True
    """False for a suggestion, and for a box that could not be carried through an edit."""
    earliest: date | None = None
    latest: date | None = None
    number: float | None = None
    """A field's text as a range of dates, or as a number."""

    @model_validator(mode="after")
    def _validate_field(self) -> Self:
        fields = {"user": ("note", "keyword"), "feedback": ("keyword",), "face": ("person",)}.get(self.source)
        if fields and self.field not in fields:
            raise ValueError(f"field must be {' or '.join(fields)} for the source {self.source!r}, not {self.field!r}")
        if fields and not self.text.strip():
            raise ValueError(f"text must not be blank for the source {self.source!r}")
        if self.source == "face" and self.box is None:
            raise ValueError("box is required for the source 'face'")
        return self


class Orphan(Model):
    """Typed data whose picture has no file left, and for which no successor was found."""

    id: str
    """The id of the picture that has left."""
    collection: str
    root: str
    path: str
    """The picture's last path, relative to `root`. Both are empty if they are unknown."""
    page: int
    width: int
    height: int
    annotations: list[UserAnnotation]


class Orphans(Model):
    total: int
    orphans: list[Orphan]
    """The most recently removed first."""


class ListOrphans(Paged, Request[Orphans]):
    """List the notes, keywords, names and fields whose picture has left the collection."""

    service = "indexer"
    collection: Names = Field(default=[DEFAULT_COLLECTION])


class OrphanKey(Model):
    orphan: Name
    """The orphan's `id`."""
    collection: Name = DEFAULT_COLLECTION
    """The orphan's `collection`."""


class GetOrphanThumbnail(OrphanKey, Request[Content]):
    """Get the thumbnail of the picture that an orphan belonged to."""

    service = "indexer"


class AttachOrphan(OrphanKey, Request[PictureDetail]):
    """Move an orphan's data to a picture, which also keeps its own.

    Boxes follow the edit if the picture is an edit of the old one; otherwise they become unconfirmed.
    """

    service = "indexer"
    picture: Name


class DeleteOrphan(OrphanKey, Request[Done]):
    """Delete an orphan's notes, keywords, names and fields. This cannot be undone."""

    service = "indexer"


class ContentDigest(Model):
    digest: Name
    """The file's SHA-256, with a prefix if a sidecar rotates it."""
    page: Count = 0


class PictureRecord(Model):
    """The typed data of one picture in one collection, and what identifies the picture in another library."""

    id: PictureId
    collection: Name
    root: StoredText = ""
    path: StoredText = ""
    page: Count = 0
    width: int = Field(ge=1, lt=2**31)
    height: int = Field(ge=1, lt=2**31)
    annotations: list[UserAnnotation] = Field(max_length=MAX_ANNOTATIONS_PER_PICTURE)
    """Empty for a picture that is exported only because a saved search refers to it."""
    metadata: list[MetadataRecord] = Field(default_factory=list, max_length=MAX_RECORDS_PER_PAGE)
    digests: list[ContentDigest] = Field(default_factory=list, max_length=MAX_RECORDS_PER_PAGE)
    """Of the files that hold the picture."""
    thumbnail: Annotated[FileBytes, Field(max_length=MAX_THUMBNAIL_BYTES)] | None = None
    """A JPEG in base64, by which a file is recognised after it was saved again or edited."""


class NodeRecord(Model):
    id: Count
    parent: Count | None = None
    stage: Stage


class SearchRecord(Model):
    """A saved search."""

    id: Name
    name: Name
    collection: Names
    owner: Name | None = None
    """Only the machine's owner imports searches for other users."""
    current: Count | None = None
    used: NaiveDatetime
    order: Order = "score"
    fold: bool = False
    nodes: list[NodeRecord] = Field(max_length=limits.STAGES_PER_SESSION)

    @model_validator(mode="after")
    def _validate_tree(self) -> Self:
        node_ids: set[int | None] = {None}
        for node in self.nodes:
            if node.id in node_ids or node.parent not in node_ids:
                raise ValueError(f"node {node.id} must have a unique id and follow its parent {node.parent}")
            if any(image.data is not None for image in node.stage.images()):
                raise ValueError(f"node {node.id} must refer to its pictures by id or upload, not by data")
            node_ids.add(node.id)
        if self.current not in node_ids:
            raise ValueError(f"current is {self.current}, which is not the id of a node")
        return self


class UploadRecord(Model):
    """A sketch or example picture of a saved search."""

    search: Name
    """The `id` of a search in this page or an earlier one."""
    png: FileBytes
    """In base64. Stages refer to it by the first 32 hex digits of its SHA-256."""


class UserData(Model):
    """One page of an export."""

    format: Literal["inkling-user-data-1"]
    pictures: list[PictureRecord] = Field(default_factory=list, max_length=MAX_RECORDS_PER_PAGE)
    searches: list[SearchRecord] = Field(default_factory=list, max_length=MAX_RECORDS_PER_PAGE)
    uploads: list[UploadRecord] = Field(default_factory=list, max_length=MAX_RECORDS_PER_PAGE)
    next: Name | None = None
    """Pass this as `after` for the following page; null on the last."""


class ExportUserData(Request[UserData]):
    """Export notes, keywords, names, imported and callers' fields, orphans and saved searches, page by page."""

    service = "indexer"
    collections: Names | None = None
    """All that you may read, by default."""
    after: Name | None = None


class UserDataReport(Model):
    matched: int = 0
    """Picture records whose picture was found."""
    changed: int = 0
    """Those of them that added something. It is 0 when an export is imported a second time."""
    unmatched: list[Orphan] = Field(default_factory=list)
    """Picture records whose file is not in the collection. They are kept as orphans."""
    searches: int = 0
    """Saved searches that were added."""
    job: Job | None = None
    """After the last page: the job that looks for edited versions of the unmatched pictures."""


class ImportUserData(UserData, Request[UserDataReport]):
    """Import one page of an export; send the pages in order. Existing data is kept, and nothing is added twice."""

    service = "indexer"
    into: Name | None = None
    """Import everything into this collection, instead of those that the records name."""
