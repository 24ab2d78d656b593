"""Accounts, their rights and their tokens."""

from datetime import datetime
from typing import Annotated, Literal, Protocol

from pydantic import AfterValidator, Field

from inkling.messages import Asker, Count, Done, Model, Name, Request

Right = Literal["read", "manage"]
UserName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$"), AfterValidator(str.lower)]
Password = Annotated[str, Field(min_length=8, max_length=1_000)]
Secret = Annotated[str, Field(max_length=1_000, repr=False)]


class Account(Model):
    name: str
    admin: bool
    """An administrator manages every collection, and may see the services and the metrics."""
    rights: dict[str, Right]
    """By collection. `manage` includes `read`."""


class Visitor(Asker, Protocol):
    """Asks on behalf of one outside caller, within their rights."""

    @property
    def request_id(self) -> str: ...

    @property
    def account(self) -> Account | None:
        """None for the machine's owner, and for someone who has not logged in."""


class Entrance(Protocol):
    def enter(self, token: str | None, request_id: str | None, *, trusted: bool) -> Visitor:
        """Without a token, a `trusted` caller is the machine's owner, and any other has no rights."""


class Identify(Request[Account]):
    service = "access"
    token: Secret


class GetAccount(Request[Account]):
    """Get your name and rights."""

    service = "access"


class Login(Model):
    secret: str = Field(repr=False)
    seconds: int
    """How long it lasts."""


class LogIn(Request[Login]):
    service = "access"
    name: Name
    password: Secret
    address: Name
    """Where the attempt comes from."""


class LogOut(Request[Done]):
    service = "access"
    token: Secret


class Accounts(Model):
    accounts: list[Account]


class ListUsers(Request[Accounts]):
    service = "access"


class AddUser(Request[Account]):
    service = "access"
    name: UserName
    password: Password = Field(repr=False)
    admin: bool = False
    rights: dict[Name, Right] = Field(default_factory=dict)


class EditUser(Request[Account]):
    service = "access"
    name: UserName
    password: Password | None = Field(default=None, repr=False)
    """A new one ends the user's logins."""
    admin: bool | None = None
    rights: dict[Name, Right | None] = Field(default_factory=dict)
    """Null takes a right away."""


class RemoveUser(Request[Done]):
    """Their tokens are deleted too. Their saved searches pass to the machine's owner."""

    service = "access"
    name: UserName


class Token(Model):
    id: int
    user: str
    label: str
    made: datetime
    """In UTC."""


class NewToken(Token):
    secret: str = Field(repr=False)
    """Send it as `Authorization: Bearer SECRET`. It is not kept, and cannot be shown again."""


class Tokens(Model):
    tokens: list[Token]


class CreateToken(Request[NewToken]):
    """Make an API token, which has its user's rights."""

    service = "access"
    label: Name
    user: UserName | None = None
    """Only the machine's owner can name someone else."""


class ListTokens(Request[Tokens]):
    """List your API tokens."""

    service = "access"


class RevokeToken(Request[Done]):
    """End one of your API tokens at once."""

    service = "access"
    token: Count
