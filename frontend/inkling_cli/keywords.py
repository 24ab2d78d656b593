"""`inkling keywords`."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inkling_cli.common import connected, printable, warn, with_settings
from inkling_cli.progress import counted

if TYPE_CHECKING:
    from inkling.keywords import Changed
    from inkling.messages import Asker
    from inkling.search import Box
    from inkling_runtime.wiring import Settings

TABLE = "keywords.csv"

_keyword = click.argument("keyword")
_pictures = click.argument("pictures", nargs=-1, required=True, metavar="PICTURE...")
_box = click.option("--box", metavar="X0,Y0,X1,Y1", help="The clip that shows it, in fractions of the picture.")
_scope = click.option(
    "--scope",
    multiple=True,
    metavar="COLLECTION",
    help="Write for this collection's readers alone.  [default: those who may read all collections with the picture]",
)
_json = click.option("--json", "as_json", is_flag=True, help="Print the API's reply.")


@click.group()
def keywords() -> None:
    """List, suggest, edit and export keywords. Picture files are never written to.

    A PICTURE is an indexed file, an indexed folder for all that it holds, or a picture's id.
    """


@keywords.command("list")
@click.argument("containing", default="")
@click.option("--limit", default=200, show_default=True)
@click.option("--offset", default=0, help="How many to pass over.")
@_json
@with_settings
def list_(settings: Settings, as_json: bool, **fields: Any) -> None:
    """List the keywords, each with the number of its pictures."""
    from inkling.keywords import ListKeywords

    with connected(settings) as runtime:
        reply = runtime.ask(ListKeywords(collection=[settings.collection], **fields))
    if as_json:
        click.echo(reply.model_dump_json().encode())
        return
    for each in reply.keywords:
        more = [each.clips and counted(each.clips, "clip"), each.suggested and f"{each.suggested:,} suggested"]
        click.echo(printable(f"{each.pictures:7,}  {each.text}" + "".join(f"  ({text})" for text in more if text)))
    warn(f"{counted(reply.total, 'keyword')} in all.")


@keywords.command()
@click.argument("picture")
@_json
@with_settings
def show(settings: Settings, picture: str, as_json: bool) -> None:
    """Show a picture's keywords, and those that are suggested for it."""
    from inkling.keywords import GetKeywords

    if Path(picture).is_dir():
        raise click.UsageError("give one picture, not a folder")
    with connected(settings) as runtime:
        first = picture_ids(runtime, settings, [picture])[0]
        reply = runtime.ask(GetKeywords(picture=first, collection=[settings.collection]))
    if as_json:
        click.echo(reply.model_dump_json().encode())
        return
    lines = [f"{each.weight:.2f}  {each.text}  ({each.source}{_clip(each.box)})" for each in reply.keywords]
    lines += [f"{each.weight:.2f}? {each.text}  (suggested by {each.source})" for each in reply.suggestions]
    lines += [f"   -  {text}  (dismissed)" for text in reply.dismissed]
    for line in lines:
        click.echo(printable(line))
    if not lines:
        warn("It has no keywords, and no tagged picture looks like it.")


@keywords.command()
@_keyword
@click.option("--limit", default=50, show_default=True)
@click.option("--confirm", type=click.FloatRange(0, 1), metavar="WEIGHT", help="Confirm all of at least this weight.")
@_json
@with_settings
def suggest(settings: Settings, keyword: str, limit: int, confirm: float | None, as_json: bool) -> None:
    """List the pictures for which a keyword is suggested."""
    from inkling.keywords import ListCandidates
    from inkling.library import location
    from inkling.limits import HITS_PER_PAGE

    most = limit if confirm is None else HITS_PER_PAGE
    with connected(settings) as runtime:
        reply = runtime.ask(ListCandidates(collection=[settings.collection], keyword=keyword, limit=most))
        reply.pictures = [each for each in reply.pictures if each.suggestion.weight >= (confirm or 0)]
        if as_json:
            click.echo(reply.model_dump_json().encode())
        for each in [] if as_json else reply.pictures:
            click.echo(printable(f"{each.suggestion.weight:.2f}? {location(each.root, each.path)}"))
        if confirm is not None and reply.pictures:
            _edit(runtime, [each.id for each in reply.pictures], add=[{"text": reply.pictures[0].suggestion.text}])
        else:
            warn(f"It is suggested for {counted(reply.total, 'picture')}.")


