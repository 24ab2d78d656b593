"""A chain of stages, and what it finds."""

import base64
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from inkling import limits
from inkling.dates import DatePrecision
from inkling.messages import DEFAULT_COLLECTION, Count, Model, Name, Names, Paged, Request, Revision, Text

FILTER = "filter"
"""The mode that removes pictures, and gives no scores."""

Combine = Literal["sum", "whitelist", "expand"]
Aspect = Literal["theme", "colour", "layout"]
Weight = Annotated[float, Field(ge=-limits.WEIGHT, le=limits.WEIGHT)]


def _inside_the_frame(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    x0, y0, x1, y1 = box
    if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
        raise ValueError("a box is [x0, y0, x1, y1] in fractions of the picture, with x0 < x1 and y0 < y1")
    return box


Box = tuple[float, float, float, float]
"""x0, y0, x1, y1, in fractions of the upright picture."""
GivenBox = Annotated[Box, AfterValidator(_inside_the_frame)]


def _from_base64(value: object) -> object:
    """Also as `base64` wraps it, and as a browser's data URL."""
    if not isinstance(value, str):
        return value
    try:
        return base64.b64decode("".join(value.rpartition("base64,")[2].split()) + "==", altchars=b"-_")
    except ValueError:
        raise ValueError("this is not base64") from None


FileBytes = Annotated[bytes, BeforeValidator(_from_base64)]


class ImageRef(Model):
    """A picture, given in exactly one way."""

    data: FileBytes | None = None
    """A picture file, in base64."""
    id: Name | None = None
    """An indexed picture."""
    upload: Name | None = None
    """A picture that a session has stored; sessions report their pictures so."""

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if sum(way is not None for way in (self.data, self.id, self.upload)) != 1:
            raise ValueError("give a picture as exactly one of data, id and upload")
        return self


class Example(Model):
    """A picture that is liked or disliked."""

    image: ImageRef
    box: GivenBox | None = None
    weight: float = Field(default=1.0, ge=-10, le=10)
    """Negative for one that is not wanted; 0 passes it over."""
    aspect: Aspect | None = None
    """What about it is meant; everything if absent."""


class Stage(Model):
    """One clue, and how it joins those before it."""

    IMAGES: ClassVar[tuple[str, ...]] = ("image", "base", "erase")

    mode: Name
    method: Name | None = None
    """One of the mode's methods; the mode's default blend if absent."""
    options: dict[Name, bool | Annotated[int, Field(gt=-(2**53), lt=2**53)] | float | Text] = Field(
        default_factory=dict, max_length=32
    )
    text: Text | None = None
    """Words; for `color`, colour names or hex values; for `filter`, conditions such as `year:2019 -camera:canon`."""
    image: ImageRef | None = None
    base: ImageRef | None = None
    """A picture that the sketch in `image` is drawn over."""
    erase: ImageRef | None = None
    """A mask over `base`: what it marks is rubbed out, and counts for nothing."""
    box: GivenBox | None = None
    """The part of the picture that is meant."""
    examples: list[Example] = Field(default_factory=list, max_length=limits.EXAMPLES)
    """For `example` and `feedback`."""
    pictures: list[Name] | None = Field(default=None, max_length=limits.PICTURES_PER_STAGE)
    """For `filter`: keep only the pictures with these ids, such as a group of the overview."""
    combine: Combine = "sum"
    keep: Annotated[Count, Field(ge=1)] | None = None
    """For `whitelist`: how many of the previous hits to keep, instead of the good ones."""
    weight: Weight = 1.0
    """Negative means "unlike this"."""
    muted: bool = False
    """A muted stage stays in the chain and has no effect."""
    tag: Name | None = None
    """The caller's own mark, kept and returned as it is."""

    @model_validator(mode="after")
    def _holds_a_clue(self) -> Self:
        if self.erase and not self.base:
            raise ValueError("erase needs a base to rub out")
        if not ((self.text or "").strip() or self.image or self.base or self.examples or self.pictures is not None):
            raise ValueError("the query is empty: give the stage some text or an image")
        described = {(*vars(e.image).values(), e.box) for e in self.examples if e.box or not e.image.id}
        if len(described) > (most := limits.UPLOADED_EXAMPLES):
            raise ValueError(f"at most {most} examples may be uploads or parts of pictures; give the rest by id")
        if self.box and not self.image and not self.base:
            raise ValueError("box needs an image")
        if self.keep and self.combine != "whitelist":
            raise ValueError('keep needs "combine": "whitelist"')
        return self

    def images(self) -> Iterator[ImageRef]:
        yield from filter(None, (getattr(self, field) for field in self.IMAGES))
        yield from (example.image for example in self.examples)

    def with_images(self, replace: Callable[[ImageRef, str], ImageRef]) -> Self:
        """`replace` gets each picture, and the name of its field."""
        changes: dict[str, Any] = {name: replace(image, name) for name in self.IMAGES if (image := getattr(self, name))}
        examples = [each.model_copy(update={"image": replace(each.image, "an example")}) for each in self.examples]
        return self.model_copy(update=changes | {"examples": examples})


def _not_empty(stages: list[Stage]) -> list[Stage]:
    if not stages:
        raise ValueError("the query is empty: give at least one stage")
    return stages


Chain = Annotated[list[Stage], Field(max_length=limits.STAGES), AfterValidator(_not_empty)]


class Picture(Model):
    """What a list shows of one picture."""

    id: str
    collection: str
    root: str
    path: str
    """Relative to the root."""
    paths: list[str]
    """Every file that holds this picture, each relative to its own root."""
    page: int = 0
    """The page, from 0, in a file that has several."""
    width: int
    height: int
    title: str | None = None
    taken: datetime | None = None
    """In the photo's local time. With `taken_precision`, the start of the year, month or day."""
    taken_precision: DatePrecision | None = None
    """The smallest known unit of `taken`, if its time of day is unknown."""
    refs: list[str] = Field(default_factory=list)
    """The ids under which other programs have added it."""
    fields: dict[str, str] = Field(default_factory=dict)
    """The fields that they gave it."""


class Hit(Picture):
    score: float
    shares: list[float]
    """What each stage of the chain adds to the score."""
    boxes: list[Box]
    """Where the query was found, when the match is confident."""
    copies: list[str] = Field(default_factory=list)
    """With `fold`, the ids of the duplicates that this hit stands for."""


class StageSummary(Model):
    total: int
    """How many pictures are left after this stage."""
    notes: list[str]


class Results(Model):
    total: int
    """The size of the set."""
    good: int
    """How many leading hits are real matches; it may be 0."""
    hits: list[Hit]
    stages: list[StageSummary]
    notes: list[str]
    """What the user should know about these results: the notes of all stages."""
    revision: int
    """The state of the library that was searched. Pass it back for pages that do not shift."""
    newer: int
    """How many pictures have been added since that revision."""


class ResultsPage(Paged):
    order: Literal["score", "newest", "oldest"] = "score"
    """The order of the good hits; the rest always follow by score."""
    fold: bool = False
    """Show each group of duplicates once, as its best hit."""


class Search(ResultsPage, Request[Results]):
    """Run a chain of stages at once."""

    service = "orchestrator"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    stages: Chain
    revision: Revision | None = None


class MethodInfo(Model):
    name: str
    summary: str
    options: dict[str, Any]
    """A JSON Schema."""
    enabled: bool
    """Whether the collection has been indexed for it."""


class ModeInfo(Model):
    name: str
    summary: str
    inputs: list[str]
    """The stage fields that it reads: `text`, `image`, `base`, `examples`, `pictures`."""
    default: str
    methods: list[MethodInfo]
    outlines: bool = False
    """Whether it can outline parts of a picture, to be picked as the stage's box."""
    personal: bool = False
    """It recognises people, so it is off until it is turned on by name, and turning it off erases what it stored."""
    unavailable: str | None = None
    """Why the mode cannot do its whole job at the moment."""


class Modes(Model):
    modes: list[ModeInfo]


class ListModes(Request[Modes]):
    """List the modes, their methods and their options."""

    service = "orchestrator"
    collection: Names = Field(default=[DEFAULT_COLLECTION])


class Outline(Model):
    box: Box
    """Give this as the stage's box to search for the part."""
    polygon: list[tuple[float, float]] = Field(default_factory=list)
    """Its border, as x and y in fractions; empty if that is the box."""


class Outlines(Model):
    outlines: list[Outline]


class GetOutlines(Request[Outlines]):
    """Find the parts of a picture that a mode can search for: its regions, or its faces."""

    service = "orchestrator"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    mode: Name
    image: ImageRef


class Health(Model):
    status: Literal["ok"] = "ok"


class CheckHealth(Request[Health]):
    """Succeed once searches can be served."""

    service = "orchestrator"
