"""A session is a stored tree of stages. Each stage stands for the chain from the root down to it."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field

from inkling.errors import NotFound
from inkling.messages import DEFAULT_COLLECTION, Content, Count, Done, Model, Name, Names, Request, Revision
from inkling.search import Chain, Results, ResultsPage, Stage, Weight

Order = Literal["score", "newest", "oldest"]


class Node(Model):
    id: int
    parent: int | None
    stage: Stage
    revision: int
    """The state of the library that this stage shows, until it is refreshed."""


class SessionSummary(Model):
    id: str
    collection: list[str]
    name: str | None
    """A session with a name is a saved search: it is listed, and never expires."""
    current: int | None
    """The stage that was last added or chosen."""
    used: datetime
    """In UTC."""
    order: Order = "score"
    """The order of the good hits, for a request for results that gives none."""
    fold: bool = False
    """Whether duplicates are folded, for a request for results that does not say."""


class Session(SessionSummary):
    nodes: list[Node]
    mine: bool = True
    """Whoever may read its collections can look at someone else's session, and copy it, but not change it."""

    def path_to(self, node: int | None) -> list[Node]:
        """The chain that ends at a node; empty for None, the root."""
        by_id = {each.id: each for each in self.nodes}
        if node is not None and node not in by_id:
            raise NotFound(f"the session has no stage {node}")
        path = []
        while node is not None:
            path.append(by_id[node])
            node = by_id[node].parent
        return path[::-1]


class Sessions(Model):
    sessions: list[SessionSummary]


class CreateSession(Request[Session]):
    """Start an empty session."""

    service = "orchestrator"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    name: Name | None = None


class ListSessions(Request[Sessions]):
    """List the saved searches."""

    service = "orchestrator"


class _InSession(Model):
    session: Name


class GetSession(_InSession, Request[Session]):
    """Get a session's whole tree."""

    service = "orchestrator"


class CopySession(_InSession, Request[Session]):
    """Make a session of your own from one that was shared with you."""

    service = "orchestrator"


class UpdateSession(_InSession, Request[Session]):
    """Name a session (null takes the name away), go back to one of its stages, or set its order and folding."""

    service = "orchestrator"
    name: Name | None = None
    current: Count | None = None
    order: Order = "score"
    fold: bool = False
    """As with every field here, it stays as it is if omitted."""


class DeleteSession(_InSession, Request[Done]):
    """Forget a session."""

    service = "orchestrator"


class RefreshSession(_InSession, Request[Session]):
    """Bring every stage up to date with the library."""

    service = "orchestrator"


class AddStages(_InSession, Request[Session]):
    """Add a chain below `parent`, or from the root, and make its end current. Stages already there are reused."""

    service = "orchestrator"
    parent: Count | None = None
    stages: Chain
    revision: Revision | None = None
    """The state of the library for the new stages to show; the latest if absent."""


class _AtNode(_InSession):
    node: Count


class EditStage(_AtNode, Request[Session]):
    """Replace a stage, or change only its weight or muting. The stages below it follow."""

    service = "orchestrator"
    stage: Stage | None = None
    weight: Weight | None = None
    muted: bool | None = None


class RemoveStage(_AtNode, Request[Session]):
    """Remove a stage. The stages below it move up."""

    service = "orchestrator"


class GetResults(_AtNode, ResultsPage, Request[Results]):
    """Get a page of the results of the chain that ends at a stage. `order` and `fold` default to the session's."""

    service = "orchestrator"

    def with_defaults_of(self, session: SessionSummary) -> Self:
        omitted_fields = {"order", "fold"} - self.model_fields_set
        return self.model_copy(update={name: getattr(session, name) for name in omitted_fields})


class GetUpload(Request[Content]):
    """Get a picture that a session has stored, as PNG."""

    service = "orchestrator"
    upload: Name
