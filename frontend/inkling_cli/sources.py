"""`inkling import`, `fetch`, `crawl` and `unfetch`."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from inkling_cli.common import connected, interrupt_on_sigterm, printable, wait_for_workers, warn, with_settings
from inkling_cli.indexing import INTERRUPTED, follow
from inkling_cli.progress import counted, wait_for

if TYPE_CHECKING:
    from inkling.indexing import Job
    from inkling.messages import Request
    from inkling.sources import ImportReport
    from inkling_runtime.wiring import Settings


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--column", required=True, metavar="NAME", help="The column with each picture's path, file name or stem.")
@click.option("--any-extension", is_flag=True, help="Let 001.tif name 001.jpg.")
@click.option("--encoding", metavar="NAME", help="The file's encoding, such as cp1251.  [default: detected]")
@click.option("--date-column", metavar="NAME", help="The column that orders pictures with no date of their own.")
@click.option("--dates", "date_order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2024.")
@click.option(
    "--decimal", type=click.Choice(["point", "comma"]), help="The decimal separator, for numbers like 12,000."
)
@click.option("--dry-run", is_flag=True, help="Report, and change nothing.")
@with_settings
def import_(settings: Settings, file: BinaryIO, decimal: str | None, **options: Any) -> None:
    """Give indexed pictures the columns of a CSV catalogue.

    Importing again updates. Rows that match no file, or several, are listed and left out.
    """
    from inkling.sources import CATALOGUE_BYTES, ImportCatalogue

    data = file.read(CATALOGUE_BYTES + 1)
    if len(data) > CATALOGUE_BYTES:
        raise click.ClickException(f"the file is larger than {CATALOGUE_BYTES >> 20} MiB; import it in parts")
    options["decimal_separator"] = {"point": ".", "comma": ",", None: None}[decimal]
    request = ImportCatalogue(collection=settings.collection, data=data, **options)
    with connected(settings) as runtime:
        report = wait_for_workers(runtime, lambda: runtime.ask(request))
    for line in _report_lines(report, dry_run=request.dry_run):
        click.echo(printable(line))
    if not report.imported:
        raise click.ClickException("no row was imported")


def _report_lines(report: ImportReport, *, dry_run: bool) -> Iterable[str]:
    yield from (f"Line {problem.line}: {problem.cause}" for problem in report.problems)
    if report.problems_left_out:
        yield f"And {counted(report.problems_left_out, 'more problem')}."
    yield from report.notes
    yield f"Columns: {', '.join(report.columns)}"
    if report.date_columns:
        ordering = f"; {report.dated_by} orders pictures with no date of their own" if report.dated_by else ""
        yield f"Dates: {', '.join(report.date_columns)}{ordering}"
    imported, changed = ("would be imported", "would change") if dry_run else ("imported", "changed")
    rows, pictures = counted(report.rows, "row"), counted(report.changed, "picture")
    yield f"{report.imported:,} of {rows} {imported}; {pictures} {changed}."


def _fetching(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--contact", envvar="INKLING_CONTACT", help="Your e-mail address or URL, sent to the sites."),
        click.option("--max-seconds", type=float, help="For one download.  [default: 60]"),
        click.option("--max-megabytes", type=float, help="Of one download.  [default: 64]"),
        click.option("--allow-private", is_flag=True, help="Allow addresses on your own network."),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("sources", nargs=-1, metavar="[URL|LIST]...")
@_fetching
@with_settings
def fetch(settings: Settings, sources: tuple[str, ...], **options: Any) -> None:
    """Index pictures on the web, keeping only descriptors and thumbnails.

    A LIST is a file with a URL on each line, or - for standard input. Running it again goes on where it stopped.
    With no arguments, it fills in the descriptors that the collection's web pictures lack.
    """
    from inkling.sources import FetchUrls

    _run(settings, FetchUrls(collection=settings.collection, **_urls(sources), **_given(options)))


@click.command()
@click.argument("keywords", nargs=-1, required=True)
@click.option(
    "--site",
    type=click.Choice(["openverse", "commons"]),
    help="[default: commons with --contact, unless Openverse credentials are set; else openverse]",
)
@click.option(
    "--limit", type=int, help="How many results to take.  [default: 100; 20 from Openverse without credentials]"
)
@click.option("--api", metavar="URL", help="The site's search API, if not the public one.")
@_fetching
@with_settings
def crawl(settings: Settings, keywords: tuple[str, ...], **options: Any) -> None:
    """Gather free-to-use pictures from Openverse or Wikimedia Commons, with their licence and credit."""
    from inkling.sources import Crawl

    if options["site"] == "commons" and not options["contact"]:
        raise click.UsageError("Wikimedia's policy asks how to reach you: give --contact an e-mail address or a URL")
    _run(settings, Crawl(collection=settings.collection, keywords=" ".join(keywords), **_given(options)))


@click.command()
@click.argument("sources", nargs=-1, metavar="[URL|LIST]...")
@click.option("--all", "everything", is_flag=True, help="All that were fetched or crawled into the collection.")
@with_settings
def unfetch(settings: Settings, sources: tuple[str, ...], everything: bool) -> None:
    """Take pictures on the web out of a collection.

    What you typed about them is kept; see `inkling orphans`.
    """
    from inkling.sources import RemoveUrls

    if bool(sources) == everything:
        raise click.UsageError("give either URLs or --all")
    request = RemoveUrls(collection=settings.collection, everything=everything, **_urls(sources))
    with connected(settings) as runtime:
        job = wait_for(runtime, wait_for_workers(runtime, lambda: runtime.ask(request)))
    click.echo(printable(f"{counted(job.removed, 'picture')} left {job.collection!r}."))


COMMANDS: list[click.Command] = [import_, fetch, crawl, unfetch]


def _run(settings: Settings, request: Request[Job]) -> None:
    interrupt_on_sigterm()
    try:
        with connected(settings, fetch_model=True) as runtime:
            follow(runtime, wait_for_workers(runtime, lambda: runtime.ask(request)))
    except KeyboardInterrupt:
        carries_on = "The indexer's worker carries on with this run."
        warn(carries_on if settings.broker else "Stopped. What was indexed is kept; run this again to go on.")
        raise SystemExit(INTERRUPTED) from None


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _urls(sources: tuple[str, ...]) -> dict[str, Any]:
    return {
        "urls": [source for source in sources if "://" in source],
        "lists": [_read(source) for source in sources if "://" not in source],
    }


def _read(name: str) -> bytes:
    try:
        with click.open_file(name, "rb") as file:
            return file.read()
    except OSError as error:
        shown = name.rpartition("@")[2]  # it may be a URL that lacks its scheme, but not its password
        raise click.ClickException(printable(f"{shown} is neither a URL nor a list: {error.strerror}")) from None
