"""A selection as a list of paths, a CSV or a zip. Each is streamed, so a selection of any size fits in memory."""

import csv
import io
import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import batched, chain

import flask

from inkling import keyword_files, limits, user_data_files
from inkling.dates import format_date
from inkling.errors import InklingError, Invalid, NotFound
from inkling.harmless import harmless_cell, harmless_name
from inkling.indexing import ReadOriginal
from inkling.keyword_syntax import list_annotation_keywords
from inkling.keywords import ListKeywords
from inkling.library import GetPicture, GetStatus, PictureDetail, location
from inkling.messages import Asker
from inkling.search import FILTER, Search, Stage
from inkling_web.api import original_bytes, validated

COLUMNS = (
    *("id", "collection", "path", "page", "format", "bytes", "width", "height", "taken"),
    *("title", "caption", "keywords", "rating", "latitude", "longitude", "note", "people"),
)
LEFT_OUT = "not-included.txt"
MISSING_COUNT_HEADER = "X-Inkling-Missing"


def blueprint() -> flask.Blueprint:
    """Each POST takes a form whose field `ids` holds picture ids, separated by spaces."""
    export = flask.Blueprint("export", __name__)

    @export.post("/paths")
    def paths() -> flask.Response:
        selection = _selection()
        files = (file for picture in _details(flask.g.visitor, selection) for file in picture.files)
        lines = (f"{_one_line(location(file.root, file.path))}\n" for file in files)
        return _send_selection(selection, lines, "paths.txt", "text/plain")

    @export.post("/csv")
    def table() -> flask.Response:
        selection = _selection()
        return _send_selection(selection, _csv(_details(flask.g.visitor, selection)), "pictures.csv", "text/csv")

    @export.post("/zip")
    def archive() -> flask.Response:
        selection = _selection()
        return _send_selection(selection, _zip(flask.g.visitor, selection), "pictures.zip", "application/zip")

    @export.get("/user-data")
    def export_user_data() -> flask.Response:
        lines = user_data_files.export_lines(flask.g.visitor)
        first_line = next(lines)  # an error can be reported only before the download starts
        name = user_data_files.FILE_NAME.removeprefix("inkling-")
        return _attachment(chain([first_line], lines), name, user_data_files.MEDIA_TYPE)

    @export.get("/keywords.csv")
    def keyword_table() -> flask.Response:
        return _attachment(keyword_files.table(flask.g.visitor, _collections()), "keywords.csv", "text/csv")

    @export.get("/keywords.zip")
    def sidecars() -> flask.Response:
        return _attachment(keyword_files.archive(flask.g.visitor, _collections()), "keywords.zip", "application/zip")

    return export


def _collections() -> list[str]:
    """Tried before the download starts, after which an error can no longer be told."""
    request = validated(ListKeywords, {"collection": flask.request.args.getlist("collection"), "limit": 0})
    flask.g.visitor.ask(request)
    return request.collection


def _selection() -> list[GetPicture]:
    flask.request.max_form_memory_size = limits.REQUEST_BYTES
    ids = dict.fromkeys(flask.request.form.get("ids", "").split())
    if not ids:
        raise Invalid("nothing is selected: give picture ids in the form field `ids`")
    return [validated(GetPicture, {"picture": each}) for each in ids]


def _count_missing(services: Asker, picture_ids: Sequence[str]) -> int:
    """Return how many of the distinct `picture_ids` are in no collection that the caller may read."""
    names = [collection.name for collection in services.ask(GetStatus()).collections]
    if not 0 < len(names) <= limits.COLLECTIONS:  # one search cannot cover them
        requests = [GetPicture(picture=picture_id) for picture_id in picture_ids]
        return len(picture_ids) - sum(1 for _ in _details(services, requests))
    batches = batched(picture_ids, limits.PICTURES_PER_STAGE, strict=False)
    stages = (Stage(mode=FILTER, pictures=list(batch)) for batch in batches)
    return len(picture_ids) - sum(services.ask(Search(collection=names, stages=[s], limit=0)).total for s in stages)


def _send_selection(
    selection: Sequence[GetPicture], body: Iterator[str] | Iterator[bytes], name: str, media_type: str
) -> flask.Response:
    """Report missing pictures in a header and in the file name, since a list of paths has no syntax for comments."""
    if missing_count := _count_missing(flask.g.visitor, [request.picture for request in selection]):
        name = name.replace(".", f"-{missing_count}-of-{len(selection)}-missing.")
    response = _attachment(body, name, media_type)
    response.headers[MISSING_COUNT_HEADER] = str(missing_count)
    return response


def _attachment(body: Iterator[str] | Iterator[bytes], name: str, media_type: str) -> flask.Response:
    return flask.Response(
        body, mimetype=media_type, headers={"Content-Disposition": f"attachment; filename=inkling-{name}"}
    )


def _details(services: Asker, selection: Sequence[GetPicture]) -> Iterator[PictureDetail]:
    for request in selection:
        with suppress(NotFound):  # deleted since it was selected, so it has no path
            yield services.ask(request)


def _one_line(text: str) -> str:
    return text.replace("\n", "\\n").replace("\r", "\\r")


def _csv(pictures: Iterable[PictureDetail]) -> Iterator[str]:
    def line(cells: Iterable[object]) -> str:
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerow(map(harmless_cell, cells))
        return text.getvalue()

    yield "\ufeff" + line(COLUMNS)  # without the mark, Excel does not read UTF-8
    for picture in pictures:
        annotations = picture.annotations
        caption = ", ".join(a.text for a in annotations if a.field == "caption")
        keywords = dict.fromkeys(k for a in annotations for k in list_annotation_keywords(a.source, a.field, a.text))
        note = "\n".join(a.text for a in annotations if (a.source, a.field) == ("user", "note"))
        people = ", ".join(dict.fromkeys(a.text for a in annotations if a.source == "face"))
        precision = picture.taken_precision
        taken = format_date(picture.taken, precision) if picture.taken and precision else picture.taken
        about = (picture.width, picture.height, taken, picture.title, caption, ", ".join(keywords), picture.rating)
        for file in picture.files:
            place = (picture.id, file.collection, location(file.root, file.path), file.page + 1, file.format, file.size)
            yield line((*place, *about, picture.latitude, picture.longitude, note, people))


class _Outbox(io.RawIOBase):
    """Holds what zipfile writes until it is sent. It cannot seek, so zipfile puts each size after its file."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def _zip(services: Asker, selection: Sequence[GetPicture]) -> Iterator[bytes]:
    outbox, names, left_out = _Outbox(), {LEFT_OUT}, []
    packed: set[int] = set()  # the pages of one file are several pictures
    with zipfile.ZipFile(outbox, "w") as archive:
        for wanted in selection:
            label = wanted.picture
            try:
                picture = services.ask(wanted)
                file = min(picture.files, key=lambda file: (not file.available, file.path != picture.path))
                if file.id in packed:
                    continue
                label, request = location(file.root, file.path), ReadOriginal(picture=picture.id, file=file.id)
                first = services.ask(request)
                entry = zipfile.ZipInfo(harmless_name(file.path, names), time.localtime()[:6])
                entry.file_size, entry.external_attr = first.size, 0o644 << 16
                with archive.open(entry, "w") as member:
                    for part in original_bytes(services, request, first):
                        member.write(part)
                        yield outbox.take()
                packed.add(file.id)
            except InklingError as error:
                left_out.append(_one_line(f"{label}: {error}"))
        if left_out:
            archive.writestr(LEFT_OUT, "\n".join(["These are missing or incomplete:", *left_out, ""]))
    yield outbox.take()
