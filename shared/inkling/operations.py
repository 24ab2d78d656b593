"""The state of the services."""

from typing import Literal

from pydantic import Field

from inkling.messages import DEFAULT_COLLECTION, Done, Model, Name, Request

SHORT_MODEL_ID_LENGTH = 7
"""How much of a model's id is shown in messages."""


class ServiceState(Model):
    name: str
    workers: int
    """How many answer at this address; 0 if it is down."""
    waiting: int
    """Requests, and pictures to describe, that no worker has taken yet."""
    error: str | None = None
    """Why its worker cannot use a model that it needs. The worker keeps retrying."""


class Services(Model):
    services: list[ServiceState]
    dead_letters: int
    """Messages that could not be handled, and are kept for inspection."""


class ListServices(Request[Services]):
    """List each service and shard, with its workers and its backlog."""

    service = ""  # the wiring answers, so that this works whichever services are down


class WarmUp(Request[Done]):
    """Load what the modes' defaults need, and bring their indexes up to date, so that no search has to."""

    service = "orchestrator"
    collection: Name = DEFAULT_COLLECTION


class FetchModels(Request[Done]):
    """Make a mode's workers download and prepare its models now. Fails with the cause if a worker cannot."""

    service = ""  # the wiring forwards it to every shard
    timeout = 3600.0
    mode: Name


class WatchModels(Request[Done]):
    """Index in the background whatever a model lacks when it arrives or changes. `Watch` includes this."""

    service = "indexer"


class ModelStatus(Model):
    kind: str
    """`encoder` (the picture model), `ocr` or `face`."""
    name: str
    id: str
    """A digest of its content. Like `name`, it is empty for a configured model that is not available."""
    state: Literal["active", "pending", "configured"]
    """Searches use the `active` model. A `pending` one takes over once it has indexed the library. A `configured` one
    is set on the workers, and indexing with it has not started."""
    indexed: dict[str, int] = Field(default_factory=dict)
    """By collection, how many pictures it has indexed."""
    error: str | None = None
    """Why it cannot be loaded."""
