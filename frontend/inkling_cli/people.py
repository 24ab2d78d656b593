"""`inkling people`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inkling_cli.common import ask, connected, printable, warn, with_settings
from inkling_cli.confirmation import confirm_deletion
from inkling_cli.progress import counted

if TYPE_CHECKING:
    from inkling.messages import Request
    from inkling.people import Faces, Persons
    from inkling_runtime.wiring import Settings

_picture = click.argument("picture")
_name = click.argument("name")
_json = click.option("--json", "as_json", is_flag=True, help="Print the API's reply.")


def _about_a_face(command: Callable[..., None]) -> Callable[..., None]:
    face = click.option("--face", type=click.IntRange(1), metavar="N", help="Which face, as `show` numbers them.")
    box = click.option("--box", metavar="X0,Y0,X1,Y1", help="Or where it is, in fractions of the picture.")
    scope = click.option("--scope", multiple=True, metavar="COLLECTION", help="Write for this collection's readers.")
    return face(box(scope(_json(with_settings(command)))))


@click.group()
def people() -> None:
    """Name faces, so that a search for the name finds the person.

    Turn faces on first, with `inkling index --methods face`. A PICTURE is an indexed file, or a picture's id.
    """


@people.command("list")
@_json
@with_settings
def list_(settings: Settings, as_json: bool) -> None:
    """List the people who have been named."""
    from inkling.people import ListPeople

    _print_people(ask(settings, ListPeople(collection=[settings.collection])), as_json)


@people.command()
@_picture
@_json
@with_settings
def show(settings: Settings, picture: str, as_json: bool) -> None:
    """Number a picture's faces from left to right. A name with "?" is inferred."""
    from inkling.people import ListFaces

    _about_picture(settings, ListFaces, picture, as_json)


@people.command("name")
@_picture
@_name
@_about_a_face
def name_(settings: Settings, **given: Any) -> None:
    """Say whose face this is."""
    from inkling.people import NameFace

    _about_picture(settings, NameFace, **given)


@people.command()
@_picture
@_name
@_about_a_face
def deny(settings: Settings, **given: Any) -> None:
    """Say that this face is not that person."""
    from inkling.people import DenyName

    _about_picture(settings, DenyName, **given)


@people.command()
@_picture
@_about_a_face
def clear(settings: Settings, **given: Any) -> None:
    """Take back what was said about a face."""
    from inkling.people import ClearFace

    _about_picture(settings, ClearFace, **given)


@people.command()
@_name
@click.argument("to", metavar="NEW_NAME")
@_json
@with_settings
def rename(settings: Settings, name: str, to: str, as_json: bool) -> None:
    """Change a name on all its faces, or merge two people."""
    from inkling.people import RenamePerson

    _print_people(reply := ask(settings, RenamePerson(collection=[settings.collection], name=name, to=to)), as_json)
    if reply.merged:
        warn(f"{to!r} existed already, so the two people are now one.")
    warn(f"To undo it: inkling people undo {reply.undo}")


@people.command("undo")
@click.argument("rename_id", required=False)
@with_settings
def undo_rename(settings: Settings, rename_id: str | None) -> None:
    """Undo a rename or merge of the last 30 days; by default, the latest."""
    from inkling.people import UndoPersonRename
    from inkling_cli.keywords import report_undo

    report_undo(ask(settings, UndoPersonRename(undo=rename_id)), "name")


@people.command()
@_name
@_json
@with_settings
def forget(settings: Settings, name: str, as_json: bool) -> None:
    """Take a name off all its faces."""
    from inkling.people import ForgetPerson

    _print_people(ask(settings, ForgetPerson(collection=[settings.collection], name=name)), as_json)


@people.command("forget-all")
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
@with_settings
def forget_all(settings: Settings, yes: bool) -> None:
    """Delete all names and denials of the collection. Turning faces off does not."""
    from inkling.people import ForgetAllPeople

    if not (yes or confirm_deletion(f"Delete all names in {settings.collection!r}? This cannot be undone.")):
        raise click.ClickException("nothing was deleted; confirm at a terminal, or pass --yes")
    ask(settings, ForgetAllPeople(collection=[settings.collection]))
    click.echo("All names are deleted.")


@people.command("delete-unconfirmed")
@_picture
@_name
@_json
@with_settings
def delete_unconfirmed(settings: Settings, **given: Any) -> None:
    """Delete a name that an edit left without a face."""
    from inkling.people import DeleteUnconfirmedName

    _about_picture(settings, DeleteUnconfirmedName, **given)


def _about_picture(
    settings: Settings,
    request: type[Request[Faces]],
    picture: str,
    as_json: bool,
    face: int | None = None,
    box: str | None = None,
    scope: tuple[str, ...] = (),
    **fields: Any,
) -> None:
    from inkling.people import ListFaces
    from inkling_cli.keywords import picture_ids

    if face and box:
        raise click.UsageError("give --face or --box, not both")
    if Path(picture).is_dir():
        raise click.UsageError("give one picture, not a folder")
    with connected(settings) as runtime:
        fields["picture"] = picture_ids(runtime, settings, [picture])[0]
        if scope:
            fields["scope"] = scope
        if box:
            fields["box"] = box.split(",")
        elif "box" in request.model_fields:
            found = runtime.ask(ListFaces(picture=fields["picture"])).faces
            if face and face > len(found):
                raise click.UsageError(f"there is no face {face}: the picture has {counted(len(found), 'face')}")
            if not face and len(found) != 1:
                raise click.UsageError(f"{counted(len(found), 'face')} found; say which is meant, with --face or --box")
            fields["box"] = found[(face or 1) - 1].box
        _print_faces(runtime.ask(request.model_validate(fields)), as_json)


def _print_faces(reply: Faces, as_json: bool) -> None:
    if as_json:
        click.echo(reply.model_dump_json().encode())
        return
    for number, face in enumerate(reply.faces, 1):
        name = f"{face.name}{'' if face.confirmed else '?'}" if face.name else "-"
        denied = f"  (not {', '.join(face.denied)})" if face.denied else ""
        click.echo(printable(f"{number:2}  {','.join(f'{edge:.2f}' for edge in face.box)}  {name}{denied}"))
    for name in reply.unconfirmed:
        click.echo(printable(f"    {name}: unconfirmed, since an edit left this name without a face"))
    if not reply.faces:
        warn("No face was found in it.")


def _print_people(reply: Persons, as_json: bool) -> None:
    if as_json:
        click.echo(reply.model_dump_json().encode())
        return
    for person in reply.people:
        click.echo(printable(f"{person.name}  ({counted(person.named, 'face')} named)"))
    if not reply.people:
        warn("Nobody is named. `inkling people name PICTURE NAME` names a face.")


COMMANDS: list[click.Command] = [people]
