"""What people type or say, turned into stages; and what to try next."""

from datetime import date
from typing import Literal

from pydantic import Field

from inkling import limits
from inkling.messages import DEFAULT_COLLECTION, Count, Model, Name, Names, Request, Revision, Text
from inkling.search import Chain, Combine, Stage

Action = Literal["search", "combine", "back", "new", "more", "send", "help"]


class Understanding(Model):
    action: Action
    """`search`: add `stages` to the chain. `combine`: change how the last stage joins the chain. `back`: undo the last
    step. `new`: start again, with `stages` if there are any. `more`: the next page. `send`: the originals of
    `pictures`."""
    stages: list[Stage] = Field(default_factory=list)
    combine: Combine | None = None
    pictures: list[str] = Field(default_factory=list)
    said: str
    """How the text was understood, in a few plain words."""


class Understand(Request[Understanding]):
    """Turn typed or spoken text into stages or a command. Whatever is not a command is a search."""

    service = "orchestrator"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    text: Text
    shown: list[Name] = Field(default_factory=list, max_length=limits.HITS_PER_PAGE)
    """The ids of the pictures that the user sees, from number 1 on, for "like 3"."""
    today: date | None = None
    """For "last summer"; the server's date if absent."""


class Choice(Model):
    label: str
    pictures: int
    """How many of the leading hits it fits."""
    stage: Stage


class Advice(Model):
    said: str | None = None
    """Such as "These differ most in colour"; absent if nothing would split the hits."""
    choices: list[Choice] = Field(default_factory=list)


class Advise(Request[Advice]):
    """Suggest the clue that would best split the leading hits of a chain."""

    service = "orchestrator"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    stages: Chain
    revision: Revision | None = None


class GetAdvice(Request[Advice]):
    """Suggest the clue that would best split the leading hits at a session's stage."""

    service = "orchestrator"
    session: Name
    node: Count
