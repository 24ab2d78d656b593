"""`inkling user` and `inkling token`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from inkling_cli.common import ask, printable, warn, with_settings

if TYPE_CHECKING:
    from inkling.access import Account
    from inkling_runtime.wiring import Settings

_read = click.option("--read", multiple=True, metavar="COLLECTION", help="May search and download it. Repeatable.")
_manage = click.option("--manage", multiple=True, metavar="COLLECTION", help="May also change it. Repeatable.")


@click.group()
def user() -> None:
    """Accounts, which a server needs on any address but loopback."""


@user.command("add")
@click.argument("name")
@_read
@_manage
@click.option("--admin", is_flag=True, help="May manage every collection, and see the services.")
@with_settings
def add_user(settings: Settings, name: str, read: tuple[str, ...], manage: tuple[str, ...], admin: bool) -> None:
    """Make an account. Without any right named, it may read the collection that the settings name.

    The password is asked for, or read from standard input.
    """
    from inkling.access import AddUser

    rights = _rights(read if read or manage or admin else (settings.collection,), manage)
    _show(ask(settings, AddUser(name=name, password=_password(), admin=admin, rights=rights)))


@user.command("edit")
@click.argument("name")
@_read
@_manage
@click.option("--deny", multiple=True, metavar="COLLECTION", help="Take all rights on it away. Repeatable.")
@click.option("--admin/--no-admin", default=None)
@click.option("--password", is_flag=True, help="Set a new password, which ends the user's logins.")
@with_settings
def edit_user(
    settings: Settings,
    name: str,
    read: tuple[str, ...],
    manage: tuple[str, ...],
    deny: tuple[str, ...],
    admin: bool | None,
    password: bool,
) -> None:
    """Change an account's rights or password."""
    from inkling.access import EditUser

    rights = _rights(read, manage) | dict.fromkeys(deny)
    _show(ask(settings, EditUser(name=name, password=_password() if password else None, admin=admin, rights=rights)))


@user.command("remove")
@click.argument("name")
@with_settings
def remove_user(settings: Settings, name: str) -> None:
    """Delete an account and its tokens. Its saved searches pass to the machine's owner."""
    from inkling.access import RemoveUser

    ask(settings, RemoveUser(name=name))
    click.echo(f"Removed {name}.")


@user.command("list")
@with_settings
def list_users(settings: Settings) -> None:
    """List the accounts and their rights."""
    from inkling.access import ListUsers

    if not (accounts := ask(settings, ListUsers()).accounts):
        warn("There are no accounts; `inkling user add NAME` makes one.")
    for account in accounts:
        _show(account)


@click.group()
def token() -> None:
    """API tokens, for other programs."""


@token.command("add")
@click.argument("name", metavar="USER")
@click.option("--label", default="token", help="What it is for.")
@with_settings
def add_token(settings: Settings, name: str, label: str) -> None:
    """Print a new token with the user's rights. It cannot be shown again."""
    from inkling.access import CreateToken

    click.echo(ask(settings, CreateToken(user=name, label=label)).secret)


@token.command("list")
@with_settings
def list_tokens(settings: Settings) -> None:
    """List the tokens by number."""
    from inkling.access import ListTokens

    for each in ask(settings, ListTokens()).tokens:
        click.echo(printable(f"{each.id:4}  {each.user}  {each.made:%Y-%m-%d}  {each.label}"))


@token.command("revoke")
@click.argument("number", type=int)
@with_settings
def revoke_token(settings: Settings, number: int) -> None:
    """End a token at once."""
    from inkling.access import RevokeToken

    ask(settings, RevokeToken(token=number))
    click.echo(f"Revoked token {number}.")


COMMANDS: list[click.Command] = [user, token]


def _rights(read: tuple[str, ...], manage: tuple[str, ...]) -> dict[str, Any]:
    return dict.fromkeys(read, "read") | dict.fromkeys(manage, "manage")


def _password() -> str:
    if sys.stdin.isatty():
        return click.prompt("Password", hide_input=True, confirmation_prompt=True)
    return sys.stdin.readline().rstrip("\r\n")


def _show(account: Account) -> None:
    rights = [f"{right}s {name}" for name, right in account.rights.items()]
    click.echo(printable(f"{account.name}: {'administrator' if account.admin else ', '.join(rights) or 'no rights'}"))
