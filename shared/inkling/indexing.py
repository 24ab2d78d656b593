"""Bringing pictures in, and reading their originals."""

from typing import Literal

from pydantic import Field

from inkling.library import SkippedFile
from inkling.messages import DEFAULT_COLLECTION, Content, Count, Done, Model, Name, Request


class Job(Model):
    """One run of the indexer."""

    id: str
    collection: str
    state: Literal["waiting", "listing", "indexing", "done", "failed"]
    total: int = 0
    """Files that need work; known once the listing is over."""
    existing: int = 0
    """How many of `total` are in the catalog already: changed or moved files, and those that lack a descriptor."""
    done: int = 0
    added: int = 0
    """Pictures that have joined the collection."""
    unchanged: int = 0
    """Picture files that needed no work."""
    removed: int = 0
    """Pictures that have left the collection; for `Prune`, those forgotten."""
    skipped: list[SkippedFile] = Field(default_factory=list)
    """Filled in at the end of a run that was asked for, and left out of `ListJobs`. `ListSkipped` has them all."""
    videos: int = 0
    pdfs: int = 0
    """Files of the collection that are counted but not indexed."""
    notes: list[str] = Field(default_factory=list)
    rest: int = 0
    """Once words and examples find all pictures: the files left for the other modes. A short run does all at once."""
    late: int = 0
    """Once all else is done and searchable: the files left for slow work, such as reading the text in pictures."""
    error: str | None = None

    @property
    def finished(self) -> bool:
        return self.state in ("done", "failed")


class Jobs(Model):
    jobs: list[Job]


class IndexFolders(Request[Job]):
    """Add folders to a collection, and start bringing all of it up to date."""

    service = "indexer"
    collection: Name = DEFAULT_COLLECTION
    folders: list[bytes] = Field(default_factory=list)
    """Absolute paths, as the indexer's file system spells them."""
    methods: list[Name] = Field(default_factory=list)
    """Methods to turn on, as `mode.method`, a bare method or mode name, or `all`."""
    exclude: list[Name] = Field(default_factory=list)
    """Patterns to leave out from now on: of `folders`, or of all the collection's if none is given."""
    off: list[Name] = Field(default_factory=list)
    """Methods to turn off again, named as `methods` are. What only they had computed is erased."""
    confirm_deleted: bool = False
    """The files that are missing from `folders` were deleted on purpose, so those folders are not offline."""
    leave_late: bool = False
    """Leave the slow work, such as reading the text in pictures, to `Watch`."""


class SetMethods(Request[Job]):
    """Turn methods on for a collection, or off. Turning one off erases what only it had computed, and no typed data."""

    service = "indexer"
    collection: Name
    on: list[Name] = Field(default_factory=list, max_length=200)
    off: list[Name] = Field(default_factory=list, max_length=200)


class Watch(Request[Done]):
    """Follow every collection's folders, for as long as the indexer runs. Asking again does no harm."""

    service = "indexer"


class RemoveFolders(Request[Job]):
    """Take folders out of a collection. Their files are not touched, and nothing is forgotten."""

    service = "indexer"
    collection: Name = DEFAULT_COLLECTION
    folders: list[bytes] = Field(min_length=1)


class Prune(Request[Job]):
    """Forget the pictures that are in no collection, and outdated descriptors.

    Pictures with typed data and the examples of saved searches are kept.
    """

    service = "indexer"
    delete_orphans: list[Name] = Field(default_factory=list)
    """The ids of the orphans whose typed data is to be deleted too."""


class GetJob(Request[Job]):
    """Get a run's progress."""

    service = "indexer"
    job: Name


class ListJobs(Request[Jobs]):
    """List the runs that are under way, and each collection's last one."""

    service = "indexer"


class GetPreview(Request[Content]):
    """Get a picture at up to its full size, upright and in sRGB, in a format that browsers show."""

    service = "indexer"
    picture: Name
    side: int = Field(default=2048, ge=16, le=16_384)


class OriginalPart(Content):
    file: int
    """Pass it back for the following parts, so that they come from the same file."""
    name: str
    size: int
    """Of the whole file."""


class ReadOriginal(Request[OriginalPart]):
    """Read an original file from `offset` on, as much as fits in one message."""

    service = "indexer"
    picture: Name
    file: Count | None = None
    """One of the picture's files; the first available one if absent."""
    offset: int = Field(default=0, ge=0, lt=2**63)
