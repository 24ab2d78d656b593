"""What does not come from a folder: catalogues in CSV, and pictures on the web."""

from typing import Annotated, Literal

from pydantic import Field

from inkling.indexing import Job
from inkling.messages import DEFAULT_COLLECTION, Model, Name, Request, Text
from inkling.number_parsing import DecimalSeparator

CATALOGUE_BYTES = 256 * 2**20
"""A million rows of 250 characters."""
PROBLEMS_LISTED = 20_000

DateOrder = Literal["dmy", "mdy"]
Site = Literal["openverse", "commons"]


class RowProblem(Model):
    line: int
    """Where the row starts in the file, from 1."""
    kind: Literal["no file", "several files", "repeated", "cell"]
    """The first three are about the row. After `cell` the row is imported all the same."""
    cause: str


class ImportReport(Model):
    columns: list[str]
    date_columns: list[str]
    dated_by: str | None
    """The column that orders pictures which have no date of their own."""
    rows: int
    imported: int
    """Rows."""
    changed: int
    """Pictures."""
    notes: list[str]
    problems: list[RowProblem]
    problems_left_out: int


class ImportCatalogue(Request[ImportReport]):
    """Give pictures the columns of a CSV file's rows."""

    service = "indexer"
    timeout = 3600.0
    collection: Name = DEFAULT_COLLECTION
    data: bytes = Field(max_length=CATALOGUE_BYTES, repr=False)
    column: Name
    """The column that holds each picture's path, file name or stem."""
    any_extension: bool = False
    """Let `001.tif` name `001.jpg`."""
    encoding: Name | None = None
    """A Python codec name, such as `cp1251`. By default it is detected."""
    date_column: Name | None = None
    date_order: DateOrder | None = None
    decimal_separator: DecimalSeparator | None = None
    """Decides numbers with two readings, such as `12,000`. By default the other cells of the column do."""
    dry_run: bool = False


class Fetching(Model):
    """How pictures are downloaded."""

    collection: Name = DEFAULT_COLLECTION
    allow_private: bool = False
    """Allow addresses that are not on the public internet."""
    max_megabytes: float = Field(default=64, gt=0, le=2048)
    """Of one picture."""
    max_seconds: float = Field(default=60, gt=0, le=3600)
    """For one picture, redirects included."""
    contact: Annotated[str, Field(pattern=r"^[ -'*-~]{3,200}$")] | None = None
    """An e-mail address or a URL for the User-Agent header, at which a site's operators can reach you."""


class Urls(Model):
    urls: list[str] = Field(default_factory=list, repr=False)
    lists: list[bytes] = Field(default_factory=list, repr=False)
    """Text files with a URL on each line."""


class FetchUrls(Fetching, Urls, Request[Job]):
    """Index pictures on the web, keeping only descriptors and thumbnails.

    With no URLs, fetch those of the collection's web pictures that lack descriptors.
    """

    service = "indexer"


class Crawl(Fetching, Request[Job]):
    """Gather the free-to-use pictures that a site finds for some keywords."""

    service = "indexer"
    keywords: Annotated[Text, Field(pattern=r"\S")]
    site: Site | None = None
    """By default Commons if there is a `contact` but no Openverse credentials and no `api`; otherwise Openverse."""
    limit: int | None = Field(default=None, ge=1, le=10_000)
    """By default 100, or 20 from Openverse without credentials."""
    api: Text | None = Field(default=None, repr=False)
    """The address of the site's search API, if it is not the public one."""


class RemoveUrls(Urls, Request[Job]):
    """Take pictures on the web out of a collection. What users typed about them is kept."""

    service = "indexer"
    collection: Name = DEFAULT_COLLECTION
    everything: bool = False
