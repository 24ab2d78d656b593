"""Pictures that other programs add and remove. A submission is stored before it is acknowledged, and done in order."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from inkling import limits
from inkling.errors import TooLarge
from inkling.messages import DEFAULT_COLLECTION, Model, Name, Request, Text
from inkling.search import FileBytes

REF = "ref"
"""The field under which a caller's own ids are found in filters."""

Fields = Annotated[dict[Name, Text], Field(max_length=limits.FIELDS)]


class Submission(Model):
    id: str
    collection: str
    state: Literal["waiting", "searchable", "removed", "failed"]
    pictures: list[str] = Field(default_factory=list)
    """The ids of those that were added, one for each page of the file, or removed."""
    ref: str | None = None
    fields: dict[str, str] = Field(default_factory=dict)
    error: str | None = None


class AddPicture(Request[Submission]):
    """Add a picture, given as exactly one of `data`, `url` and `path`. An event tells when it is searchable."""

    service = "indexer"
    collection: Name = DEFAULT_COLLECTION
    data: FileBytes | None = Field(default=None, repr=False)
    """The file, in base64, of at most 64 MiB. Inkling keeps it in a folder of its own."""
    name: Name | None = None
    """The file's name, for `data`."""
    url: Text | None = None
    """On the public internet."""
    path: Text | None = None
    """The whole path of a file under one of the collection's folders."""
    ref: Name | None = None
    """Your own id for it. A picture that had this id before, and has no other, is removed."""
    fields: Fields = Field(default_factory=dict)
    """Your own fields. They come back in hits and events, and work in queries, filters and removal."""

    @field_validator("data")
    @classmethod
    def _check_data_size(cls, data: bytes | None) -> bytes | None:
        if data and len(data) > limits.UPLOAD_BYTES:  # pydantic would turn a ValueError into status 422
            raise TooLarge(f"data has {len(data):,} bytes; a picture may be at most {limits.UPLOAD_BYTES >> 20} MiB")
        return data

    @field_validator("fields")
    @classmethod
    def _spares_ref(cls, fields: dict[str, str]) -> dict[str, str]:
        if REF in fields:
            raise ValueError(f"{REF!r} is given beside the fields, not among them")
        return fields

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if sum(way is not None for way in (self.data, self.url, self.path)) != 1:
            raise ValueError("give the picture as exactly one of data, url and path")
        return self


class RemovePictures(Request[Submission]):
    """Take pictures out of a collection. Files in your own folders are left alone, and excluded from then on."""

    service = "indexer"
    collection: Name = DEFAULT_COLLECTION
    pictures: list[Name] = Field(default_factory=list, max_length=limits.HITS_PER_PAGE)
    refs: list[Name] = Field(default_factory=list, max_length=limits.HITS_PER_PAGE)
    """A picture goes with the last of its ids."""
    fields: Fields = Field(default_factory=dict)
    """Those that were added with all of these fields."""

    @model_validator(mode="after")
    def _names_some(self) -> Self:
        if not (self.pictures or self.refs or self.fields):
            raise ValueError("say which to remove, by pictures, refs or fields")
        return self


class GetSubmission(Request[Submission]):
    """See how far one of your submissions has come."""

    service = "indexer"
    submission: Name


class Event(Submission):
    """A submission has been done, or has failed."""

    number: int
    """Rises with each event. One may be delivered twice."""


class Events(Model):
    events: list[Event]


class ListEvents(Request[Events]):
    """List the events of your submissions of the last 30 days, in order."""

    service = "indexer"
    after: int = Field(default=0, ge=0, lt=2**31)
    """The `number` of the last one that you have seen."""
    limit: int = Field(default=100, ge=1, le=limits.HITS_PER_PAGE)