@keywords.command()
@_keyword
@_pictures
@_box
@click.option("--weight", default=1.0, help="How well it fits, above 0 and up to 1.  [default: 1]")
@_scope
@with_settings
def add(
    settings: Settings, keyword: str, pictures: tuple[str, ...], box: str | None, weight: float, scope: tuple[str, ...]
) -> None:
    """Put a keyword on pictures, or confirm it where it is suggested."""
    with connected(settings) as runtime:
        added = _placed(keyword, box) | {"weight": weight}
        _edit(runtime, picture_ids(runtime, settings, pictures), add=[added], scope=scope or None)


@keywords.command()
@_keyword
@_pictures
@_box
@_scope
@with_settings
def remove(
    settings: Settings, keyword: str, pictures: tuple[str, ...], box: str | None, scope: tuple[str, ...]
) -> None:
    """Take a keyword off pictures, or undo its dismissal."""
    with connected(settings) as runtime:
        _edit(runtime, picture_ids(runtime, settings, pictures), remove=[_placed(keyword, box)], scope=scope or None)


@keywords.command()
@_keyword
@_pictures
@with_settings
def dismiss(settings: Settings, keyword: str, pictures: tuple[str, ...]) -> None:
    """Take a keyword off pictures, and never suggest it for them again."""
    with connected(settings) as runtime:
        _edit(runtime, picture_ids(runtime, settings, pictures), dismiss=[keyword])


@keywords.command()
@_keyword
@click.argument("to")
@click.option("--dry-run", is_flag=True, help="Only report what would change.")
@click.option("--yes", is_flag=True, help="Merge without asking.")
@with_settings
def rename(settings: Settings, keyword: str, to: str, dry_run: bool, yes: bool) -> None:
    """Rename a keyword on every picture. An existing name merges the two; in a terminal, you are asked first."""
    from inkling.keywords import RenameKeyword

    request = RenameKeyword(collection=[settings.collection], keyword=keyword, to=to)
    with connected(settings) as runtime:
        preview = runtime.ask(request.model_copy(update={"dry_run": True}))
        if preview.merged:
            warn(f"{to!r} is on {counted(preview.existing, 'picture')} already, so this merges the two keywords.")
        if dry_run:
            warn(f"Would change {counted(preview.pictures, 'picture')}.")
            return
        if preview.merged and not yes and sys.stdin.isatty():
            click.confirm("Merge them?", abort=True, err=True)
        _report([reply := runtime.ask(request)])
    if reply.undo:
        warn(f"To undo it: inkling keywords undo {reply.undo}")


@keywords.command()
@click.argument("rename_id", required=False)
@with_settings
def undo(settings: Settings, rename_id: str | None) -> None:
    """Undo a rename or merge of the last 30 days; by default, the latest."""
    from inkling.keywords import UndoRename

    with connected(settings) as runtime:
        report_undo(runtime.ask(UndoRename(undo=rename_id)), "keyword")


def report_undo(reply: Changed, subject: str) -> None:
    warn(f"Restored {counted(reply.pictures, 'picture')}.")
    if reply.kept:
        warn(f"Skipped {counted(reply.kept, 'picture')} on which the {subject} has been changed since.")


@keywords.command()
@_keyword
@click.confirmation_option(prompt="Take it off every picture? This cannot be undone.")
@with_settings
def delete(settings: Settings, keyword: str) -> None:
    """Take a keyword off every picture."""
    from inkling.keywords import DeleteKeyword

    with connected(settings) as runtime:
        _report([runtime.ask(DeleteKeyword(collection=[settings.collection], keyword=keyword))])


