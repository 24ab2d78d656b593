"""The library, or what a chain finds, as labelled groups of similar pictures."""

from typing import Annotated, Literal

from pydantic import Field

from inkling import limits
from inkling.messages import DEFAULT_COLLECTION, Count, Model, Name, Names, Request, Revision
from inkling.search import Picture, Stage

Grouping = Literal["graph", "ca"]


class Group(Model):
    label: str
    size: int
    cover: Picture
    """Its most typical picture."""
    samples: list[Picture]
    """Up to three more, which show its range."""
    stage: Stage
    """A filter for its pictures, the most typical first. Add it to the chain to search within the group, and ask for
    that chain's overview to go deeper."""
    leftover: bool = False
    """These pictures fit no group, or are not yet indexed. Such groups come last."""
    paths: list[str] = Field(default_factory=list)
    """If they were asked for: every file that holds one of its pictures, each relative to its root."""


class Overview(Model):
    groups: list[Group]
    """The largest first. Each picture that is covered is in exactly one."""
    covered: int
    """How many pictures were grouped."""
    total: int
    """How many the collections hold, or the chain leaves."""
    notes: list[str]
    revision: int
    """The state of the library that is shown."""


class OverviewOptions(Model):
    method: Grouping = "graph"
    """`graph` finds communities among nearest neighbours; `ca` is Adaptive Competitive Agglomeration."""
    leaders: Annotated[int, Field(ge=1, le=limits.PICTURES_PER_STAGE)] | None = None
    """How many of the first hits to group. If absent: the good ones, but at least 200; and all of them where nothing
    ranks them, or the chain ends with a group."""
    paths: bool = False
    """List each group's paths."""


class GetOverview(OverviewOptions, Request[Overview]):
    """Group the results of a chain or, without stages, whole collections."""

    service = "overview"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    stages: list[Stage] = Field(default_factory=list, max_length=limits.STAGES)
    revision: Revision | None = None


class GetStageOverview(OverviewOptions, Request[Overview]):
    """Group the results of the chain that ends at a stage of a session."""

    service = "overview"
    session: Name
    node: Count
