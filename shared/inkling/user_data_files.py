"""The export file: JSON Lines, with one `UserData` page on each line."""

import codecs
from collections.abc import Iterable, Iterator, Sequence

from pydantic import ValidationError

from inkling.errors import Invalid
from inkling.messages import Asker
from inkling.user_data import ExportUserData, ImportUserData

FILE_NAME = "inkling-user-data.jsonl"
MEDIA_TYPE = "application/jsonl"


def export_lines(services: Asker, collections: Sequence[str] = ()) -> Iterator[bytes]:
    """Yield the lines of an export of `collections`, or of all readable collections if it is empty."""
    request = ExportUserData(collections=list(collections) or None)
    while True:
        page = services.ask(request)
        yield page.model_dump_json(exclude_defaults=True).encode() + b"\n"
        if page.next is None:
            return
        request = request.model_copy(update={"after": page.next})


def parse_pages(lines: Iterable[bytes]) -> Iterator[ImportUserData]:
    """Yield the pages of an export file. Raises `Invalid` for an invalid page, and for an empty or truncated file."""
    page = None
    for line_number, document in _split_documents(lines):
        try:
            page = ImportUserData.model_validate_json(document.removeprefix(codecs.BOM_UTF8))
        except ValidationError as error:
            raise Invalid(f"line {line_number} is not a page of an export: {Invalid.explaining(error)}") from None
        yield page
    if page is None:
        raise Invalid("the export file is empty")
    if page.next is not None:
        raise Invalid(f"the export file is truncated: the page after {page.next!r} is missing")


def _split_documents(lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield each JSON document with the number of its first line. A formatter may have indented the documents."""
    buffered: list[bytes] = []
    first_line_number = 0
    for line_number, line in enumerate(lines, 1):
        if not buffered and not line.strip():
            continue
        first_line_number = first_line_number if buffered else line_number
        buffered.append(line)
        if line.startswith(b"}") or (len(buffered) == 1 and line.strip().removeprefix(codecs.BOM_UTF8) != b"{"):
            yield first_line_number, b"".join(buffered)
            buffered = []
    if buffered:
        yield first_line_number, b"".join(buffered)