@keywords.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--format", "kind", type=click.Choice(["csv", "xmp"]), default="csv", show_default=True)
@click.option("--overwrite", is_flag=True, help="Replace files that are there, with all that they hold.")
@click.option("--beside-originals", is_flag=True, help="Allow writing into an indexed folder.")
@with_settings
def export(settings: Settings, folder: Path, kind: str, overwrite: bool, beside_originals: bool) -> None:
    """Write the keywords, notes and names of the pictures that you have annotated into FOLDER.

    As csv they make one file, keywords.csv. As xmp each picture gets a sidecar, in subfolders as in the library.
    """
    from inkling import keyword_files
    from inkling.keywords import ExportKeywords

    within = [settings.collection]
    with connected(settings) as runtime:
        first = runtime.ask(ExportKeywords(collection=within, limit=1))
        if not first.files:
            raise click.ClickException(
                "you have not put a keyword, note or name on any picture, so there is nothing to export"
            )
        files = keyword_files.sidecars(runtime, within)
        if kind == "csv":
            files = iter([(TABLE, "".join(keyword_files.table(runtime, within)).encode())])
        planned = {folder / name: content for name, content in files}
    if not beside_originals:
        _refuse_the_library({file.parent for file in planned}, first.folders)
    present = set() if overwrite else set(filter(os.path.lexists, planned))
    written = [file for file, content in planned.items() if file not in present and _write(file, content, overwrite)]
    click.echo(printable(f"Wrote {counted(len(written), 'file')} into {folder}."))
    if present:
        message = f"left {counted(len(present), 'existing file')} alone, such as {min(present)}; --overwrite replaces"
        raise click.ClickException(printable(message + " them"))
    if len(written) < len(planned):
        raise click.ClickException(f"{counted(len(planned) - len(written), 'file')} could not be written")


COMMANDS: list[click.Command] = [keywords]


def _refuse_the_library(targets: set[Path], folders: list[str]) -> None:
    indexed = {Path(os.path.realpath(folder)) for folder in folders}
    for target in sorted(Path(os.path.realpath(target)) for target in targets):
        if indexed & {target, *target.parents}:
            raise click.ClickException(
                printable(f"{target} is in an indexed folder; choose another, or allow it with --beside-originals")
            )


def _write(file: Path, content: bytes, overwrite: bool) -> bool:
    """What is replaced is replaced whole, and a link is not followed."""
    draft = file.with_name(f".{os.getpid()}.inkling") if overwrite else file
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as opened:
            try:
                opened.write(content)
                opened.close()
                draft.replace(file)
            except OSError:
                draft.unlink()
                raise
    except OSError as error:
        warn(f"{file}: {error.strerror}")
        return False
    return True


def picture_ids(services: Asker, settings: Settings, pictures: Sequence[str]) -> list[str]:
    from inkling.keywords import FindPictures

    ids = dict.fromkeys(name for name in pictures if re.fullmatch("[0-9a-f]{32}", name) and not Path(name).exists())
    # A link to a file is indexed under its own name, and a folder under its real one.
    paths = (Path(name) for name in pictures if name not in ids)
    real = [os.fsencode(path.resolve() if path.is_dir() else path.parent.resolve() / path.name) for path in paths]
    requests = (FindPictures(collection=[settings.collection], paths=some) for some in _batches(real))
    return list(ids | dict.fromkeys(name for request in requests for name in services.ask(request).pictures))


def _batches(items: Sequence[Any]) -> Iterator[list[Any]]:
    from inkling.keywords import PICTURES_PER_EDIT

    rest = iter(items)
    return iter(lambda: list(islice(rest, PICTURES_PER_EDIT)), [])


def _edit(services: Asker, ids: list[str], **changes: Any) -> None:
    from inkling.keywords import EditKeywords

    _report([services.ask(EditKeywords.model_validate({"pictures": some, **changes})) for some in _batches(ids)])


def _report(replies: Sequence[Changed]) -> None:
    warn(f"Changed {counted(sum(reply.pictures for reply in replies), 'picture')}.")
    if kept := sum(reply.kept for reply in replies):
        warn(f"It stays on {counted(kept, 'picture')}, where it comes from the file, an import or the web.")


def _placed(keyword: str, box: str | None) -> dict[str, Any]:
    return {"text": keyword, "box": box.split(",") if box else None}


def _clip(box: Box | None) -> str:
    return f", at {','.join(f'{side:.3f}' for side in box)}" if box else ""
